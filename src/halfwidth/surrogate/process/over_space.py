"""The default model's Gaussian process alone, laid out over a space that is still to be explored.

A campaign refits after every batch, and asks mostly about places with no data. So its inputs are
scaled to the space and not to the runs, and a category that was never tried is one of its own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Array, Data, Seed
from halfwidth.data import frames
from halfwidth.data.aliasing import find_aliasing
from halfwidth.data.blocks import NEW
from halfwidth.data.declarations import Declarations
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.category import Category
from halfwidth.data.kinds.source import Source
from halfwidth.data.rows import Rows
from halfwidth.distributions.families import Mixture
from halfwidth.distributions.prediction import Prediction
from halfwidth.distributions.shapes import StudentT
from halfwidth.distributions.warped import Warped
from halfwidth.estimators.base import DistributionRegressor
from halfwidth.surrogate import selection
from halfwidth.surrogate.conditions import between_conditions
from halfwidth.surrogate.copies import without_copies
from halfwidth.surrogate.effort import Effort
from halfwidth.surrogate.labels import with_labels
from halfwidth.surrogate.process.block_sizes import block_stds
from halfwidth.surrogate.process.censored import as_sites, completed
from halfwidth.surrogate.process.fitting import conditioned
from halfwidth.surrogate.process.sources.across import by_source, draws_by_source, unexplained
from halfwidth.surrogate.process.sources.choice import SourcesChoice, choose_beside
from halfwidth.surrogate.process.sources.likeness import likeness_table, likenesses
from halfwidth.surrogate.process.sources.related import related_sources, telling_nothing
from halfwidth.surrogate.process.warping import warped
from halfwidth.surrogate.unrevealed import UnrevealedInteractions

# Budgets of time: the draws of the hyperparameters, the steps that lead to each, and the categories
# of one input that have coordinates. More than these have random effects.
_MOST_DRAWS, _MOST_STEPS, _MOST_CATEGORIES = 12, 30, 128
# Runs are chosen where the model is most hopeful, and its normal intervals hold only 87% of those
# on the design half of benchmarks/suggestions.py. These degrees of freedom give it wider tails.
_LEAST_DF, _ROWS_FOR_A_DF = 5, 5
# A budget of time: the rows whose leave-one-out errors tie this target to others.
_MOST_LEFT_OUT = 1500


@dataclass(eq=False, repr=False)
class SpaceGP(DistributionRegressor):
    """`outline` has rows that span the space. `bounds` and `inputs` are as for `Surrogate`.

    Blocks are no part of the space, so only X has their columns. Groups count only if they
    `are_batches`, whose rows share an offset. Replicates of a run are made apart, and share none.

    With a `Source`, only X has its column too. A new row that names another source is of that
    source, and its draws are joint with those of the real rows. No row need be real yet.
    """

    _takes_text_and_gaps = True
    _fitted = ("_warp", "_gp", "_unrevealed", "_noise_trend", "_count", "block_std_")

    outline: pd.DataFrame
    bounds: tuple[float | None, float | None] | None = None
    random_state: Seed = None
    inputs: Declarations = None
    are_batches: bool = False

    _takes_censored = _takes_sources = True

    def fit(self, X: Data, y: Data, groups: Data = None, *, censored: Data = None) -> Self:
        given = self._training_rows(X, y, groups if self.are_batches else None, censored=censored)
        rng = generator(self.random_state)
        extent = self._extent(given)
        rows = replace(
            extent.take(np.arange(len(given))),
            positions=np.arange(len(given)),
            censored=given.censored,
        )
        if self.are_batches:
            rows = replace(rows, groups=given.groups, grouped=given.grouped)
        stated = selection.stated_bounds(self.bounds, rows.y)
        outline = extent.X.take(np.arange(len(given), len(extent)))
        related = related_sources(given.others, extent.X.inputs, _effort, outline)
        if not len(given):
            rows = telling_nothing(related, stated)
        effort = _effort(len(rows))
        aliasing = find_aliasing(rows.X)
        choice = choose_beside(
            related, rows, stated, effort, rng, extent, is_aliased=bool(aliasing)
        )
        stds = block_stds(choice.likeliest, choice.warp, rows.y) or [np.nan] * len(self._blocks)
        self.block_std_ = dict(zip(self._blocks.kinds, stds, strict=True))
        rows = without_copies(warped(rows, choice.warp))
        if rows.has_limits:
            rows = completed(rows, choice, rng)
        self.inputs_, self._warp = extent.X.inputs, choice.warp
        self._noise_trend, self._count = choice.noise_trend, len(rows)
        self._gp = conditioned(choice.averaged(effort, rng), rows, effort, rng)
        self._unrevealed = UnrevealedInteractions.learn(
            rows.X, unexplained(self._gp, rows), aliasing
        )
        few = as_sites(rows).at_most(_MOST_LEFT_OUT, rng)
        precision, weights = self._gp.first_draws(1).given(few).precision()
        held_out = np.full(len(given), np.nan)
        if len(given):
            held_out[few.positions] = special.ndtr(weights / precision.diagonal() ** 0.5)
        self._pit_values = given.in_whole_table(held_out)
        self._few, self._related = few, related
        self._chances = (
            choice.chances_of_a_relation() if isinstance(choice, SourcesChoice) else np.empty(0)
        )
        return self

    @property
    def sources_(self) -> pd.DataFrame:
        """As `Surrogate.sources_`, without the columns on held-out rows."""
        self._require_fitted()
        if self._source_column is None:
            return likeness_table(None, [])
        kind, rng = self._source_column.kind, generator(0)
        found = likenesses(kind, self._related, self._chances, self._gp, self._warp, rng)
        return likeness_table(kind, found)

    def _extent(self, given: Rows) -> Rows:
        """The training rows, followed by those of the outline."""
        blocks = self._blocks
        declared = {n: kind for n, kind in (self.inputs or {}).items() if n not in blocks.kinds}
        declared = {n: kind for n, kind in declared.items() if not isinstance(kind, Source)}
        space = Described.learn(self.outline, declared)
        runs = replace(space.inputs, blocks=blocks).read(given.X)
        parts = zip(runs.columns, space.columns, strict=True)
        both = space.inputs.settled([np.concatenate(pair) for pair in parts])
        known = both
        if given.others is not None:  # Their categories need features too.
            others = frames.select(given.others.rows.X, space.inputs.names)
            parts = zip(both.columns, space.inputs.read(others).columns, strict=True)
            known = space.inputs.settled([np.concatenate(pair) for pair in parts])
        kinds = [
            replace(kind, encoded=list(pd.unique(column[~frames.gaps(column)])))
            if isinstance(kind, Category) and len(kind.levels) <= _MOST_CATEGORIES
            else kind
            for kind, column in known
        ]
        codes = runs.block_codes
        if codes is not None:
            codes = np.vstack([codes, np.full((len(self.outline), len(blocks)), NEW)])
        inputs = replace(both.inputs, kinds=kinds, blocks=blocks, source_column=self._source_column)
        y = np.append(given.y, np.full(len(self.outline), given.y.mean() if len(given) else 0.0))
        return Rows(Described(inputs, both.columns, codes), y, np.arange(len(y)))

    def sample_functions(
        self, X: Data, size: int = 1, random_state: Seed = None, *, noise: bool = False
    ) -> Array:
        """Joint draws (size, n): of the function, or with `noise` of measurements."""
        inputs, rng = self.inputs_.read(self._match_columns(X)), generator(random_state)
        if not inputs.is_all_real:
            return self._draws_by_source(inputs, size, rng, noise)
        distinct, places = np.unique(with_labels(inputs), axis=0, return_inverse=True)
        draws = self._gp.draws(distinct, size, rng)[:, places]
        if self._unrevealed is not None:
            draws += self._unrevealed.draws(inputs.matrix, size, rng)
        if noise:
            draws = rng.normal(draws, self._moments(inputs)[2] ** 0.5)
        return self._warp.backward(draws)

    def _draws_by_source(
        self, inputs: Described, size: int, rng: np.random.Generator, noise: bool
    ) -> Array:
        gp = self._gp if len(self._few) == self._count else self._gp.given(self._few)
        draws = draws_by_source(inputs, gp, self._warp, size, rng)
        if not noise:
            return draws
        noise_var = by_source(inputs, self._gp, self._of_real).noise_var
        assert noise_var is not None
        return rng.normal(draws, np.sqrt(noise_var))

    def _error_correlation(self, X: Data, conditions: int) -> tuple[Array, Array]:
        inputs = self.inputs_.read(self._match_columns(X))
        return between_conditions(self._gp, inputs, conditions, self._unrevealed)

    def _moments(self, inputs: Described) -> tuple[Array, Array, Array]:
        """The mean, the function's variance and the noise's, on the warped scale."""
        mean, variance, noise_var = self._gp.predict(with_labels(inputs))
        if self._unrevealed is not None:
            variance = variance + self._unrevealed.variance(inputs.matrix)
        if self._noise_trend is None:
            return mean, variance, noise_var
        added = self._noise_trend.predict(np.column_stack([inputs.matrix, mean]))
        return mean, variance, noise_var + added**2

    def _distribution(self, table: Data) -> Prediction:
        inputs = self.inputs_.read(table)
        if inputs.is_all_real:
            return self._of_real(inputs)
        return by_source(inputs, self._gp, self._of_real)

    def _of_real(self, inputs: Described) -> Prediction:
        mean, variance, noise_var = self._moments(inputs)
        shape = StudentT(_LEAST_DF + self._count / _ROWS_FOR_A_DF)
        inner = Mixture(mean[:, None], np.sqrt(variance + noise_var)[:, None], np.ones(1), shape)
        whole = Warped(inner, self._warp)
        total, share = whole.moments()[1], noise_var / (variance + noise_var)
        return Prediction(whole, share * total, (1 - share) * total)


def _effort(rows: int) -> Effort:
    usual = Effort.of(rows, quick=True)
    return replace(usual, draws=min(usual.draws, _MOST_DRAWS), steps=min(usual.steps, _MOST_STEPS))
