"""Writing files whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from halfwidth.core.errors import InputError


def check_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it exists, and is not a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not all(os.access(place, os.W_OK) for place in (path, path.parent) if place.exists()):
        raise InputError(f"Cannot write {path}: it or its folder is read-only.")


def write_all(contents: Mapping[Path, bytes | Iterable[bytes]]) -> None:
    """Write every file beside its place, and only then move them all in.

    Content can come in pieces. If making one fails, nothing is moved.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            check_writable(path)
            target = path.resolve()
            drafts[target] = target.with_name(f".halfwidth-{secrets.token_hex(6)}.part")
            with _naming(path):
                _write(drafts[target], [content] if isinstance(content, bytes) else content, target)
        try:
            _move(drafts)
        except (KeyboardInterrupt, SystemExit):
            # To stop halfway would leave a new model beside an old report.
            _move(drafts)
            raise
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _write(draft: Path, pieces: Iterable[bytes], target: Path) -> None:
    with draft.open("xb") as file:
        if target.exists():
            # Some file systems have no permissions to keep.
            with contextlib.suppress(OSError):
                shutil.copymode(target, draft)
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def _move(drafts: Mapping[Path, Path]) -> None:
    for target, draft in drafts.items():
        if draft.exists():
            with _naming(target):
                draft.replace(target)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
