"""Where results go."""

from collections.abc import Mapping
from pathlib import Path

from halfwidth.cli.terminal import tell
from halfwidth.core.errors import InputError
from halfwidth.files.atomic import check_writable, write_all

MODEL, PAGE, FIGURES = "model.hw", "report.html", "report.json"


def check_folder(folder: Path) -> None:
    """Find out before the work, and not after it, that its results have nowhere to go."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out: {nearest} is a file, and a folder is needed.")
    if folder.exists():
        for name in (MODEL, PAGE, FIGURES):
            check_writable(folder / name)


def write_folder(folder: Path, contents: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_all({folder / name: content for name, content in contents.items()})
    tell(f"Wrote {', '.join(str(folder / name) for name in contents)}.")
