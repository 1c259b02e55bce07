"""One model for each target, and a copula that ties them together."""

from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import get_tags

from halfwidth.core.arguments import check_count, generator
from halfwidth.core.arrays import Array, Data, Estimator, Index, Seed
from halfwidth.core.errors import InputError
from halfwidth.data import frames
from halfwidth.data.declarations import Declarations
from halfwidth.data.inputs import Inputs
from halfwidth.data.outcomes import boolean_targets, checked_failures
from halfwidth.data.pairing import warn_of_other_order
from halfwidth.data.rows import Rows
from halfwidth.data.source_column import are_real
from halfwidth.data.splits import Split
from halfwidth.distributions.joint import JointPrediction
from halfwidth.domain.domain import Domain
from halfwidth.estimators import dispatch
from halfwidth.estimators.base import Fittable
from halfwidth.estimators.sources import (
    declared_sources,
    informative_rows,
    only_real,
    sources_among,
)
from halfwidth.multitarget.dependence import learn_copula, revised
from halfwidth.multitarget.fitting import fit_each, pit_values
from halfwidth.multitarget.rows import (
    as_each_takes_them,
    rows_by_target,
    shared_rows,
    with_full_names,
)
from halfwidth.passfail.classifier import PassFail
from halfwidth.passfail.failed_runs import without_telling_gaps
from halfwidth.surrogate.surrogate import Surrogate


