"""Covariance functions. `halfwidth.kernels` is their public face."""
