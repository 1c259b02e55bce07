"""The model that is served, which follows its file."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from halfwidth.core.errors import HalfwidthError
from halfwidth.core.findings import Finding
from halfwidth.storage.model_file import Bundle, unpack
from halfwidth.workflows.exploring.explorer import Explorer
from halfwidth.workflows.studies.folder import version_of

_STILL_THE_OLD = "The model's file has changed and cannot be opened. This is the earlier model."
# A judgement: soon enough for a person, and a damaged file is not read for every request.
_RETRY_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Served:
    """One reading of the file. `version` follows from its content, so a restart keeps it."""

    bundle: Bundle
    explorer: Explorer
    version: str

    @classmethod
    def read(cls, path: Path) -> "Served":
        """A file that is replaced meanwhile is read again, lest it get the other's version."""
        version = _version_at(path)
        bundle = unpack(path)
        if _version_at(path) != version:
            return cls.read(path)
        return cls(bundle, Explorer.of(bundle), version)


def _version_at(path: Path) -> str:
    """`unpack` is left to say why a file cannot be read."""
    try:
        return version_of(path.read_bytes())
    except OSError:
        return version_of(None)


class ModelSource:
    """A file that cannot be opened leaves the last good model in service, and sets `problem`."""

    def __init__(self, path: Path, report: Callable[[Finding], object]) -> None:
        self._path, self._report, self._lock = path, report, threading.Lock()
        self._stamp = self._current_stamp()
        self._served = Served.read(path)
        self.problem: str | None = None
        self._next_try = 0.0

    def current(self) -> Served:
        with self._lock:
            stamp = self._current_stamp()
            is_due = self.problem is not None and time.monotonic() >= self._next_try
            if stamp != self._stamp or is_due:
                self._reopen(is_new=stamp != self._stamp)
                self._stamp = stamp
            return self._served

    def _reopen(self, *, is_new: bool) -> None:
        """A failure may pass, as when a virus scanner holds the file, so it is tried again."""
        try:
            earlier, self._served, self.problem = self._served, Served.read(self._path), None
            if self._served.version != earlier.version:
                self._report(Finding("new_model", f"Picked up the new {self._path}.", "note"))
        except HalfwidthError as error:
            self.problem, self._next_try = _STILL_THE_OLD, time.monotonic() + _RETRY_SECONDS
            if is_new:
                self._report(
                    Finding("unreadable_model", f"{error} The earlier model is still served.")
                )

    def _current_stamp(self) -> tuple[int, ...] | None:
        try:
            found = self._path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
