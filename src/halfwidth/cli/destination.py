"""Where results go."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from halfwidth.cli.terminal import tell
from halfwidth.core.atomic import check_writable, write_all
from halfwidth.core.errors import InputError
from halfwidth.tables.writing import is_typed

MODEL, HTML, JSON = "model.hw", "report.html", "report.json"


def check_folder(folder: Path, sources: Sequence[str]) -> None:
    """Check that the results can be written, before any time is spent on computing them."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out: {nearest} is a file, and a folder is needed.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"--out: the folder {nearest} is read-only.")
    if folder.exists():
        for name in (MODEL, HTML, JSON):
            check_file(folder / name, sources)


def check_table(path: Path, sources: Sequence[str | Path]) -> None:
    is_typed(path)
    check_file(path, sources)


def check_file(path: Path, sources: Sequence[str | Path]) -> None:
    check_writable(path)
    if path.exists() and any(os.path.exists(s) and path.samefile(s) for s in sources):
        raise InputError(f"--out would overwrite {path}, which is being read. Name another place.")


def write_folder(folder: Path, contents: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_all({folder / name: content for name, content in contents.items()})
    tell(f"Wrote {', '.join(str(folder / name) for name in contents)}.")
