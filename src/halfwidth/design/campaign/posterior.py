"""The models of a campaign: one for each target that has results enough, and one of failure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core import names
from halfwidth.core.arrays import Array, Estimator, Mask, chunks, draw_seed, floats
from halfwidth.core.errors import FitError, InputError
from halfwidth.core.formulas.tree import Name
from halfwidth.core.messages import argument
from halfwidth.core.specs import Limits
from halfwidth.data import frames
from halfwidth.design.campaign.default_models import Bounds, model_of_chances, model_of_results
from halfwidth.design.campaign.options import Options
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.scaling import Scaling
from halfwidth.design.campaign.sources import Sources
from halfwidth.design.campaign.training import Training, with_kinds
from halfwidth.design.conditions import under, under_each
from halfwidth.design.dosing import Dosing
from halfwidth.design.forecast import Forecaster
from halfwidth.design.goal import Aims
from halfwidth.design.quantities import value_of
from halfwidth.design.undefined import is_defined_throughout
from halfwidth.distributions import from_draws
from halfwidth.distributions.bernoulli import is_pass_fail
from halfwidth.distributions.levelling import levelled_draws
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators import dispatch
from halfwidth.multitarget.model import MultiTarget
from halfwidth.passfail.failed_runs import without_telling_gaps

# A judgement: rough draws are this much too wide, so that a few of them reach the far tail.
_WIDER = 1.5
# More draws of the dosing errors would leave too few options in a joint draw.
_DOSINGS = 16
# A budget of memory: a joint draw has a row for each of those under each condition.
_MOST_DOSED_CONDITIONS = 6
# Budgets of time: the draws that give a defined quantity's true value, and the rows of one draw.
_TRUE_DRAWS, _TRUE_ROWS = 512, 200

Draw: TypeAlias = Callable[[str, pd.DataFrame, int, np.random.Generator], Array]
"""`Posterior.joint` or `Posterior.rough`."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """`model` predicts every target that has results enough, and is None while there are none.

    `of_success` gives the chance that a run gives a result, and is None until a run has failed.
    `usual_success` is that chance for the runs which did succeed. `aims` are the part of the goal
    that the models can speak to. `unfitted` says, by target, why the model that was given for it
    gave way to the default.
    """

    scaling: Scaling
    model: MultiTarget | None
    of_success: Estimator
    dosing: Dosing
    aims: Aims
    usual_success: float = 1.0
    sources: Sources | None = None
    unfitted: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def learn(
        cls,
        runs: Runs,
        sources: Sources | None,
        options: Options,
        aims: Aims,
        template: Estimator,
        bounds: Bounds,
        dosing: Dosing,
        rng: np.random.Generator,
    ) -> "Posterior":
        if not dosing.is_exact and (count := len(aims.conditions)) > _MOST_DOSED_CONDITIONS:
            raise InputError(
                "With "
                + argument("x_std")
                + f", a campaign can have {_MOST_DOSED_CONDITIONS} conditions; got {count}."
            )
        scaling, templates = options.scaling, _by_target(template, list(runs.Y))
        X, training = options.past[scaling.inputs], Training.of(runs, sources, options, aims)

        def default(target: str) -> Estimator:
            return model_of_results(target, options, aims, bounds, rng)

        def prepared(model: Estimator) -> Estimator:
            return with_kinds(dispatch.seeded(model, rng), training.kinds)

        models = {}
        for target in filter(training.is_enough, runs.Y):
            own = templates.get(target)
            if target in runs.pass_fail and not dispatch.is_pass_fail(own):
                own = model_of_chances(options, aims, rng)
            models[target] = prepared(own or default(target))
        model, of_success, unfitted = None, None, dict[str, str]()
        try:
            model = training.fit(models) if models else None
        except FitError:
            unfitted = training.failures({t: own for t, own in models.items() if templates.get(t)})
            model = training.fit(models | {t: prepared(default(t)) for t in unfitted})
        if runs.failed.any() and runs.measured.any():
            (table, blocks), done = runs.for_a_model(X), ~runs.pending
            worked = ~runs.failed[done]
            of_success = with_kinds(model_of_chances(options, aims, rng), blocks).fit(
                without_telling_gaps(table[done], worked), worked
            )
        found = cls(scaling, model, of_success, dosing, aims.within(models), 1.0, sources, unfitted)
        if of_success is None:
            return found
        return replace(found, usual_success=float(np.median(found.success(X[runs.measured]))))

    @property
    def by_target(self) -> dict[str, Estimator]:
        return {} if self.model is None else self.model.estimators_

    @property
    def inputs(self) -> list[str]:
        return self.scaling.inputs

    @cached_property
    def chances_related(self) -> dict[tuple[str, str], float]:
        """By target and source, the chance that it is related to the real one, if known."""
        found = dict[tuple[str, str], float]()
        for target, model in self.by_target.items():
            if (table := getattr(model, "sources_", None)) is not None:
                found |= {(target, s): p for s, p in table["chance_related"].dropna().items()}
        return found

    @cached_property
    def errors(self) -> Array:
        """Standard normal errors (count, inputs) in setting the inputs, always the same."""
        return self.dosing.errors(_DOSINGS)

    @property
    def rows_per_run(self) -> int:
        """In a draw: one for each error in setting the inputs, under each of the conditions."""
        return len(self.errors) * len(self.aims.conditions)

    @property
    def forecaster(self) -> Forecaster:
        return Forecaster(self.model, self.inputs, self.aims, self.dosing)

    def exactly(self) -> "Posterior":
        return replace(self, dosing=Dosing.read(None, self.inputs))

    def joint(self, target: str, frame: pd.DataFrame, size: int, rng: np.random.Generator) -> Array:
        """Joint draws of the function, of shape (size, n, errors)."""
        return self._drawn(target, self._as_set(frame), size, rng).reshape(size, len(frame), -1)

    def with_other_sources(
        self,
        target: str,
        frame: pd.DataFrame,
        labels: Sequence[str],
        size: int,
        rng: np.random.Generator,
    ) -> list[Array]:
        """`joint`, and under the same draws a measurement by each of these other sources."""
        if self.sources is None or not labels:
            return [self.joint(target, frame, size, rng)]
        table, real = self._as_set(frame), self.sources.real
        each = pd.concat([self.sources.labelled(table, label) for label in (real, *labels)])
        draws = self._drawn(target, each, size, rng)
        noise_var = dispatch.predict_dist(self.by_target[target], each[len(table) :]).noise_var
        if noise_var is not None:
            draws[:, len(table) :] = rng.normal(draws[:, len(table) :], np.sqrt(noise_var))
        return [own.reshape(size, len(frame), -1) for own in np.split(draws, 1 + len(labels), 1)]

    def _drawn(self, target: str, rows: pd.DataFrame, size: int, rng: np.random.Generator) -> Array:
        model, table = dispatch.innermost(self.by_target[target], rows)
        draws = floats(model.sample_functions(table, size, draw_seed(rng)))
        if hasattr(model, "_measurable"):
            noise = np.sqrt(model.predict_dist(table).noise_var)
            draws = levelled_draws(draws, model._measurable, noise, rng)
        return draws

    def is_defined(self, frame: pd.DataFrame) -> Mask:
        """Where every model has a value, under each condition and error in setting the inputs."""
        table = frame[self.inputs]
        return is_defined_throughout(self.model, table, self.aims.conditions, self.dosing)

    def rough(self, target: str, frame: pd.DataFrame, size: int, rng: np.random.Generator) -> Array:
        """Like `joint`, from each row's own mean and spread and the same normal scores for all."""
        p = dispatch.predict_dist(self.by_target[target], self._as_set(frame))
        std = p.std if p.model_var is None else np.sqrt(p.model_var)
        scores = _WIDER * special.ndtri((rng.permutation(size) + 0.5) / size)
        draws = floats(p.mean + scores[:, None] * std).reshape(size, len(frame), -1)
        return draws.clip(0, 1) if is_pass_fail(p) else draws

    def quantities(
        self, frame: pd.DataFrame, draw: Draw, size: int, rng: np.random.Generator
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        """Draws (size, n, errors) of what the goal seeks, and the noise of each that has a spec."""
        aims = self.aims
        measured = self._measurements(aims.measurements(aims.sought), frame, draw, size, rng)
        draws = {name: self._combined(name, frame, measured) for name in aims.sought}
        return draws, {name: self._noise_around(name, frame, measured) for name in aims.specs}

    def means(self, quantity: str, frame: pd.DataFrame) -> Array:
        """Its value if each measurement in it were as predicted."""
        return self._combined(quantity, frame, self._predicted(quantity, frame))[0, :, 0]

    def noise(self, quantity: str, frame: pd.DataFrame) -> Array:
        """The standard deviation of a measurement around the function, of shape (n, 1)."""
        if not isinstance(own := self.aims.expression(quantity), Name):
            return floats(self._noise_around(quantity, frame, self._predicted(quantity, frame))[0])
        return self._noise(own, frame)

    def true_values(self, quantity: str, frame: pd.DataFrame, level: float) -> Array:
        """The mean, and the interval for the function without the noise: shape (n, 3)."""
        if isinstance(own := self.aims.expression(quantity), Name):
            p = self._predict(own, frame)
            function = p if p.model_var is None else p.latent()
            return np.column_stack([p.mean, function.interval(level)])
        found, parts = np.empty((len(frame), 3)), self.aims.measurements([quantity])
        for rows in chunks(len(frame), len(self.aims.conditions), _TRUE_ROWS):
            some, rng = frame.iloc[rows], np.random.default_rng(0)
            measured = self._measurements(parts, some, self.exactly().joint, _TRUE_DRAWS, rng)
            draws = self._combined(quantity, some, measured)[..., 0].T
            found[rows] = from_draws.summary(draws, level)
        return found

    def chance(self, frame: pd.DataFrame, specs: Mapping[str, Limits]) -> Array:
        """The chance that a run works and meets all the specs, with the errors in the inputs."""
        forecaster = replace(self.forecaster, aims=replace(self.aims, specs=dict(specs)))
        each = (forecaster.at(frame.iloc[rows]) for rows in forecaster.batches(len(frame)))
        return np.concatenate([own.chances.joint for own in each]) * self.success(frame)

    def success(self, frame: pd.DataFrame) -> Array:
        """The chance that a run gives a result, under the condition at which that is least."""
        if self.of_success is None:
            return np.ones(len(frame))
        tables = (under(frame[self.inputs], own) for own in self.aims.conditions)
        return floats(
            np.min([dispatch.predict_mean(self.of_success, own) for own in tables], axis=0)
        )

    def risk(self, frame: pd.DataFrame) -> Array:
        """The chance of failing, beyond that with which any run may fail."""
        return floats(1 - np.minimum(self.success(frame) / self.usual_success, 1))

    def _predict(self, measurement: Name, frame: pd.DataFrame) -> Prediction:
        table = under(frame[self.inputs], measurement.at)
        return dispatch.predict_dist(self.by_target[measurement.typed], table)

    def _noise(self, measurement: Name, frame: pd.DataFrame) -> Array:
        variance = self._predict(measurement, frame).noise_var
        return np.zeros((len(frame), 1)) if variance is None else np.sqrt(variance)[:, None]

    def _predicted(self, quantity: str, frame: pd.DataFrame) -> dict[Name, Array]:
        """The mean of each measurement in it, in the shape of one draw."""
        parts = self.aims.measurements([quantity])
        return {own: self._predict(own, frame).mean[None, :, None] for own in parts}

    def _measurements(
        self,
        wanted: list[Name],
        frame: pd.DataFrame,
        draw: Draw,
        size: int,
        rng: np.random.Generator,
    ) -> dict[Name, Array]:
        """One function of each target is drawn for all its conditions."""
        found = dict[Name, Array]()
        for target in dict.fromkeys(own.typed for own in wanted):
            conditions = [own.at for own in wanted if own.typed == target]
            rows = frame if conditions == [()] else under_each(frame[self.inputs], conditions)
            draws = draw(target, rows, size, rng).reshape(size, len(frame), len(conditions), -1)
            found |= {Name(target, own): draws[:, :, k] for k, own in enumerate(conditions)}
        return found

    def _combined(
        self, quantity: str, frame: pd.DataFrame, measured: Mapping[Name, Array]
    ) -> Array:
        if isinstance(expression := self.aims.expression(quantity), Name):
            return measured[expression]
        by_run = {own: draws.swapaxes(0, 1) for own, draws in measured.items()}
        return value_of(expression, frame, by_run).swapaxes(0, 1)

    def _noise_around(
        self, quantity: str, frame: pd.DataFrame, measured: Mapping[Name, Array]
    ) -> Array:
        """A formula passes on the noise of each part by its slope across that noise."""
        if isinstance(expression := self.aims.expression(quantity), Name):
            return self._noise(expression, frame)
        variance = np.zeros(1)
        for own in self.aims.measurements([quantity]):
            noise = self._noise(own, frame)
            above, below = (
                self._combined(quantity, frame, {**measured, own: measured[own] + step})
                for step in (noise, -noise)
            )
            variance = variance + np.nan_to_num((above - below) / 2) ** 2
        return floats(np.sqrt(variance))

    def _as_set(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each row once for each error in setting it, but never beyond the space.

        No run could lessen the doubt out there, so it would draw runs to the edge for ever.
        """
        table = self.dosing.as_set(frame[self.inputs], self.errors)
        for j in np.flatnonzero(self.errors.any(axis=0)).tolist():
            name = self.inputs[j]
            kind, aimed = self.scaling.kinds[name], frames.columns(frame[[name]])[0]
            ends = kind.ends if kind.ends and kind.interpolates else (-np.inf, np.inf)
            aimed = aimed.repeat(len(self.errors))
            within = np.minimum(ends[0], aimed), np.maximum(ends[1], aimed)
            table = table.assign(**{name: table[name].to_numpy().clip(*within)})
        return table


def _by_target(template: Estimator, targets: list[str]) -> dict[str, Estimator]:
    if isinstance(template, MultiTarget):
        template = template._unfitted(targets)
    if isinstance(template, Mapping):
        given = {names.resolve(str(t), targets, "model", "target"): m for t, m in template.items()}
    else:
        given = dict.fromkeys(targets, template)
    for model in (model for model in given.values() if model is not None):
        if isinstance(model, type) or not hasattr(dispatch.last_step(model), "sample_functions"):
            raise InputError(
                "model must give joint draws, as Surrogate() and GaussianProcess() do; "
                f"got {model!r}."
            )
    return given
