"""The model file: a zip of one JSON document and its arrays. Opening one runs no code."""

import dataclasses
import io
import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError as ForeignNotFittedError
from sklearn.utils.validation import check_is_fitted

from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Estimator
from halfwidth.core.errors import InputError, ModelFileError
from halfwidth.data.fingerprints import Fingerprints
from halfwidth.data.inputs import Inputs
from halfwidth.data.kinds.date import Date
from halfwidth.domain.domain import Domain
from halfwidth.estimators.base import Fittable
from halfwidth.estimators.dispatch import (
    by_target,
    fitted_names,
    inputs_of,
    last_step,
    name_target,
    success_model,
    target_names,
    unwrapped,
)
from halfwidth.estimators.training import Training, remember, spreads_of, training_of
from halfwidth.runtime.atomic import write_all
from halfwidth.storage.codec import Encoder, build, decode
from halfwidth.storage.container import Container, seal
from halfwidth.storage.migrations import migrated
from halfwidth.storage.records import map_records


@dataclass(frozen=True)
class Timing:
    """The `column` of times, its dates' order, the training rows' `end`, and the typed schedule."""

    column: str | None = None
    date_order: str | None = None
    end: float | None = None
    delay: str | None = None
    every: str | None = None


@dataclass(frozen=True)
class Bundle:
    """A model, and what the command line keeps beside it.

    Attributes:
        level: The coverage that it was audited at.
        group_columns: The columns whose values make a group.
        fingerprints: One number for each training row, to recognise it in a later check.
        missing_codes: The codes for an empty cell, given or found, which hold for later files too.
        knows_dates: False for a file of version 0.1.0 that did not tell dates from numbers.
        timing: The column of times, and how late and how often results arrive.
        updates: As `fingerprints`, for the rows that `halfwidth update` has taken in.
        result_codes: What was given as failed runs, limits and replicates, which also holds later.
        verdicts: For each target, the audit's verdicts as they were shown.
        units: By column, the unit that the training file's cells were typed in, as in "12 kg".
        training: For each target in turn, what its model remembers of the training rows.
        covariates: The inputs that nobody can set, which a search leaves alone.
        advice: For each target, the tone and the words with which its report opened.
        success: The model's `success_`, which gives the chance that a run works.
    """

    model: Estimator
    domain: Domain | None = None
    target: str | None = None
    level: float | None = None
    group_columns: list[str] | None = None
    fingerprints: Fingerprints | None = None
    missing_codes: list[str] | None = None
    knows_dates: bool = True
    timing: Timing | None = None
    updates: Fingerprints | None = None
    result_codes: dict[str, list[str]] | None = None
    verdicts: dict[str, list[str]] | None = None
    units: dict[str, str] | None = None
    training: list[Training] | None = None
    success: Estimator = None
    covariates: list[str] | None = None
    advice: dict[str, list[str]] | None = None

    @property
    def columns(self) -> list[str] | None:
        return fitted_names(self.model)

    @property
    def inputs(self) -> Inputs | None:
        """The domain's, whose ranges leave out an outlying row, or else the model's own."""
        return inputs_of(self.model) if self.domain is None else self.domain.inputs_

    @property
    def date_columns(self) -> list[str] | None:
        """The inputs that are dates, or None if the file cannot say."""
        if self.inputs is None or not self.knows_dates:
            return None
        return list(self.inputs.of_kind(Date))

    @property
    def targets(self) -> list[str]:
        return target_names(self.model)

    @property
    def has_several_targets(self) -> bool:
        return hasattr(self.model, "targets_")

    def of(self, target: str) -> "Bundle":
        """One of several targets, as if its model had been saved alone."""
        domain = (
            None
            if self.domain is None
            else self.domain._by_target.get(target, self.domain._for_targets([]))
        )
        model = self.model.estimators_[target]
        return dataclasses.replace(self, model=model, domain=domain, target=target)


def save(
    model: Estimator,
    path: str | os.PathLike[str],
    *,
    domain: Domain | None = None,
    dataset: Any = None,
    level: float | None = None,
) -> None:
    """Save a fitted model. An earlier file at `path` stays whole if this fails.

    Our own models open in every later release. An estimator of another library inside a wrapper
    is stored by skops, and lasts only as long as that library's layout. A function of your own
    cannot be saved.

    Args:
        domain: Lets `halfwidth predict` flag rows outside the data. A `Surrogate` brings its own.
        dataset: What `read_dataset` returned for the training rows. The file is then like one from
            `halfwidth fit`: it has a domain, later tables are read by the same rules, and
            `halfwidth check` recognises the training rows.
        level: The coverage that the commands use unless they are given another.

    Examples:
        >>> hw.save(hw.LeastSquares().fit(X, y), "model.hw", domain=hw.Domain().fit(X))
        >>> hw.load("model.hw").domain_.contains(new).tolist()
        [True]
    """
    write_all({Path(path): pack(model, domain, dataset, level)})


