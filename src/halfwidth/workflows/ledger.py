"""The checksums of the files that the commands have written, kept in the user's own state folder.

A CSV file has no room for a maker's mark, and a sheet of suggested runs looks like one that a
person typed. An entry is an empty file, named by the hashes of a path and of what was written
there, so commands that run at once need no lock. A study keeps a ledger of its own, since the app
writes nothing outside its folder.
"""

import contextlib
import hashlib
import os
from pathlib import Path

import platformdirs

from halfwidth.runtime.atomic import real
from halfwidth.workflows.studies import layout

# A judgement: years of outputs, in a folder that is still listed in a few milliseconds.
_MOST_ENTRIES = 10_000


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def knows_content(digest: str, path: Path | None = None) -> bool:
    """Whether a command wrote exactly what is at this path, under any name."""
    return any(entry.endswith(digest) for entry in _entries(path))


def knows_path(path: Path) -> bool:
    key = _key(path)
    return any(entry.startswith(key) for entry in _entries(path))


def enter(path: Path, digest: str, replaced: str | None) -> None:
    """A ledger that cannot be written fails no command. Its files are then judged by content."""
    with contextlib.suppress(OSError):
        folder = _folder_for(path)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / f"{_key(path)}-{digest}").touch()
        if replaced not in (None, digest):
            (folder / f"{_key(path)}-{replaced}").unlink(missing_ok=True)
        if len(entries := _entries(path)) > _MOST_ENTRIES:
            by_age = sorted((folder / entry for entry in entries), key=os.path.getmtime)
            for oldest in by_age[: len(by_age) // 10]:
                oldest.unlink(missing_ok=True)


def _folder_for(path: Path | None) -> Path:
    if path is not None and (study := layout.study_of(path.parent)) is not None:
        own = study / layout.PRIVATE / "written"
        if real(own).is_relative_to(real(study)):
            return own
    return _folder()


def _folder() -> Path:
    return platformdirs.user_state_path("halfwidth", appauthor=False) / "written"


def _entries(path: Path | None) -> list[str]:
    try:
        return os.listdir(_folder_for(path))
    except OSError:
        return []


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(real(path)))).hexdigest()[:16]
