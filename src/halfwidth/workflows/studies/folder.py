"""A study's files. None is outside its folder, and none is replaced unless it is as it was read."""

import contextlib
import hashlib
import itertools
import os
import re
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

import filelock

from halfwidth.core.errors import HalfwidthError, InputError
from halfwidth.runtime.atomic import DRAFTS, real, write_all
from halfwidth.workflows.studies import layout

ABSENT = ""
"""The version of a file that does not exist."""
WORK = "work-"
"""How the name of a folder for work in progress starts."""
_TABLE_SUFFIXES = ".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"
# A judgement: no fit takes so long, so what is older was left by a process that was killed.
_ABANDONED_SECONDS = 24 * 3600
_LONGEST_STEM = 60  # at 4 bytes a character, a name still fits the usual limit of 255 bytes
# What Windows forbids in a name, and the names of its devices.
_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"|?*]')
_DEVICE = re.compile(r"(?i:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?")


class ConflictError(HalfwidthError):
    """A file is no longer as it was when it was read."""


def version_of(content: bytes | None) -> str:
    """It depends on the content alone, so it survives a restart and a copy of the folder."""
    return ABSENT if content is None else hashlib.sha256(content).hexdigest()[:16]


class Folder:
    """Files are named relative to the `root`, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = real(root)
        if not self.root.is_dir():
            raise InputError(f"{root} is not a folder.")
        self._turn, self._depth = threading.RLock(), 0
        self._known: dict[str, tuple[tuple[int, ...], str]] = {}

    def path(self, name: str) -> Path:
        """Refuses a name that leads outside, by itself or through a symbolic link."""
        if "\0" in name or not real(self.root / name).is_relative_to(self.root):
            raise InputError(
                f'"{name}" is outside the folder of this study. Put the file itself in the folder.'
            )
        return self.root / name

    def read(self, name: str) -> tuple[bytes | None, str]:
        """The content, which is None if there is no such file, and its version."""
        path = self.path(name)
        try:
            content = path.read_bytes() if path.is_file() else None
        except FileNotFoundError:
            content = None
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from error
        return content, version_of(content)

    def version(self, name: str) -> str:
        """Cheap enough to ask often: the file is read again only if its status has changed."""
        try:
            found = self.path(name).stat()
        except OSError:
            return ABSENT
        status = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        known = self._known.get(name)
        if known is None or known[0] != status:
            known = self._known[name] = status, self.read(name)[1]
        return known[1]

    def require(self, name: str, version: str) -> None:
        """By its content, since a clock may be too coarse to show a change."""
        if self.read(name)[1] != version:
            self._known.pop(name, None)
            raise ConflictError(
                f"{name} was changed in another tab or program, so nothing was saved. Look at it "
                "as it is now, and make your change again."
            )

    def write(self, name: str, content: bytes, version: str) -> str:
        """Replace the file that has this `version`, and return the new one."""
        self.write_all({name: content}, {name: version})
        return version_of(content)

    def write_all(self, contents: Mapping[str, bytes], versions: Mapping[str, str]) -> None:
        """The versions are checked at the last moment, when the new files are ready to move in."""
        by_path = {self.path(name): name for name in contents}

        def check(path: Path) -> None:
            self.require(by_path[path], versions[by_path[path]])

        with self.locked():
            for path in by_path:
                self._make(path.parent)
            try:
                write_all({path: contents[name] for path, name in by_path.items()}, check)
            finally:
                for name in contents:
                    self._known.pop(name, None)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time, among threads and servers. The system frees a dead one's lock."""
        with self._turn, contextlib.ExitStack() as stack:
            if not self._depth:
                self.private()
                stack.enter_context(filelock.FileLock(self.path(f"{layout.PRIVATE}/lock")))
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1

    def private(self) -> Path:
        return self._make(self.path(layout.PRIVATE))

    def keep_original(self, name: str, content: bytes) -> str:
        """Returns the name of the copy. A file that has been kept already is not kept twice."""
        return self.add(f"{layout.ORIGINALS}/{plain_name(name)}", content)

    def add(self, name: str, content: bytes) -> str:
        """Write under this name, or else under a numbered one, so as to replace nothing."""
        with self.locked():
            for own in _numbered(name):
                if not os.path.lexists(self.root / own):
                    self.write(own, content, ABSENT)
                    return own
                if not (self.root / own).is_symlink() and self.read(own)[0] == content:
                    return own
        raise AssertionError

    def tables(self) -> list[str]:
        """The files here that look like tables. Excel's own files of locks start with ~$."""
        return sorted(
            path.name
            for path in self.root.iterdir()
            if path.suffix.lower() in _TABLE_SUFFIXES
            and not path.name.startswith((".", "~$"))
            and path.is_file()
            and real(path).is_relative_to(self.root)
        )

    def sweep(self) -> None:
        """Remove the drafts and the work in progress that killed processes have left."""
        left = [*self.root.glob(DRAFTS), *self.path(layout.PRIVATE).glob(f"{WORK}*")]
        for path in left:
            with contextlib.suppress(OSError):
                if time.time() - path.lstat().st_mtime < _ABANDONED_SECONDS:
                    continue
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()

    def _make(self, folder: Path) -> Path:
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write in {self.root}: {error.strerror}.") from error
        return folder


def plain_name(given: str) -> str:
    """A name that a browser sent, as one that every system takes, and that has no folder in it."""
    last = given.replace("\\", "/").rpartition("/")[2]
    name = PurePosixPath(_FORBIDDEN.sub("_", last).strip(". ") or "table")
    stem = name.stem[:_LONGEST_STEM]
    return (f"_{stem}" if _DEVICE.fullmatch(name.name) else stem) + name.suffix[:10]


def _numbered(name: str) -> Iterator[str]:
    yield name
    path = PurePosixPath(name)
    for count in itertools.count(2):
        yield str(path.with_stem(f"{path.stem}-{count}"))
