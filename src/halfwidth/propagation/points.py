"""Methods that evaluate the model at a few chosen points."""

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, floats
from halfwidth.core.errors import UnavailableError
from halfwidth.core.protocols import HasClosedForms
from halfwidth.propagation.result import Moments
from halfwidth.propagation.subject import Subject, own_variances

_REACH = np.sqrt(3)
ALONE_POINTS = 8


def unscented(subject: Subject) -> Moments:
    """Sigma points at ±√3 standard errors, combined as in Nørgaard, Poulsen and Ravn (2000).

    Each axis adds a square to the variance, so it stays positive and the points stay close however
    many inputs there are. It is exact for a sum of parabolas, and misses products of inputs.
    """
    errors, r = subject.errors, len(subject.errors.inputs)
    at = subject.predict(errors.offsets(_REACH * np.vstack([np.zeros(r), np.eye(r), -np.eye(r)])))
    values = np.column_stack([at.mean, own_variances(at)]).reshape(len(subject), -1, 3)
    centre, up, down = np.split(values, [1, 1 + r], axis=1)
    bends = up + down - 2 * centre
    averaged = centre[:, 0] + bends.sum(axis=1) / 6
    by_axis = (up - down)[..., 0] ** 2 / 12 + bends[..., 0] ** 2 / 18
    alone = by_axis if errors.correlation is None else one_at_a_time(subject)
    return Moments(averaged[:, 0], averaged[:, 1:].clip(0), by_axis.sum(axis=1), alone)


def exact(subject: Subject) -> Moments:
    if not isinstance(subject.model, HasClosedForms):
        raise UnavailableError(
            '"moments" needs a Gaussian process with an RBF kernel that sees the inputs as they '
            'are. Use method="monte_carlo".'
        )
    errors, (n, d) = subject.errors, subject.matrix.shape
    covariance = np.zeros((n, d, d))
    covariance[np.ix_(range(n), errors.inputs, errors.inputs)] = errors.covariance()
    mean, noise, model, inputs = subject.model._exact_moments(subject.matrix, covariance)
    return Moments(mean, np.column_stack([noise, model]), inputs, one_at_a_time(subject))


def one_at_a_time(subject: Subject) -> Array:
    """In proportion to the variance of the mean while one input varies and the others stay."""
    std = subject.errors.std
    if std.shape[1] == 1:
        return np.zeros_like(std)
    nodes, weights = special.roots_hermitenorm(ALONE_POINTS)
    axes = (np.eye(std.shape[1])[:, None, :] * nodes[:, None]).reshape(-1, std.shape[1])
    values = subject.mean(axes * std[:, None, :]).reshape(*std.shape, -1)
    values, weights = values - values[..., :1], weights / weights.sum()
    return floats((values - (values @ weights)[..., None]) ** 2 @ weights)
