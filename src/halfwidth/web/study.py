"""Changing a study. Each change names the versions that it was made from, and is saved at once."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from halfwidth.core import names as spelling
from halfwidth.core.errors import HalfwidthError, InputError
from halfwidth.core.findings import Finding
from halfwidth.options import config, study_file
from halfwidth.options.shell import in_folder
from halfwidth.options.wording import command_line
from halfwidth.web import limits
from halfwidth.web.limits import RefusedError
from halfwidth.web.model_source import ModelSource, Served
from halfwidth.web.snapshot import NOT_FOR_THE_APP, Memo, Snapshot, command_named
from halfwidth.workflows import destination
from halfwidth.workflows.arguments import as_list
from halfwidth.workflows.studies import choices, knowledge, layout
from halfwidth.workflows.studies import edits as editing
from halfwidth.workflows.studies.edits import Edit
from halfwidth.workflows.studies.folder import ABSENT, Folder
from halfwidth.workflows.studies.intake import Intake, taken_in
from halfwidth.workflows.studies.sheet import LAYOUT, Sheet

Versions = Mapping[str, str]
_NAMING_COLUMNS = "fit", "suggest", "optimize"


class Study:
    """Methods that change it return the edits that would undo them, for `edit` to take."""

    def __init__(self, root: Path, report: Callable[[Finding], object] | None = None) -> None:
        self.folder, self._memo = Folder(root), Memo()
        self.model = StudyModel(self.folder, report or (lambda finding: None))
        self.folder.sweep()

    def now(self) -> Snapshot:
        return Snapshot.of(self.folder, self._memo)

    def command(self, name: str, /, **typed: Any) -> str:
        """What does the same in a terminal, with `typed` arguments beside the study's settings.

        No flag can take a setting back, so if one is to be unset, all are spelt out as flags.
        """
        now, command = self.now(), command_named(name)
        files = {key: _as_operand(own) for key, own in now.operands(name).items()}
        stated, typed = now.stated(name), files | typed
        if name == "fit":
            typed.setdefault("out", ".")
        both = (study_file.flag_of(command, key) for key in typed.keys() & stated.keys())
        if any(study_file.is_unset(flag, typed[flag.name]) for flag in both):
            line = command_line(command, stated | typed)
        else:
            line = command_line(command, typed)
            if now.versions["settings"] != ABSENT:
                line += f" {config.FLAG} {layout.SETTINGS}"
        return in_folder(str(self.folder.root), line)

    def change(self, command: str, settings: Mapping[str, Any], versions: Versions) -> list[Edit]:
        """Give some arguments of a command whole new values. None or an empty one unsets it."""
        return self.edit([{"op": "settings", "command": command, "settings": settings}], versions)

    def edit(self, edits: Sequence[Edit], versions: Versions) -> list[Edit]:
        """Edits of the sheet, and those whose "op" is "settings". They are saved all or none."""
        with self._changing() as now:
            of_sheet = [edit for edit in edits if edit["op"] != "settings"]
            text, sheet, undo = now.text, None, list[Edit]()
            if of_sheet:
                now.require("sheet", versions.get("sheet"))
                sheet, undo = editing.applied(now.require_sheet(), of_sheet)
                text, restoring = self._following(now, of_sheet)
                undo += restoring
            for edit in (edit for edit in edits if edit["op"] == "settings"):
                now.require("settings", versions.get("settings"))
                text, back = self._with_settings(now, text, edit["command"], edit["settings"])
                undo = [*back, *undo]
            self._save(now, sheet, text)
            return undo

    def append(
        self,
        names: Sequence[str],
        rows: Sequence[Sequence[str]],
        versions: Versions,
        fill: Mapping[str, str] | None = None,
    ) -> list[Edit]:
        """Add rows at the end. A new column has its text in `fill` for the earlier rows."""
        return self.append_sheet(Sheet.of(names, rows), versions, fill)

    def append_file(
        self, file: Path | bytes, versions: Versions, fill: Mapping[str, str] | None = None
    ) -> list[Edit]:
        """The same for a small table that a workflow wrote."""
        content = file if isinstance(file, bytes) else file.read_bytes()
        found = taken_in(layout.SHEET, content, {}, scratch=self.folder.private())
        return self.append_sheet(found.sheet, versions, fill)

    def append_sheet(
        self, more: Sheet, versions: Versions, fill: Mapping[str, str] | None = None
    ) -> list[Edit]:
        with self._changing() as now:
            now.require("sheet", versions.get("sheet"))
            if (sheet := now.sheet) is not None:
                return self.edit(editing.appending(sheet, more, fill), versions)
            self._save(now, more, now.text)
            return [{"op": "delete", "rows": list(range(len(more)))}]

    def replace_sheet(self, intake: Intake, versions: Versions) -> None:
        """The table becomes the sheet. Its file is kept, and so is any sheet that there was."""
        with self._changing() as now:
            now.require("sheet", versions.get("sheet"))
            _check_size(intake.sheet)
            text = self._for_another_sheet(now, intake.sheet, intake.settings)
            if now.has_sheet:
                self._keep(now.data[0])
            self.folder.keep_original(intake.name, intake.content)
            self._save(now, intake.sheet, text, is_new=True)

    def adopt(self, name: str, sheet: Sheet, versions: Versions) -> None:
        """A tidy file of the folder, which holds this `sheet`, becomes the study's where it is."""
        with self._changing() as now:
            now.require("sheet", versions.get("sheet"))
            _check_size(sheet)
            text = self._for_another_sheet(now, sheet, {})
            self._keep(name)
            self._save(now, None, self._with_sheet(now, text, name))

    def begin(self, sheet: bytes, settings: str) -> None:
        """Give a folder that is no study yet a tidy sheet and its settings."""
        with self._changing() as now:
            if now.versions["settings"] != ABSENT:
                raise InputError("This folder holds a study already. Open an empty one for that.")
            name = self.folder.add(layout.SHEET, sheet)
            self._save(now, None, study_file.with_data(settings, [name]))

    def relate(self, files: Sequence[str], versions: Versions) -> None:
        """These become the related tables."""
        with self._changing() as now:
            now.require("settings", versions.get("settings"))
            names, data = now.require_sheet().names, [now.data[0], *files]
            source = knowledge.source_with(now.stated("fit").get("source"), data, names)
            text = self._with_settings(now, now.text, "fit", {"source": source})[0]
            self._save(now, None, study_file.with_data(text, data))

    def add_table(self, name: str, content: bytes) -> str:
        """Keep a file, and return the name of a tidy copy, which the settings can then name."""
        return self.keep_table(taken_in(name, content, {}, scratch=self.folder.private()))

    def keep_table(self, intake: Intake) -> str:
        """The copy never has the sheet's own name, since a source may be known by its file's."""
        _check_size(intake.sheet)
        now, table, stem = self.now(), intake.sheet, PurePosixPath(intake.name).stem
        if (sheet := now.sheet) is not None:
            table = replace(table.written_like(sheet), separator=sheet.separator)
            if spelling.fold(stem) == spelling.fold(PurePosixPath(now.data[0]).stem):
                stem = f"other {stem}"
        self.folder.keep_original(intake.name, intake.content)
        return self.folder.add(f"{layout.TABLES}/{stem}.csv", table.as_csv())

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Snapshot]:
        with self.folder.locked():
            if (now := self.now()).problem is not None:
                raise now.problem
            yield now

    def _for_another_sheet(self, now: Snapshot, sheet: Sheet, reading: Mapping[str, Any]) -> str:
        """The settings without the old sheet's layout, and without the columns that are gone."""
        stated = now.stated("fit")
        changes = dict.fromkeys([*LAYOUT, *(["decimal", "dates"] if now.has_sheet else [])])
        changes |= {name: value for name, value in reading.items() if value is not None}
        changes["text"] = list(dict.fromkeys([*stated.get("text", ()), *reading.get("text", ())]))
        text = self._with_settings(now, now.text, "fit", changes)[0]
        lost = choices.missing_columns(stated, sheet.names) if now.has_sheet else []
        return self._rewritten(now, text, partial(choices.without_names, typed=lost))[0]

    def _with_sheet(self, now: Snapshot, text: str, name: str) -> str:
        """Beside related tables, the real rows may be known by the name of their file."""
        source = now.stated("fit").get("source", {})
        if now.data[1:] and list(source.values()) == [PurePosixPath(now.data[0]).stem]:
            renamed = dict.fromkeys(source, PurePosixPath(name).stem)
            text = self._with_settings(now, text, "fit", {"source": renamed})[0]
        return study_file.with_data(text, [name, *now.data[1:]])

    def _with_settings(
        self, now: Snapshot, text: str, name: str, settings: Mapping[str, Any]
    ) -> tuple[str, list[Edit]]:
        command = command_named(name)
        settings = {study_file.flag_of(command, key).name: own for key, own in settings.items()}
        if refused := [key for key in settings if key in NOT_FOR_THE_APP]:
            raise InputError(f'The app does not set "{refused[0]}".')
        before = replace(now, text=text).settings(name)
        new = study_file.changed(text, command, settings)
        replace(now, text=new).arguments(name)  # It refuses a file that is outside the folder.
        back = {key: before.get(key) for key in settings}
        return new, [{"op": "settings", "command": name, "settings": back}]

    def _rewritten(
        self, now: Snapshot, text: str, rewrite: Callable[[Mapping[str, Any]], Mapping[str, Any]]
    ) -> tuple[str, list[Edit]]:
        undo = list[Edit]()
        for name in _NAMING_COLUMNS:
            if changes := rewrite(replace(now, text=text).stated(name)):
                text, back = self._with_settings(now, text, name, changes)
                undo += back
        return text, undo

    def _following(self, now: Snapshot, edits: Sequence[Edit]) -> tuple[str, list[Edit]]:
        """The settings once columns are renamed or deleted, and what restores those deleted."""
        text, names, undo = now.text, list(now.require_sheet().names), list[Edit]()
        for edit in (edit for edit in edits if edit["op"] in ("rename", "delete_column")):
            old, new = edit["column"], edit.get("to")
            rename = partial(choices.renamed, column=old, to=new, columns=names)
            text, back = self._rewritten(now, text, rename)
            undo = undo if new else [*back, *undo]
            names = list(filter(None, (new if name == old else name for name in names)))
        return text, undo

    def _save(self, now: Snapshot, sheet: Sheet | None, text: str, *, is_new: bool = False) -> None:
        """A sheet that needs another layout gets another file, to which the settings then turn.

        So whichever file is written last, those on the disk always make sense together.
        """
        contents, versions = dict[str, bytes](), {layout.SETTINGS: now.versions["settings"]}
        if sheet is not None:
            _check_size(sheet)
            content = sheet.as_csv()
            if self._is_rewritable(now):
                if not is_new and not now.require_sheet().is_tidy:
                    self._keep(now.data[0])  # Its titles and notes are about to be lost.
                contents[now.data[0]], versions[now.data[0]] = content, now.versions["sheet"]
            else:
                if now.has_sheet and not is_new:
                    self._keep(now.data[0])
                    text = self._with_settings(now, text, "fit", dict.fromkeys(LAYOUT))[0]
                text = self._with_sheet(now, text, self.folder.add(layout.SHEET, content))
        if text != now.text:
            contents[layout.SETTINGS] = text.encode()
        if contents:
            self.folder.write_all(contents, versions)

    def _is_rewritable(self, now: Snapshot) -> bool:
        if not now.has_sheet or not now.data[0].lower().endswith(".csv"):
            return False
        return all(now.stated("fit").get(name) in (None, 1) for name in LAYOUT)

    def _keep(self, name: str) -> None:
        self.folder.keep_original(name, self.folder.read(name)[0] or b"")


