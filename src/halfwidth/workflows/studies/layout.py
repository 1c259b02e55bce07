"""The names of a study's files."""

import contextlib
import tomllib
from pathlib import Path

SETTINGS = "study.toml"
SECTION = "study"
"""A TOML file with this section is a study's."""
SHEET = "runs.csv"
"""Unless the settings name another."""
SUMMARY = "summary.json"
ORIGINALS = "originals"
TABLES = "tables"
PRIVATE = ".halfwidth"
"""Locks, work in progress and checksums. It can be deleted whenever nothing is running."""


def study_of(folder: Path) -> Path | None:
    """The study that this folder is, or whose work in progress it holds."""
    folder = folder.absolute()
    with contextlib.suppress(OSError, ValueError):
        if SECTION in tomllib.loads((folder / SETTINGS).read_text("utf-8-sig")):
            return folder
    return next((own.parent for own in folder.parents if own.name == PRIVATE), None)
