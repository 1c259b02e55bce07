"""Expansions around the readings (Girard and Murray-Smith, 2003).

With g and H the mean's gradient and Hessian and Σ the inputs' covariance, the first order adds
g·Σ·gᵀ. The second order adds tr(∇²σ²·Σ) / 2 to the model's own variance σ²; in full it also moves
the mean by tr(H·Σ) / 2, and adds tr((H·Σ)²) / 2.
"""

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.core.jets import Jet
from halfwidth.core.prediction import Prediction
from halfwidth.core.protocols import HasGradient
from halfwidth.propagation.result import Moments
from halfwidth.propagation.subject import Subject, own_variances

_STEP = 0.01


def first_order(subject: Subject, plain: Prediction, slopes: Array) -> Moments:
    errors = subject.errors
    alone = (slopes * errors.std) ** 2
    return Moments(plain.mean, own_variances(plain), errors.variance_along(slopes), alone)


def slopes(subject: Subject) -> Array:
    if isinstance(subject.model, HasGradient) and not hasattr(subject.model, "_has_slopes"):
        return subject.model.predict_gradient(subject.table)[:, subject.errors.inputs]
    steps = _steps(subject)
    axes = steps[:, None, :] * np.eye(steps.shape[1])
    up, down = (subject.mean(sign * axes).reshape(steps.shape) for sign in (1, -1))
    return floats((up - down) / (2 * np.where(steps > 0, steps, 1)))


def second_order(subject: Subject, *, classic: bool = False) -> Moments:
    errors, covariance = subject.errors, subject.errors.covariance()
    if subject.has_derivatives:
        mean, *own = subject.model._jets(subject.matrix, errors.inputs)
    else:
        mean, *own = _by_differences(subject)

    def averaged(jet: Jet) -> Array:
        return floats(jet.value + np.einsum("nij,nij->n", jet.hessian, covariance) / 2)

    variances = np.column_stack([averaged(jet) for jet in own]).clip(0)
    inputs, alone = errors.variance_along(mean.gradient), (mean.gradient * errors.std) ** 2
    if classic:
        return Moments(mean.value, variances, inputs, alone)
    bent = mean.hessian @ covariance
    inputs += np.einsum("nij,nji->n", bent, bent).clip(0) / 2
    alone += (np.einsum("nii->ni", mean.hessian) * errors.std**2) ** 2 / 2
    return Moments(averaged(mean), variances, inputs, alone)


def _steps(subject: Subject) -> Array:
    """A small part of each error, rounded to a step that the reading can really take."""
    readings = np.nan_to_num(subject.readings)
    return floats((readings + _STEP * subject.errors.std) - readings)


def _by_differences(subject: Subject) -> list[Jet]:
    """Central differences along each axis and each pair of axes: r² + r + 1 evaluations."""
    steps = _steps(subject)
    (n, r), (i, j) = steps.shape, np.triu_indices(steps.shape[1], 1)
    forward = np.vstack([np.eye(r), np.eye(r)[i] + np.eye(r)[j]])
    at = subject.predict(np.vstack([np.zeros(r), forward, -forward]) * steps[:, None, :])
    divisor, jets = np.where(steps > 0, steps, 1), []
    for values in (at.mean, *own_variances(at).T):
        centre, up, down = np.split(values.reshape(n, -1), [1, 1 + len(forward)], axis=1)
        bends, hessian = up + down - 2 * centre, np.empty((n, r, r))
        hessian[:, i, j] = hessian[:, j, i] = (bends[:, r:] - bends[:, i] - bends[:, j]) / 2
        hessian[:, range(r), range(r)] = bends[:, :r]
        hessian /= divisor[:, :, None] * divisor[:, None, :]
        jets.append(Jet(centre[:, 0], (up - down)[:, :r] / (2 * divisor), hessian))
    return jets
