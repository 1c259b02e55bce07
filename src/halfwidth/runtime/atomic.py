"""Writing files whole or not at all."""

import contextlib
import errno
import itertools
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from halfwidth.core.errors import InputError

Content: TypeAlias = bytes | Iterable[bytes]

DRAFTS = ".halfwidth-*"
"""The pattern of the names that files have while they are being written."""

# A judgement: a virus scanner or an indexer lets go of a file within about a second.
_PAUSES = 0.05, 0.1, 0.2, 0.4, 0.8


class KeptAsideError(InputError):
    """Finished files could not take their places. `places` maps those to where they are instead."""

    def __init__(self, reason: str, places: Mapping[Path, Path]) -> None:
        super().__init__(f"{reason} The new result is in {', '.join(map(str, places.values()))}.")
        self.places = places


def real(path: Path) -> Path:
    """Where a link leads. Unlike `Path.resolve`, this does not raise for a loop of links."""
    return Path(os.path.realpath(path))


def check_writable(path: Path) -> None:
    """Try it out, since on Windows `os.access` knows neither a folder's rights nor a lock."""
    with _naming(path):
        target = real(path)
        if (path.exists() or target.is_symlink()) and not target.is_file():
            raise InputError(f"Cannot write {path}: it exists, and is not a file.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
        if not all(os.access(p, os.W_OK) for p in (target, target.parent) if p.exists()):
            raise InputError(f"Cannot write {path}: it or its folder is read-only.")
        # The end of the name is kept, in case it has a character that the file system refuses.
        probe = _hidden(target, f"{target.name[-50:]}.probe")
        probe.touch(exist_ok=False)
        _discard(probe)
        if target.exists():
            _patiently(path, lambda: _try_locks(target))


def write_all(
    contents: Mapping[Path, Content], check: Callable[[Path], None] | None = None
) -> None:
    """Write every file beside its place, and only then move them all in.

    Content can come in pieces. If making one fails, nothing is moved. A caller that has tried the
    places already gives its own `check`, which comes just before the move. If a place fails that,
    or cannot be taken, all the earlier files stay and the new ones get other names.
    """
    drafts: dict[Path, Path] = {}
    if check is None:
        for path in contents:
            check_writable(path)
    try:
        for path, content in contents.items():
            drafts[path] = _hidden(real(path), "part")
            with _naming(path):
                _write(drafts[path], [content] if isinstance(content, bytes) else content, path)
        try:
            if check is not None:
                for path in contents:
                    check(path)
            _move(drafts)
        except InputError as error:
            raise KeptAsideError(str(error), _put_aside(drafts)) from error
    finally:
        for draft in drafts.values():
            _discard(draft)


def _hidden(target: Path, ending: str) -> Path:
    return target.with_name(DRAFTS.replace("*", f"{secrets.token_hex(6)}.{ending}"))


def _write(draft: Path, pieces: Iterable[bytes], path: Path) -> None:
    with draft.open("xb") as file:
        _copy_mode(path, draft)
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def _copy_mode(source: Path, copy: Path) -> None:
    # The source may be absent, and some file systems have no permissions to keep.
    with contextlib.suppress(OSError):
        shutil.copymode(source, copy)


def _move(drafts: Mapping[Path, Path]) -> None:
    """Move them all, or else none: to stop halfway would leave a new model beside an old report."""
    copies: dict[Path, Path] = {}
    try:
        for path in filter(Path.exists, list(drafts)[:-1]):
            copies[path] = _hidden(real(path), "old")
            with _naming(path):
                shutil.copyfile(path, copies[path])
            _copy_mode(path, copies[path])
        try:
            _move_the_rest(drafts)
        except (KeyboardInterrupt, SystemExit):
            _move_the_rest(drafts)
            raise
    except InputError:
        for path in (path for path, draft in drafts.items() if not draft.exists()):
            _replace(real(path), drafts[path])
            if path in copies:
                _replace(copies[path], path)
        raise
    finally:
        for copy in copies.values():
            _discard(copy)


def _move_the_rest(drafts: Mapping[Path, Path]) -> None:
    for path, draft in drafts.items():
        if draft.exists():
            _replace(draft, path)


def _put_aside(drafts: Mapping[Path, Path]) -> dict[Path, Path]:
    """Give the drafts free names with one ending, which shows that they belong together."""
    for count in itertools.count(1):
        ending = "-new" if count == 1 else f"-new{count}"
        places = {path: path.with_stem(path.stem + ending) for path in drafts}
        if not any(map(os.path.lexists, places.values())):
            break
    for path, place in places.items():
        with _naming(place):
            shutil.move(drafts[path], place)
    return places


def _replace(source: Path, path: Path) -> None:
    with _naming(path):
        _patiently(path, lambda: os.replace(source, real(path)))


def _try_locks(target: Path) -> None:
    """Excel lets no one else write to its file, and most programs on Windows let no one move it."""
    target.open("r+b").close()
    with contextlib.suppress(FileExistsError):
        os.rename(target, target)


def _patiently(path: Path, step: Callable[[], None]) -> None:
    for pause in (*_PAUSES, None):
        try:
            return step()
        except OSError as error:
            # Windows reports a file in use as a lack of permission, and a share of it as busy.
            is_denied = sys.platform == "win32" and isinstance(error, PermissionError)
            if not is_denied and error.errno != errno.EBUSY:
                raise
            if pause is None:
                raise InputError(
                    f"Cannot write {path}: it is in use, so close it in Excel or in whichever "
                    "program has it open."
                ) from error
            time.sleep(pause)


def _discard(path: Path) -> None:
    # On Windows a scanner may hold it, and that must not hide what else went wrong.
    with contextlib.suppress(OSError):
        path.unlink()


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
