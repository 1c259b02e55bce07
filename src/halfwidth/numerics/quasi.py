"""Quasi-random points."""

import numpy as np
from scipy import special
from scipy.stats import qmc

from halfwidth.core.arrays import Array, draw_seed, floats


def uniform_points(count: int, size: int, rng: np.random.Generator) -> Array:
    """Scrambled Sobol points strictly inside the unit cube, with `count` raised to a power of 2."""
    points = qmc.Sobol(size, seed=draw_seed(rng)).random_base2((count - 1).bit_length())
    return floats(points + 2.0**-31)


def normal_points(count: int, size: int, rng: np.random.Generator) -> Array:
    """Quasi-random normal points whose mean and covariance are exact, so a line has no error.

    Along every axis a Sobol set has one point in each stratum; it is moved to the stratum's middle.
    """
    uniform = uniform_points(max(count, 4 * size), size, rng)
    points = special.ndtri((np.floor(uniform * len(uniform)) + 0.5) / len(uniform))
    values, axes = np.linalg.eigh(points.T @ points / len(points))
    return floats(points @ (axes / np.sqrt(values) @ axes.T))