def load(path: str | os.PathLike[str], trusted: Sequence[str | type] = ()) -> Estimator:
    """Open a saved model. If a domain was saved with one of our models, it is its `domain_`.

    Args:
        trusted: The types from other libraries that may be created, beyond those that skops holds
            safe. The error message lists the ones that a file needs.

    Returns:
        The fitted model.

    Examples:
        >>> hw.save(hw.LeastSquares().fit(X, y), "model.hw")
        >>> hw.load("model.hw").predict(new).round().tolist()
        [2.0]
    """
    return unpack(Path(path), trusted).model


def pack(
    model: Estimator,
    domain: Domain | None,
    dataset: Any,
    level: float | None,
    *,
    delay: str | None = None,
    every: str | None = None,
    verdicts: dict[str, list[str]] | None = None,
    advice: dict[str, list[str]] | None = None,
) -> bytes:
    try:
        check_is_fitted(model)
    except (ForeignNotFittedError, TypeError) as error:
        raise ModelFileError(f"Only a fitted model can be saved; got {model!r}.") from error
    domain = domain or getattr(model, "domain_", None)
    target = getattr(last_step(model), "_target_name", None)
    level = None if level is None else check_level(level)
    training = [training_of(own) for own in by_target(model).values()]
    bundle = Bundle(model, domain, target, level, training=training)
    bundle = dataclasses.replace(bundle, covariates=getattr(unwrapped(model), "_covariates", None))
    if dataset is not None:
        # With several targets, a measurement of any one of them is recognised.
        parts = getattr(dataset, "parts", [dataset])
        training = list(map(_training_of, parts))
        bundle = dataclasses.replace(
            bundle,
            domain=domain or Domain().fit(dataset.X, groups=dataset.groups, inputs=dataset.inputs),
            target=parts[0].target if len(parts) == 1 else None,
            group_columns=dataset.group_columns,
            fingerprints=np.concatenate([own.fingerprints for own in training]),
            missing_codes=dataset.missing_codes,
            covariates=parts[0].covariates or None,
            result_codes={
                key: list(getattr(parts[0]._how, key)) for key in ("failed", "limits", "replicates")
            },
            verdicts=verdicts,
            advice=advice,
            units=parts[0]._units,
            training=training,
        )
        if dataset.time is not None:
            end = None if parts[0].time_column is None else float(dataset.time.max())
            timing = Timing(parts[0].time_column, parts[0]._date_order, end, delay, every)
            bundle = dataclasses.replace(bundle, timing=timing)
    return packed(bundle)


def _training_of(part: Any) -> Training:
    """Of a dataset's rows for one target. Only the real ones can come again in a later table."""
    real, time = part.is_real, None if part.time_column is None else part.time
    X, y = part.proper_inputs[real], part.y[real]
    return Training.of(X, y, None if time is None else time[real], part.inputs)


def packed(bundle: Bundle) -> bytes:
    encoder, bundle = Encoder(), dataclasses.replace(bundle, success=success_model(bundle.model))
    return seal({"columns": bundle.columns, **encoder.encode(bundle)["value"]}, encoder.members)


def unpack(path: Path, trusted: Sequence[str | type] = ()) -> Bundle:
    listed = [trusted] if isinstance(trusted, str | type) else trusted or ()
    names = [t if isinstance(t, str) else f"{t.__module__}.{t.__name__}" for t in listed]
    try:
        file = path.open("rb")
    except OSError as error:
        raise ModelFileError(f"Cannot open {path}: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _read(Container(archive), names)
    except InputError as error:
        raise ModelFileError(f"Cannot open {path}: {error}") from error
    except MemoryError as error:
        raise ModelFileError(f"Cannot open {path}: it does not fit in the memory.") from error
    except Exception as error:
        raise ModelFileError(
            f"Cannot open {path}: it is not a halfwidth model file, or is damaged ({error})."
        ) from error


def unpacked(content: bytes) -> Bundle:
    """What `packed` has just made, as it will be read from its file."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return _read(Container(archive), ())


def _read(container: Container, trusted: Sequence[str]) -> Bundle:
    document = container.document
    data = migrated(
        decode({"type": "file", "value": document}, container.member), document["version"]
    )
    bundle: Bundle = map_records(data, partial(build, trusted=trusted, version=document["version"]))
    model = bundle.model
    check_is_fitted(model)
    named = model.estimators_ if bundle.has_several_targets else {bundle.target: model}
    for target, own in named.items():
        if target is not None:
            name_target(own, target)
    if isinstance(model, Fittable) and bundle.domain and not hasattr(model, "domain_"):
        model.domain_ = bundle.domain
    if bundle.covariates:
        unwrapped(model)._covariates = bundle.covariates
    if bundle.success is not None:
        unwrapped(model).success_ = bundle.success
    spreads = None if bundle.domain is None else spreads_of(bundle.domain._reference.table)
    of_the_file = Training(bundle.fingerprints, spreads, (bundle.timing or Timing()).end)
    for k, own in enumerate(by_target(model).values()):
        known = bundle.training[k] if bundle.training and k < len(bundle.training) else Training()
        remember(own, of_the_file if known.spreads is None else known)
    return bundle
