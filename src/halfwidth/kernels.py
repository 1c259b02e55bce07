"""Covariance functions for the Gaussian processes, with settings in the units of the data."""

from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.kernels.stationary import RBF, Matern

__all__ = ["RBF", "Kernel", "Matern"]
