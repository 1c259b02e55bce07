"""What one other source says at any setting, as its own rows alone show it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core.arrays import Array, floats, spread
from halfwidth.data.fingerprints import fingerprints
from halfwidth.data.rows import Rows
from halfwidth.distributions.warps import Warp
from halfwidth.gp.terms.sum import Features
from halfwidth.numerics import linalg
from halfwidth.surrogate.labels import label_columns, with_labels
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.process.warping import known_variances

# Judgements, chosen on the design half of benchmarks/sources.py. The process's own standard
# deviation is raised by the first, and is at most the second times the spread of the results.
_MARGIN, _WIDEST = 1.25, 1.5
# Chosen likewise, in spreads: the standard deviation from which the mean keeps within the range of
# the results, and that at which it is halfway back to their mean.
_DOUBTFUL, _HALF_LOST = 0.5, 0.8
# A judgement: with so many repeats of a setting, they show how much of the scatter is noise.
_FEWEST_REPEATS = 3
# A key is the upper 52 bits of a fingerprint, which a float holds exactly.
_DROPPED_BITS = np.uint64(12)
# A budget of memory: a covariance is remembered if it and its rows have at most so many numbers.
_MOST_REMEMBERED = 600_000


@dataclass(frozen=True, eq=False)
class Settings:
    """The source's results by setting, so that a new row can be found among them.

    Attributes:
        width: How many columns of `with_labels` make a setting.
        keys: One for each setting, in rising order.
        means: The mean result at each, on the warped scale.
        counts: How many results that is, where one with a known error counts for less.
        repeatable: The prior log odds of the share of the scatter that repeats at one setting.
    """

    width: int
    keys: Array
    means: Array
    counts: Array
    repeatable: float

    @classmethod
    def learn(cls, rows: Rows, noise_var: float) -> "Settings":
        """From warped rows with no copies, whose process leaves this variance unexplained."""
        rows, width = rows.take(rows.exact()), label_columns(rows.X.inputs)[0].stop
        keys, places = np.unique(_keys(with_labels(rows.X), width), return_inverse=True)
        weights = noise_var / (noise_var + known_variances(rows))
        counts = np.bincount(places, weights)
        means = np.bincount(places, weights * rows.y) / counts
        share = 0.5
        if (repeats := len(rows) - len(keys)) >= _FEWEST_REPEATS:
            pure_error = float(weights @ (rows.y - means[places]) ** 2) / repeats
            share = float(np.clip(1 - pure_error / noise_var, 0.05, 0.9))
        return cls(width, keys, floats(means), floats(counts), float(special.logit(share)))

    def at(self, X: Array) -> tuple[Array, Array, Array]:
        """Each row's key, and the source's mean and count there. The count is 0 if it has none."""
        keys = _keys(X, self.width)
        places = pd.Index(self.keys).get_indexer(pd.Index(keys))
        return keys, self.means[places], np.where(places < 0, 0.0, self.counts[places])


def _keys(X: Array, width: int) -> Array:
    return floats(fingerprints(list(X[:, :width].T)) >> _DROPPED_BITS)


@dataclass(frozen=True, eq=False)
class Emulator:
    """The default Gaussian process of one source (Kennedy and O'Hagan, 2000).

    It is asked about rows as `with_labels` gives them.

    Attributes:
        code: The source's number, as `SourceColumn.codes` gives it.
        ends, spread: The range and the standard deviation of its results, on the `warp`'s scale.
    """

    code: int
    gp: AveragedGP
    warp: Warp
    ends: tuple[float, float]
    spread: float
    settings: Settings

    @classmethod
    def around(cls, code: int, gp: AveragedGP, warp: Warp, rows: Rows) -> "Emulator":
        """The `rows` are warped, and have no copies."""
        ends, settings = (rows.y.min(), rows.y.max()), Settings.learn(rows, gp.noise_var)
        return cls(
            code, gp, warp, (float(ends[0]), float(ends[1])), float(spread(rows.y)), settings
        )

    @cached_property
    def noise_var(self) -> float:
        return self.gp.noise_var

    def moments(self, X: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of its function, on the warped scale.

        Far from its rows a process can swing wildly, which would pass to the real results.
        """
        mean, variance, _ = self.gp.predict(X)
        doubt = np.minimum(variance / (_DOUBTFUL * self.spread) ** 2, 1)
        std = np.minimum(_MARGIN * np.sqrt(variance), _WIDEST * self.spread)
        mean = mean + doubt * (mean.clip(*self.ends) - mean)
        kept = 1 / (1 + np.minimum(variance / (_HALF_LOST * self.spread) ** 2, 1e30) ** 2)
        return self.gp.offset + kept * (mean - self.gp.offset), floats(std)

    def error_features(self, X: Array) -> tuple[Array, Array, Array]:
        """What `error_covariance` needs of each row, and the posterior and the prior variance that
        go with it. They are under the first draw of the hyperparameters.
        """
        function, x, explained = self.gp.first_posterior(X)
        prior = function.variance(x)
        parts = [x.of[term].reshape(len(X), -1) for term in function.thetas]
        parts += [pair[side] for side in (0, 1) for pair in explained.pairs]
        variance = np.maximum(prior - explained.variance(), 0)
        return np.hstack(parts), self.gp.scale**2 * variance, self.gp.scale**2 * prior

    def error_covariance(self, left: Array, right: Array) -> Array:
        """The posterior covariance of its function, between rows of `error_features`.

        The caller must not overwrite it.
        """
        if max(left.size, right.size, len(left) * len(right)) > _MOST_REMEMBERED:
            return self._covariance(left, right)
        return _remembered(self, left.tobytes(), right.tobytes(), left.shape[1])

    def _covariance(self, left: Array, right: Array) -> Array:
        (a, first, _), (b, _, second) = self._unpacked(left), self._unpacked(right)
        prior = self.gp.first_function.covariance(a, b)
        return floats(self.gp.scale**2 * (prior - linalg.inner_products(first, second)))

    @cached_property
    def _template(self) -> Features:
        """It has the shape and the type of each term's features."""
        return self.gp.first_function.read(self.gp.solutions[0].points.take(slice(1)))

    def _unpacked(self, packed: Array) -> tuple[Features, Array, Array]:
        found, start = {}, 0
        for term, like in self._template.of.items():
            own = packed[:, start : start + like.size].reshape(len(packed), *like.shape[1:])
            found[term], start = own.astype(like.dtype, copy=False), start + like.size
        first, second = np.hsplit(packed[:, start:], 2)
        return Features(len(packed), found), first, second


@lru_cache(maxsize=4)
def _remembered(emulator: Emulator, left: bytes, right: bytes, width: int) -> Array:
    """Each step of a search, and each draw of the hyperparameters, asks about the same rows."""
    return emulator._covariance(*(np.frombuffer(own).reshape(-1, width) for own in (left, right)))
