"""A study as it stood at one moment. What follows from its files is worked out once, on request."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from halfwidth.core.errors import HalfwidthError, InputError
from halfwidth.options import config, study_file
from halfwidth.options.commands import COMMANDS
from halfwidth.options.flags import Command
from halfwidth.web.limits import RefusedError
from halfwidth.workflows import destination
from halfwidth.workflows.arguments import reading_of
from halfwidth.workflows.deciding import pins
from halfwidth.workflows.studies import layout, staleness
from halfwidth.workflows.studies.columns import SheetReading, read_sheet
from halfwidth.workflows.studies.folder import ABSENT, Folder
from halfwidth.workflows.studies.sheet import LAYOUT, Sheet
from halfwidth.workflows.studies.staleness import Reason
from halfwidth.workflows.studies.summary import Summary

_Value = TypeVar("_Value")
NOT_FOR_THE_APP = "data", "files", "model", "out", "plot", "scheduler", "json"
"""The app itself says what a workflow reads and writes, and runs it on this machine."""
_NOUNS = {"sheet": "The sheet was", "settings": "The settings were", "model": "The model was"}
_CHANGED = (
    "{} changed in another tab or program, so nothing was saved. Look at the study as it is now, "
    "and try again."
)


class Memo:
    """The latest value of each name. Threads that ask for the same one wait for the first."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[object, Any]] = {}
        self._locks: dict[str, threading.RLock] = {}

    def get(self, name: str, key: object, make: Callable[[], _Value]) -> _Value:
        with self._locks.setdefault(name, threading.RLock()):
            if name not in self._values or self._values[name][0] != key:
                self._values[name] = key, make()
            value: _Value = self._values[name][1]
            return value


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What `Study.now` gives.

    Attributes:
        text: That of the settings, or of an empty study's if there are none yet.
        data: The sheet's file, and then those of related tables.
        versions: Of the "sheet", the "settings" and the "model".
        problem: Why the settings cannot be read, if they cannot.
    """

    folder: Folder
    text: str
    data: list[str]
    versions: dict[str, str]
    problem: HalfwidthError | None
    memo: Memo = field(repr=False)

    @classmethod
    def of(cls, folder: Folder, memo: Memo) -> "Snapshot":
        versions = dict.fromkeys(("sheet", "settings", "model"), ABSENT)
        text, data, problem = study_file.EMPTY, list[str](), None
        try:
            content, versions["settings"] = folder.read(layout.SETTINGS)
            versions["model"] = folder.version(destination.MODEL)
            if content is not None:
                text = config.decoded(content, layout.SETTINGS)
            data = config.data_of(text, layout.SETTINGS)
            versions["sheet"] = folder.version(data[0]) if data else ABSENT
        except HalfwidthError as error:
            problem = error
        return cls(folder, text, data, versions, problem, memo)

    @property
    def has_sheet(self) -> bool:
        return self.versions["sheet"] != ABSENT

    @property
    def own_files(self) -> list[str]:
        """Those of the study's files that exist, and that a user may want to take away."""
        made = destination.MODEL, destination.HTML, destination.JSON, pins.FILE
        listed = (*self.data, layout.SETTINGS, *made)
        return [name for name in listed if os.path.isfile(self.folder.root / name)]

    def stated(self, command: str) -> dict[str, Any]:
        """The workflow's arguments that the settings give, with files as they are named there."""
        if self.problem is not None:
            raise self.problem
        # A file of roles from `describe` has no section yet that makes it a study's.
        text = self.text if self.data else study_file.with_data(self.text)
        found = config.parsed(text, command_named(command), layout.SETTINGS)
        return {name: value for name, value in found.items() if name not in NOT_FOR_THE_APP}

    def settings(self, command: str) -> dict[str, Any]:
        """The same in the file's own form, which JSON can hold."""
        return study_file.as_filed(self.stated(command))

    def operands(self, command: str) -> dict[str, Any]:
        """The files that the command works on, by their names in the folder."""
        own = command_named(command)
        takes_related = any(flag.name == "source" for flag in own.flags)
        data = (self.data if takes_related else self.data[:1]) if self.has_sheet else []
        files = {"model": destination.MODEL, "data": data, "files": data}
        return {o.name: files[o.name] for o in own.operands if files.get(o.name)}

    def arguments(self, command: str) -> dict[str, Any]:
        """What the command line would give the workflow, with each file's whole path."""
        own = command_named(command)
        defaults = {n: value for n, value in own.defaults.items() if n not in NOT_FOR_THE_APP}
        found = defaults | self.stated(command) | self.operands(command)
        files = [*(o.name for o in own.operands), *(f.name for f in own.flags if f.is_path)]
        return found | {n: self._placed(found[n]) for n in (*files, "descriptors") if n in found}

    @property
    def sheet(self) -> Sheet | None:
        stated = self.stated("fit")
        if not self.has_sheet:
            return None
        how = reading_of({**stated, "source": None})

        def read() -> Sheet:
            content, version = self.folder.read(self.data[0])
            self.require("sheet", version)
            return Sheet.read(self.folder.path(self.data[0]), content or b"", how)

        key = self.versions["sheet"], [stated.get(name) for name in (*LAYOUT, "decimal")]
        return self.memo.get("sheet", key, read)

    def require_sheet(self) -> Sheet:
        if (sheet := self.sheet) is None:
            raise RefusedError(409, "This study has no sheet yet.", "no_sheet")
        return sheet

    def require(self, file: str, version: str | None) -> None:
        """Refuse to go on from another version of the "sheet", the "settings" or the "model"."""
        if version != self.versions[file]:
            raise RefusedError(409, _CHANGED.format(_NOUNS[file]), "conflict")

    @property
    def reading(self) -> SheetReading:
        """How a fit would read the sheet."""
        sheet, arguments = self.require_sheet(), self.arguments("fit")

        def read() -> SheetReading:
            # Before, so that no time goes to a version that has been replaced while this waited.
            self.require("sheet", self.folder.version(self.data[0]))
            found = read_sheet(sheet, arguments)
            self.require("sheet", self.folder.version(self.data[0]))
            return found

        return self.memo.get("reading", self._fit_key(), read)

    @property
    def summary(self) -> Summary | None:
        def read() -> Summary | None:
            return Summary.of_model(self.folder.read(layout.SUMMARY)[0], self.versions["model"])

        return self.memo.get("summary", self._model_key(), read)

    @property
    def staleness(self) -> list[Reason]:
        """Why the model does not belong to the sheet and the settings as they are now."""

        def compare() -> list[Reason]:
            if (summary := self.summary) is None:
                return [staleness.UNKNOWN]
            self.require_sheet()
            given = summary, self.arguments("fit"), lambda: self.reading.roles
            found = staleness.from_settings(*given) + staleness.from_sheet(*given)
            self.require("sheet", self.folder.version(self.data[0]))
            return found

        try:
            return self.memo.get("staleness", (self._fit_key(), self._model_key()), compare)
        except HalfwidthError:
            return [staleness.UNREADABLE]

    def _fit_key(self) -> object:
        stated = self.stated("fit")
        others = [*self.data[1:], *stated.get("descriptors", {}).values()]
        return self.versions["sheet"], self.data, stated, list(map(self.folder.version, others))

    def _model_key(self) -> object:
        return self.versions["model"], self.folder.version(layout.SUMMARY)

    def _placed(self, files: Any) -> Any:
        if isinstance(files, dict):
            return {key: self._placed(own) for key, own in files.items()}
        if isinstance(files, list):
            return list(map(self._placed, files))
        return str(self.folder.path(files))


def command_named(name: str) -> Command:
    if name not in COMMANDS or name in ("serve", "app"):
        raise InputError(f'A study has no command "{name}".')
    return COMMANDS[name]
