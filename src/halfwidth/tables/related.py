"""Files from several sources as one table, though each was kept in its own way."""

from collections.abc import Sequence
from pathlib import PurePath

import pyarrow as pa

from halfwidth.core import names
from halfwidth.tables.sheet import FileColumn, Sheet


def give_the_same_columns(sheets: Sequence[Sheet], source: str, known: Sequence[str] = ()) -> None:
    """Give each sheet the columns of all.

    A simulator's table has no date and no operator, so such cells are left empty. A file with no
    column for the `source` is one source, which is called as the file is. If a model already
    has its `known` sources, a file of any other name is of the first, which is the real one.
    """
    header = list[str]()
    for sheet in sheets:
        header += [n for n in sheet.columns if not names.matches(n, header, by_start=False)]
    if not (of_sources := names.matches(source, header)):
        header, of_sources = [*header, source], [source]
    for sheet in sheets:
        for name in header:
            if names.matches(name, list(sheet.columns), by_start=False):
                continue
            cell = ""
            if [name] == of_sources:
                cell = PurePath(sheet.origin.name).stem
                if known:
                    cell = [*names.matches(cell, known, by_start=False), known[0]][0]
                message = f'Took the rows of {sheet.origin.name} as "{cell}" in "{name}".'
                sheet.origin.note("source_by_file", message)
            sheet.columns[name] = FileColumn(pa.repeat(cell, len(sheet.lines)), frozenset())