class StudyModel:
    """The study's model, from the time that it has one."""

    def __init__(self, folder: Folder, report: Callable[[Finding], object]) -> None:
        self._folder, self._report, self._lock = folder, report, threading.Lock()
        self._source: ModelSource | None = None
        self._refusal: tuple[str, HalfwidthError] | None = None

    @property
    def problem(self) -> str | None:
        return None if self._source is None else self._source.problem

    def current(self) -> Served:
        with self._lock:
            if (version := self._folder.version(destination.MODEL)) == ABSENT:
                self._source = None
                raise RefusedError(409, "This study has no model yet.", "no_model")
            if self._source is None:
                self._source = self._opened(version)
            return self._source.current()

    def _opened(self, version: str) -> ModelSource:
        """A damaged file is not read again for every request."""
        if self._refusal is None or self._refusal[0] != version:
            try:
                return ModelSource(self._folder.path(destination.MODEL), self._report)
            except HalfwidthError as error:
                self._refusal = version, error
        raise RefusedError(409, str(self._refusal[1]), "no_model")


def _as_operand(files: str | list[str]) -> list[str]:
    """A name that starts with a hyphen would be taken for a flag."""
    return [f"./{name}" if name.startswith("-") else name for name in as_list(files)]


def _check_size(sheet: Sheet) -> None:
    advice = "Take a sample, or use the command line."
    limits.check(len(sheet), limits.UPLOAD_ROWS, "rows in a sheet", advice)
