"""Covariance functions for the Gaussian processes, with settings in the units of the data."""

from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.kernels.linear import Linear
from halfwidth.gp.kernels.periodic import Periodic
from halfwidth.gp.kernels.stationary import RBF, Matern, RationalQuadratic

__all__ = ["RBF", "Kernel", "Linear", "Matern", "Periodic", "RationalQuadratic"]
