"""The chance of passing."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special
from sklearn.base import ClassifierMixin

from halfwidth.core import vectors
from halfwidth.core.arguments import check_count, generator
from halfwidth.core.arrays import Array, Data, Seed, floats
from halfwidth.core.errors import InputError
from halfwidth.data import frames, splits
from halfwidth.data.declarations import Declarations
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.base import Kind
from halfwidth.data.outcomes import checked_outcomes, require_both
from halfwidth.data.pairing import warn_of_other_order
from halfwidth.data.rows import Rows
from halfwidth.data.targets import name_of
from halfwidth.distributions.bernoulli import of_chances
from halfwidth.distributions.prediction import Prediction
from halfwidth.domain.domain import Domain
from halfwidth.estimators.base import Fittable
from halfwidth.estimators.sources import only_real
from halfwidth.estimators.training import Training, remember
from halfwidth.passfail.fitting import fit_processes
from halfwidth.passfail.runs import Runs, columns_of
from halfwidth.surrogate.conditions import between_conditions
from halfwidth.surrogate.effort import MOST_GP_ROWS
from halfwidth.surrogate.labels import with_labels


@dataclass(eq=False, repr=False)
class PassFail(ClassifierMixin, Fittable):  # type: ignore[misc]
    """The chance that a run passes, from runs that passed or failed.

    It is a Gaussian process classifier with the terms of `Surrogate`'s, so it takes text and gaps.
    Where the results follow the inputs closely it draws a sharp boundary, and where they do not it
    gives much the same chance everywhere. Away from its data the chance moves towards a half: one
    whole range beyond an input's values, or in a new category, it lies between 16% and 84%.

    Args:
        inputs: What some of the columns are, as for `Surrogate`. Blocks are random effects.
        random_state: Seeds the draws of the hyperparameters, and the sample of a long table.

    Attributes:
        classes_: The two labels in sorted order. The second counts as the pass: True, 1, "pass" or
            "yes".
        domain_: A `Domain` of the training rows.

    Examples:
        >>> model = hw.PassFail().fit(X, y > 2)
        >>> model.predict_proba([[0.9, 0.9], [0.1, 0.1]])[:, 1].round(1).tolist()
        [1.0, 0.0]

    References:
        Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapter 3.
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    _takes_text_and_gaps = _takes_sources = True
    _fitted: ClassVar[tuple[str, ...]] = ("classes_", "_processes", "domain_", "_runs")
    _is_pass_fail = True
    _widens_for_gaps = True
    _is_honest_on_picks = True

    inputs: Declarations = None
    _: KW_ONLY
    random_state: Seed = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Data, y: Data, groups: Data = None) -> Self:
        """y has two labels, such as True and False. The rows of a group may share an error."""
        table = self._learn_columns(X)
        classes, passed = checked_outcomes(y, table.shape[0])
        require_both(passed, name_of(y) or "y")
        self._blocks.require_informative()
        warn_of_other_order(X, y=y, groups=groups)
        if (name := name_of(y)) is not None:
            self._target_name = name
        self._learn(table, passed, groups).classes_ = classes
        return self

    def _learn_columns(self, X: Data, known: Mapping[str, Kind] | None = None) -> Data:
        """A `Source` is allowed if every row is real, as where only a number was simulated."""
        table, source = super()._learn_columns(X, known), self._source_column
        if source is not None and not (is_real := source.is_real(table)).all():
            raise InputError(
                "A pass or a fail cannot use the rows of other sources, and row "
                f'{is_real.argmin()} is not "{source.kind.real}" in "{source.name}". '
                "Leave those outcomes out."
            )
        return only_real(table, source, "PassFail")

    def _match_columns(self, X: Data) -> Data:
        return only_real(super()._match_columns(X), self._source_column, "A pass or a fail")

    def _learn(self, table: Data, passed: Array, groups: Data) -> Self:
        """`passed` may be all 1 or all 0, as in a fold of a table with one fail."""
        codes = vectors.group_codes(groups, len(passed))
        inputs = frames.select(table, self._labels()) if self._blocks else table
        self.domain_ = Domain().fit(inputs, groups=codes, inputs=self.inputs_)
        remember(self, Training.of(inputs, passed, None, self.inputs_))
        runs = Runs(columns_of(self.inputs_, table), passed, codes)
        self._runs = runs.take(splits.subsample(len(passed), MOST_GP_ROWS, generator(0)))
        extent = self._extent(self.inputs_.read(table), passed)
        rows = extent.take(np.arange(len(passed)))
        # An offset for the repeats of one setting could not be told from that setting's own chance.
        if splits.count_groups(codes) < splits.count_groups(splits.identical_rows(rows.X.columns)):
            rows = replace(rows, groups=codes)
        self._processes, scores = fit_processes(rows, extent, generator(self.random_state))
        self.inputs_, self._pit_values = extent.X.inputs, special.ndtr(scores)
        self.classes_ = np.array([False, True])
        return self

    def _extent(self, given: Described, passed: Array) -> Rows:
        """The training rows, and after them any others that the inputs' scales should span."""
        return Rows(given, passed, np.arange(len(passed)))

    def predict(self, X: Data) -> Data:
        """The likelier label at each row, shape (n,)."""
        is_pass = self.predict_dist(X).mean > 0.5
        return self.classes_[is_pass.astype(int)]

    def predict_proba(self, X: Data) -> Array:
        """The chances of failing and of passing, shape (n, 2)."""
        chance = self.predict_dist(X).mean
        return np.column_stack([1 - chance, chance])

    def predict_dist(self, X: Data) -> Prediction:
        """The result as 1 or 0, whose `mean` is the chance of passing.

        Its `latent()` says how well that chance is known, as in `latent().interval(0.9)`.
        """
        rows = self._read(X)
        matrix, beyond, firsts, seconds = with_labels(rows), _squared_distance_beyond(rows), [], []
        for process in self._processes:
            mean, variance, shared = process.predict(matrix)
            variance = variance + beyond * (mean**2 + variance)
            score = mean / np.sqrt(1 + shared + variance)
            firsts.append(special.ndtr(score))
            # The chance that two runs both pass, which is the mean square of the true chance.
            slope = np.sqrt((1 + shared) / (1 + shared + 2 * variance))
            seconds.append(firsts[-1] - 2 * special.owens_t(score, slope))
        chance = np.mean(firsts, axis=0)
        return of_chances(chance, np.mean(seconds, axis=0) - chance**2)

    def sample_functions(self, X: Data, size: int = 1, random_state: Seed = None) -> Array:
        """Joint draws of the true chance of passing, shape (size, n)."""
        rows, rng = self._read(X), generator(random_state)
        matrix, beyond = with_labels(rows), _squared_distance_beyond(rows)
        distinct, places = np.unique(matrix, axis=0, return_inverse=True)
        found = np.empty((check_count(size, "size", 1), rows.n_rows))
        for k, process in enumerate(self._processes[:size]):
            own = found[k :: len(self._processes)]
            mean, variance, shared = process.predict(matrix)
            draws = process.draws(distinct, len(own), rng)[:, places]
            draws += rng.standard_normal((len(own), 1)) * np.sqrt(beyond * (mean**2 + variance))
            own[:] = special.ndtr(draws / np.sqrt(1 + shared))
        return found

    def _error_correlation(self, X: Data, conditions: int) -> tuple[Array, Array]:
        return between_conditions(self._processes[0], self._read(X), conditions)

    def _read(self, X: Data) -> Described:
        table = self._match_columns(X)
        return self.inputs_.read(table)


def _squared_distance_beyond(rows: Described) -> Array:
    """From the ranges of the data, in ranges. A new category or an unforeseen gap is 1 away.

    The latent function gets a further relative error of that distance. Its trends would otherwise
    keep their sign for ever, and with it their certainty.
    """
    total = np.zeros(rows.n_rows)
    for kind, column in rows:
        if kind.is_numeric and kind.interpolates:
            place = np.nan_to_num(kind.coordinates(column), nan=0.5).clip(-1e6, 1e6)
            total += np.where(frames.gaps(column), 0, place - place.clip(0, 1)) ** 2
        else:
            total += kind.is_outside(column)
        if not kind.had_gaps:
            total += frames.gaps(column)
    return floats(total)