@dataclass(eq=False, repr=False)
class MultiTarget(RegressorMixin, Fittable):  # type: ignore[misc]
    """Several targets, each with its own distribution, and the chance that they go together.

    Each target gets its own model, fitted on the rows in which it was measured. How their errors
    depend on each other is learned from held-out rows, as a Gaussian copula. The fewer rows have
    two targets both, the less sure their correlation is, and predictions average over that. The
    dependence is taken to be the same everywhere, also outside the data. The targets are fitted
    side by side inside `joblib.parallel_config(n_jobs=...)` or `on_cluster`.

    Args:
        estimator: A model with a distribution, which is cloned for each target, or one for each as
            `{target: estimator}`. The default is `Surrogate`. A column of booleans gets `PassFail`,
            unless a model is named for it.
        cv: The number of folds that give the held-out errors. A `Surrogate` has its own.
        random_state: Seeds the folds, and any estimator that has no seed.

    Attributes:
        targets_: The targets' names.
        estimators_: Each target's fitted model, by name.
        correlation_: A frame of the correlations between the targets' errors, as normal scores.
        domain_: A `Domain`. A row is inside only if it is so for every target.
        success_: Only if some runs `failed`: the `PassFail` of whether a run works.

    Examples:
        >>> Y = pd.DataFrame({"gloss": y, "haze": X[:, 1] + 0.1 * rng.normal(size=60)})
        >>> model = hw.MultiTarget(hw.LeastSquares(), random_state=0).fit(X[:40], Y[:40])
        >>> chance = model.predict_dist(new).probability({"gloss": (1, None), "haze": (None, 1)})
        >>> chance.round(2).tolist()
        [1.0]

    References:
        Nelsen (2006), An Introduction to Copulas.
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = dict.fromkeys(
        ("groups", "time", "censored", "failed"), True
    )
    _reads_inputs = False
    _takes_sources = True
    _fitted = ("estimators_", "_copula", "domain_")

    estimator: Estimator | Mapping[str, Estimator] = None
    _: KW_ONLY
    cv: int = 5
    random_state: Seed = None

    def __sklearn_tags__(self) -> Any:
        tags, given = super().__sklearn_tags__(), self.estimator
        models = given.values() if isinstance(given, Mapping) else [given]
        inner = [get_tags(Surrogate() if model is None else model).input_tags for model in models]
        tags.input_tags.allow_nan = all(own.allow_nan for own in inner)
        tags.input_tags.string = all(own.string for own in inner)
        tags.target_tags.multi_output = True
        return tags

    def fit(
        self,
        X: Data,
        Y: Data,
        groups: Data = None,
        *,
        x_std: Data = None,
        y_std: Data = None,
        time: Data = None,
        censored: Data = None,
        failed: Data = None,
    ) -> Self:
        """Y is a frame with a column for each target, and gaps where one was not measured.

        The targets of an array are y0, y1 and so on. `x_std`, and `y_std` as `{target: error}`,
        are known errors for estimators that take them. `time` is as in `Surrogate.fit`, and so is
        `censored`, as a frame like Y or as `{target: sides}`.

        `failed` says for each row whether its run failed, and any result of such a row is ignored.
        The chance that a run works then enters every chance of meeting a spec, and every recipe.
        """
        table, rng = self._learn_columns(X), generator(self.random_state)
        by_target = rows_by_target(
            table, Y, groups, x_std=x_std, y_std=y_std, time=time, censored=censored
        )
        marks = checked_failures(failed, table.shape[0])
        by_target = {
            t: replace(own, y=np.where(marks, np.nan, own.y)) for t, own in by_target.items()
        }
        worked = np.any([~np.isnan(own.y) for own in by_target.values()], axis=0)
        if not worked.any():
            raise InputError("failed marks every run that has a result, which leaves none to fit.")
        given = self._unfitted(list(by_target), boolean_targets(Y))
        warn_of_other_order(X, Y=Y, groups=groups, time=time, failed=failed)
        rows = shared_rows(by_target)
        folds = rows.folds(check_count(self.cv, "cv", 2), rng)
        models = {target: dispatch.seeded(model, rng) for target, model in given.items()}
        self._tie(fit_each(models, by_target), by_target, rows, folds)
        is_real = are_real(table, self._source_column)
        if (marks & is_real).any():
            done = replace(rows, y=worked.astype(float))
            done = done.take(np.flatnonzero((worked | marks) & is_real))
            done = replace(done, X=without_telling_gaps(done.X, done.y == 1))
            self.success_ = dispatch.fit_copy(_pass_fail_beside(next(iter(models.values()))), done)
        return self

    def _tie(
        self,
        fitted: dict[str, Estimator],
        by_target: Mapping[str, Rows],
        rows: Rows,
        folds: list[Split],
        declared: Declarations = None,
    ) -> Self:
        """Learn what the `fitted` models have in common. The `folds` split the shared `rows`."""
        if (known := dispatch.inputs_of(next(iter(fitted.values())))) is not None:
            source = sources_among(self, frames.labels_of(rows.X))
            self._learn_columns(rows.X, {**known, **(declared or {}), **source})
        if len(fitted) == 1:  # There is no pair of targets, so no refit would teach anything.
            folds = []
        pass_fail = [j for j, own in enumerate(fitted.values()) if dispatch.is_pass_fail(own)]
        self._copula = learn_copula(pit_values(fitted, by_target, folds), rows.units(), pass_fail)
        self.domain_ = _domain(fitted, rows, by_target, self.inputs_)
        self.estimators_ = fitted
        return self

    @property
    def targets_(self) -> list[str]:
        self._require_fitted()
        return list(self.estimators_)

    @property
    def correlation_(self) -> pd.DataFrame:
        targets = self.targets_
        return pd.DataFrame(self._copula.correlations.mean(axis=0), targets, targets)

    def predict(self, X: Data) -> Array:
        """The means, shape (n, k). That of a pass or a fail is the chance of passing."""
        table = self._match_columns(X)
        return np.column_stack([dispatch.predict_mean(m, table) for m in self.estimators_.values()])

    def predict_dist(self, X: Data, time: Data = None) -> JointPrediction:
        """The joint distribution of a new measurement of every target at each row.

        `time` is as in `Surrogate.predict_dist`, for those targets' models that take it.
        """
        found = self._if_it_works(X, time)
        if (success := dispatch.success_model(self)) is None:
            return found
        return replace(found, works=dispatch.predict_mean(success, self._match_columns(X)))

    def _if_it_works(self, X: Data, time: Data = None) -> JointPrediction:
        table = self._match_columns(X)
        if time is not None and not dispatch.takes_time(self):
            raise InputError(dispatch.NO_HORIZON)
        parts = {
            target: dispatch.predict_dist(
                model, table, time if dispatch.takes_time(model) else None
            )
            for target, model in self.estimators_.items()
        }
        return JointPrediction(parts, self._copula)

    def _match_columns(self, X: Data) -> Data:
        table = super()._match_columns(X)
        if self._source_column is None or all(map(declared_sources, self.estimators_.values())):
            return table
        return only_real(table, self._source_column, "The model of some target")

    def _revise_dependence(self, errors: Array, groups: Index) -> None:
        """By the errors on later results, shape (n, k), with NaN where there is none."""
        self._copula = revised(self._copula, learn_copula(errors, groups))

    def _unfitted(
        self, targets: list[str], pass_fail: Collection[str] = ()
    ) -> dict[str, Estimator]:
        if isinstance(self.estimator, Mapping):
            given = with_full_names(self.estimator, targets, "estimator")
        else:
            given = dict.fromkeys(targets, self.estimator)
        for model in given.values():
            if model is not None and (isinstance(model, type) or not hasattr(model, "fit")):
                raise InputError(f"estimator must be a model, such as Surrogate(); got {model!r}.")
        found = {t: Surrogate() if given.get(t) is None else given[t] for t in targets}
        for target in pass_fail:
            is_named = isinstance(self.estimator, Mapping) and given.get(target) is not None
            if not (is_named or dispatch.is_pass_fail(found[target])):
                found[target] = _pass_fail_beside(found[target])
        return found


def _pass_fail_beside(model: Estimator) -> PassFail:
    """One that takes the inputs as they were declared to this model."""
    return PassFail(getattr(dispatch.unwrapped(model), "inputs", None))


def fit_targets(
    models: Mapping[str, Estimator],
    by_target: Mapping[str, Rows],
    random_state: Seed,
    inputs: Declarations = None,
) -> Estimator:
    """Fit each target's seeded model, and return them as one.

    That is a `MultiTarget`. A lone target has no other to be tied to, so its model stays as it is.
    """
    fitted = fit_each(models, by_target)
    if len(fitted) == 1:
        return next(iter(fitted.values()))
    whole, rows = MultiTarget(dict(models), random_state=random_state), shared_rows(by_target)
    whole._learn_columns(rows.X)
    return whole._tie(
        fitted, by_target, rows, rows.folds(whole.cv, generator(random_state)), inputs
    )


def _domain(
    fitted: Mapping[str, Estimator],
    rows: Rows,
    by_target: Mapping[str, Rows],
    inputs: Inputs | None,
) -> Domain:
    def of(kept: Index) -> Domain:
        return Domain().fit(frames.take_rows(rows.X, kept), groups=rows.groups[kept], inputs=inputs)

    source = None if inputs is None else inputs.source_column
    measured = {
        target: ~np.isnan(own.y)
        & informative_rows(dispatch.unwrapped(fitted[target]), rows.X, source)
        for target, own in as_each_takes_them(fitted, by_target).items()
    }
    anywhere = np.any(list(measured.values()), axis=0)
    domain = of(np.flatnonzero(anywhere))
    for target, own in measured.items():
        if own.sum() < anywhere.sum():
            domain._by_target[target] = of(np.flatnonzero(own))
    return domain
