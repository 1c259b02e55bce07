"""Where results go. A command replaces only what is our own output, with nothing typed into it."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from halfwidth.core.errors import InputError, ModelFileError
from halfwidth.core.messages import argument
from halfwidth.runtime.atomic import Content, KeptAsideError, check_writable, write_all
from halfwidth.tables.writing import Columns, as_csv, encoded, is_typed
from halfwidth.workflows import ledger, recognition
from halfwidth.workflows.arguments import File

MODEL, HTML, JSON = "model.hw", "report.html", "report.json"
_IN_A_FOLDER = {
    MODEL: recognition.is_model,
    HTML: recognition.is_page,
    JSON: recognition.is_figures,
}


@dataclass(frozen=True, eq=False)
class Place:
    """A file to write. `looks_ours` judges an earlier one there that the ledger does not know."""

    path: Path
    looks_ours: Callable[[Path], bool] | None = None

    @property
    def is_in_ledger(self) -> bool:
        """A model carries its own checksum. So it replaces, and is replaced by, only a model."""
        return self.looks_ours is not recognition.is_model

    def check(self, sources: Sequence[str | Path | None] = ()) -> str | None:
        """Refuse to lose anything. Returns the checksum of the file that would be replaced."""
        check_writable(path := self.path)
        if not path.exists():
            return None
        if any(_is_same(path, source) for source in sources if source is not None):
            raise InputError(f"This would overwrite {path}, which is being read. Write elsewhere.")
        if not path.stat().st_size:
            return None
        digest = ledger.checksum(path) if self.is_in_ledger else None
        if digest is not None and ledger.knows_content(digest, path):
            return digest
        if digest is not None and ledger.knows_path(path):
            doubt: str | None = "it was changed after halfwidth wrote it, and may hold results."
        else:
            doubt = self._doubt()
        if doubt is not None:
            raise InputError(f"Will not overwrite {path}: {doubt} Move it, or write elsewhere.")
        return digest

    def _doubt(self) -> str | None:
        # Whatever keeps a file from being read as one of ours shows that it is not.
        with contextlib.suppress(Exception):
            try:
                if self.looks_ours is not None and self.looks_ours(self.path):
                    return None
            except ModelFileError as error:
                return str(error)
        if not self.is_in_ledger:
            return "it is not a halfwidth model file."
        return "it may hold results or other data that halfwidth did not write."


@dataclass(frozen=True)
class CsvStream:
    """In place of a file: `write` gets a table as CSV, piece by piece.

    With `rounded`, numbers have only the digits that their uncertainty leaves meaningful.
    """

    write: Callable[[bytes], object]
    rounded: bool = False


def _is_same(path: Path, source: str | Path) -> bool:
    with contextlib.suppress(OSError, AttributeError):  # Standard input may be closed.
        status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return os.path.samestat(path.stat(), status)
    return False


def _checked(place: Place, sources: Sequence[str | Path | None]) -> Place:
    place.check(sources)
    return place


def table(
    path: Path, sources: Sequence[str | Path | None], results: recognition.Results | None = None
) -> Place:
    """Call this, or its like below, before any work. Without `results` it is a sheet of runs."""
    is_typed(path)
    return _checked(Place(path, results), sources)


def of_results(
    out: File | CsvStream | None, sources: Sequence[str], results: recognition.Results
) -> Place | CsvStream | None:
    """Where a table of results goes, if anywhere."""
    if out is None or isinstance(out, CsvStream):
        return out
    return table(Path(out), sources, results)


def model(path: Path, sources: Sequence[str]) -> Place:
    return _checked(Place(path, recognition.is_model), sources)


def roles(path: Path, sources: Sequence[str]) -> Place:
    """Nothing in such a file shows whether it was edited, so only the ledger can vouch for it."""
    if path.suffix.lower() != ".toml":
        raise InputError(argument("out") + f" needs a file that ends in .toml; got {path}.")
    return _checked(Place(path), sources)


def picture(path: Path, sources: Sequence[str]) -> Place:
    return _checked(Place(path, recognition.is_picture), sources)


def write(contents: Mapping[Place, Content]) -> tuple[Path, ...]:
    """Each place is checked again at the last moment, in case its file was edited meanwhile."""
    places = {place.path: place for place in contents}
    hashes, replaced = {path: hashlib.sha256() for path in places}, dict[Path, str | None]()

    def check(path: Path) -> None:
        replaced[path] = places[path].check()

    def enter(path: Path, where: Path) -> None:
        if places[path].is_in_ledger:
            ledger.enter(where, hashes[path].hexdigest(), replaced.get(path))

    try:
        write_all({p.path: _hashed(own, hashes[p.path]) for p, own in contents.items()}, check)
    except KeptAsideError as error:
        for path, where in error.places.items():
            enter(path, where)
        raise
    for path in places:
        enter(path, path)
    return tuple(places)


def deliver(parts: Iterable[Columns], out: Place | CsvStream) -> tuple[Path, ...]:
    """Write a table that comes in blocks of rows, and return the file if there is one."""
    if isinstance(out, Place):
        return write({out: encoded(out.path, parts)})
    for piece in as_csv(parts, rounded=out.rounded):
        out.write(piece)
    return ()


def _hashed(content: Content, running: Any) -> Iterator[bytes]:
    for piece in [content] if isinstance(content, bytes) else content:
        running.update(piece)
        yield piece


def check_folder(folder: Path, sources: Sequence[str]) -> None:
    """Check that the results can be written, before any time is spent on computing them."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(argument("out") + f": {nearest} is a file, and a folder is needed.")
    if nearest != folder:
        check_writable(nearest / folder.relative_to(nearest).parts[0])
        return
    for name, looks_ours in _IN_A_FOLDER.items():
        Place(folder / name, looks_ours).check(sources)


def write_folder(folder: Path, contents: Mapping[str, bytes]) -> tuple[Path, ...]:
    folder.mkdir(parents=True, exist_ok=True)
    return write({Place(folder / name, _IN_A_FOLDER[name]): own for name, own in contents.items()})
