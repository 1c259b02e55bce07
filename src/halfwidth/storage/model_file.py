"""The model file: a zip of one JSON document and its arrays. Opening one runs no code."""

import dataclasses
import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sklearn.exceptions import NotFittedError as ForeignNotFittedError
from sklearn.utils.validation import check_is_fitted

from halfwidth.core.arrays import Estimator
from halfwidth.core.atomic import write_all
from halfwidth.core.errors import InputError, ModelFileError
from halfwidth.domain.domain import Domain
from halfwidth.storage.codec import Decoder, Encoder
from halfwidth.storage.container import Container, seal
from halfwidth.storage.fingerprints import Fingerprints


@dataclass(frozen=True)
class Bundle:
    """A model, and what the command line keeps beside it.

    Attributes:
        level: The coverage that it was audited at.
        group_columns: The columns whose values make a group.
        fingerprints: One number for each training row, to recognise it in a later check.
        missing_codes: What `--na` said, which holds for later files too.
        date_columns: The inputs that were dates.
    """

    model: Estimator
    domain: Domain | None = None
    target: str | None = None
    level: float | None = None
    group_columns: list[str] | None = None
    fingerprints: Fingerprints | None = None
    missing_codes: list[str] | None = None
    date_columns: list[str] | None = None

    @property
    def columns(self) -> list[str] | None:
        names = getattr(self.model, "feature_names_in_", None)
        return None if names is None else list(names)


def save(model: Estimator, path: str | os.PathLike[str], *, domain: Domain | None = None) -> None:
    """Save a fitted model. An earlier file at `path` stays whole if this fails.

    Our own models open in every later release. An estimator of another library inside a wrapper
    is stored by skops, and lasts only as long as that library's layout. A function of your own
    cannot be saved.

    Args:
        domain: Lets `halfwidth predict` flag rows outside the data. A `Surrogate` brings its own.
    """
    try:
        check_is_fitted(model)
    except (ForeignNotFittedError, TypeError) as error:
        raise ModelFileError(f"Only a fitted model can be saved; got {model!r}.") from error
    bundle = Bundle(model, getattr(model, "domain_", None) if domain is None else domain)
    write_all({Path(path): pack(bundle)})


def load(path: str | os.PathLike[str], trusted: Sequence[str | type] = ()) -> Estimator:
    """Open a saved model.

    Args:
        trusted: The types from other libraries that may be created, beyond those that skops holds
            safe. The error message lists the ones that a file needs.
    """
    return unpack(Path(path), trusted).model


def pack(bundle: Bundle) -> bytes:
    encoder = Encoder()
    fields = {f.name: encoder.encode(getattr(bundle, f.name)) for f in dataclasses.fields(bundle)}
    return seal({"columns": bundle.columns, **fields}, encoder.members)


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


def _read(container: Container, trusted: Sequence[str]) -> Bundle:
    decode = Decoder(container.member, trusted).decode
    bundle = Bundle(
        **{f.name: decode(container.document[f.name]) for f in dataclasses.fields(Bundle)}
    )
    check_is_fitted(bundle.model)
    return bundle
