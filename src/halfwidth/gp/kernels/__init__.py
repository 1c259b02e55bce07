"""Covariance functions. `halfwidth.kernels` exports the public ones."""
