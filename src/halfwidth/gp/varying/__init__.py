"""Gaussian processes whose noise varies with the inputs."""
