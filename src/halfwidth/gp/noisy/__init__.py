"""Gaussian processes trained on inputs that were measured with error."""
