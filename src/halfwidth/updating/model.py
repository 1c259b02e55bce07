"""A fitted model together with the correction that later results call for."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from halfwidth.core.arguments import Side, generator
from halfwidth.core.arrays import Array, Data, Estimator, Seed, floats
from halfwidth.core.errors import InputError, warn
from halfwidth.data import frames, times
from halfwidth.data.kinds.category import Category
from halfwidth.data.kinds.number import Number
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators import dispatch
from halfwidth.estimators.dispatch import inputs_of
from halfwidth.estimators.training import remember, training_of
from halfwidth.estimators.wrapper import Wrapper
from halfwidth.updating import scales
from halfwidth.updating.learning import Learnt
from halfwidth.updating.results import PastResults
from halfwidth.updating.scales import Placed
from halfwidth.updating.schedule import Schedule

# What callers ask of any model, and a correction does not change.
_PASSED_ON = (
    "domain_",
    "bounds_",
    "block_std_",
    "sources_",
    "_related_sources",
    "_covariates",
    "x_std_",
    "_widens_for_gaps",
    "_is_honest_on_picks",
    "_is_honest_on_effects",
)
_TINY = 2.0**-53


@dataclass(eq=False, repr=False)
class Updated(Wrapper):
    """What `update` returns as the model. Its `estimator_` is the model as it was fitted.

    It moves and stretches that model's whole distribution, so intervals and chances still agree.
    The width is tuned at `level`. Fitting it again forgets the results.

    Attributes:
        stale_since_: When the errors changed, in words, if a refit is due; or else None. A stale
            model warns when it is used.
    """

    _fitted = ("estimator_", "_learnt", "_results", "_schedule", "_clock", "stale_since_")

    estimator: Estimator
    _: KW_ONLY
    level: float = 0.9

    @classmethod
    def around(cls, model: Estimator, level: float, X: Data) -> "Updated":
        """With no correction yet. X gives the columns, if the model does not know its own."""
        new, names = cls(clone(model), level=level), dispatch.fitted_names(model)
        new.inputs_ = inputs_of(model)  # type: ignore[assignment]
        new.n_features_in_ = getattr(model, "n_features_in_", X.shape[1])
        if names is not None:
            new.feature_names_in_ = np.array(names, dtype=object)
        new._target_name = dispatch.target_names(model)[0]
        remember(new, training_of(model))
        return new._afresh(model)

    def fit(
        self, X: Data, y: Data, groups: Data = None, *, time: Data = None, censored: Data = None
    ) -> Self:
        rows = self._training_rows(X, y, groups, time=time, censored=censored)
        return self._afresh(dispatch.fit_copy(self.estimator, rows))

    def _afresh(self, fitted: Estimator) -> Self:
        self.estimator_, self._learnt, self._schedule = fitted, Learnt(), Schedule()
        self._results: PastResults | None = None
        self._clock: str | None = None
        self.stale_since_: str | None = None
        return self

    def __getattr__(self, name: str) -> Any:
        if name in _PASSED_ON and "estimator_" in vars(self):
            return getattr(dispatch.unwrapped(self.estimator_), name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return "\n".join([super().__repr__(N_CHAR_MAX), *stale_notes(self).values()])

    def predict_dist(self, X: Data, time: Data = None) -> Prediction:
        """The distribution of a new measurement at each row, if the model has one.

        The correction holds until the next update is due. A later `time` widens the distribution
        as far as the errors of the training rows wandered over such a span.
        """
        table = self._match_columns(X)
        found = self._distribution(table)
        if time is None:
            return found
        if not self._takes_time:
            raise InputError(dispatch.NO_HORIZON)
        added = self._wander(table, time)
        return scales.stretched(found, np.sqrt(1 + added / np.maximum(found.std**2, 1e-300)))

    @property
    def _takes_time(self) -> bool:
        is_timed = getattr(self, "_clock", None) in ("dates", "numbers")
        return is_timed and dispatch.takes_time(self.estimator_)

    def _usual_horizon(self) -> float:
        """How far a row usually lies beyond the latest result, which the correction allows for."""
        every, results = self._schedule.every, self._results
        if every is None and results is not None:
            every = float(np.ptp(results.time)) / max(len(results.batches), 1)
        return self._schedule.delay + (every or 0) / 2

    def _wander(self, table: Data, time: Data) -> Array:
        """The variance that each row's time adds to that at the horizon of the correction."""
        end, dated = dispatch.last_step(self.estimator_)._last_time, self._clock == "dates"
        latest = end if self._results is None else max(float(self._results.time[-1]), end)
        ahead = times.checked_like(time, table.shape[0], dated=dated) - latest
        usual = np.full(len(ahead), self._usual_horizon())
        near, far = (
            dispatch.predict_dist(self.estimator_, table, times.as_given(end + span, dated=dated))
            for span in (usual, np.maximum(ahead, usual))
        )
        return np.maximum(far.std**2 - near.std**2, 0)

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals for a new measurement, shape (n, 2). `level` is the coverage."""
        table, level = self._match_columns(X), self.level if level is None else level
        plain = dispatch.ask(self.estimator_, table, self.level)
        if plain.prediction is not None:
            return self._corrected(plain.prediction, table).interval(level, side=side)
        ends = dispatch.predict_interval(self.estimator_, table, level, side=side)
        placed = Placed.of(plain, self.level)
        change = self._learnt.change(self._places(table), placed, 0, self.level)
        return scales.corrected_ends(ends, placed, change)

    @available_if(lambda self: hasattr(dispatch.last_step(self.estimator), "sample_functions"))  # type: ignore[untyped-decorator]
    def sample_functions(
        self, X: Data, size: int = 1, random_state: Seed = None, *, noise: bool = False
    ) -> Array:
        """Joint draws (size, n): of the function, or with `noise` of measurements.

        Each column follows `predict_dist(X).latent()`, or with `noise` `predict_dist(X)`. The
        columns are correlated as the fitted model's draws are.
        """
        table, rng = self._match_columns(X), generator(random_state)
        model, seen = dispatch.innermost(self.estimator_, table)
        draws, plain = model.sample_functions(seen, size, rng), dispatch.predict_dist(model, seen)
        new = self._corrected(plain, table)
        shares = plain.latent()._distribution.cdf(draws).clip(_TINY, 1 - _TINY)
        if noise:
            assert new.model_var is not None
            own = (new.model_var / np.maximum(new.std**2, 1e-300)).clip(0, 1)
            scores = rng.normal(np.sqrt(own) * special.ndtri(shares), np.sqrt(1 - own))
            shares = special.ndtr(scores).clip(_TINY, 1 - _TINY)
        return (new if noise else new.latent())._distribution.quantile(shares)

    def _match_columns(self, X: Data) -> Data:
        table = super()._match_columns(X)
        for note in stale_notes(self).values():
            warn(note, depth=1)
        return table

    def _columns(self, table: Data) -> list[frames.Column]:
        """Each as the kind that it had in the earlier results, or else in training."""
        table = self._without_blocks(table)
        if self._results is not None:
            plain = list(map(frames.plain_kind, self._results.inputs))
        elif (spreads := training_of(self).spreads) is not None:
            plain = [Category() if np.isnan(spread) else Number() for spread in spreads]
        else:
            return frames.columns(table)
        # A molecule is the same in any spelling.
        if (known := dispatch.inputs_of(self.estimator_)) and len(known.kinds) == len(plain):
            plain = [a if a.is_described else b for a, b in zip(known.kinds, plain, strict=True)]
        return frames.columns(table, plain)

    def _without_blocks(self, table: Data) -> Data:
        if not self._blocks or frames.column_names(table) is None:
            return table
        return frames.select(table, self._labels())

    def _places(self, table: Data) -> list[frames.Column]:
        """The same for rows to predict, if the correction has a use for them.

        The model inside may take a word where the results had only numbers. It counts as a gap.
        """
        if self._results is None or (
            self._learnt.local is None and self._learnt.point_masses is None
        ):
            return []
        try:
            return self._columns(table)
        except InputError:
            table = self._without_blocks(table)
            texts = frames.columns(table, [Category()] * table.shape[1])
            return [
                floats(pd.to_numeric(text, errors="coerce")) if frames.is_numeric(own) else text
                for text, own in zip(texts, self._results.inputs, strict=True)
            ]

    def _distribution(self, table: Data) -> Prediction:
        return self._corrected(dispatch.predict_dist(self.estimator_, table), table)

    def _corrected(self, plain: Prediction, table: Data) -> Prediction:
        placed, point_masses = (
            Placed.of_prediction(plain, self.level),
            scales.point_mass_count(plain),
        )
        change = self._learnt.change(self._places(table), placed, point_masses, self.level)
        return scales.corrected(plain, placed, change)

    def _mean(self, table: Data) -> Array:
        plain = dispatch.ask(self.estimator_, table, self.level)
        return self._learnt.answer(plain, self._places(table), self.level).mean


def stale_notes(model: Estimator) -> dict[str, str]:
    """For each target for which an update found the model stale, what to tell whoever uses it."""
    return {
        target: f'The model of "{target}" has been stale since {since}. '
        "Updates correct it as far as they can, but a refit is due."
        for target, own in dispatch.by_target(model).items()
        if (since := getattr(own, "stale_since_", None)) is not None
    }
