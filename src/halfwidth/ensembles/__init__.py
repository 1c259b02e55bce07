"""Ensembles of any regressor, and the baseline that ignores the inputs."""
