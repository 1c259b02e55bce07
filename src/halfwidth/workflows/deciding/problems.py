"""What is wrong or still missing in a form, row by row, before any search is made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from halfwidth.core import names, vectors
from halfwidth.core.errors import InputError
from halfwidth.core.messages import message_of
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.category import Category
from halfwidth.data.kinds.number import Number
from halfwidth.design.dosing import Dosing
from halfwidth.design.goal import CHANCE, Goal
from halfwidth.design.quantities import Vocabulary
from halfwidth.design.rules import Rule
from halfwidth.workflows.deciding.columns import KnownColumns
from halfwidth.workflows.deciding.question import Aim, Input, Mixture, Quantity, Question


@dataclass(frozen=True)
class Problem:
    """It is in the row at `index` of a `part` of the question, such as "rules".

    If it `is_unfinished`, nothing is wrong but that a field is still empty.
    """

    part: str
    index: int
    message: str
    is_unfinished: bool = False


class _UnfinishedError(InputError):
    """A row lacks a value."""


def problems(question: Question, known: KnownColumns) -> list[Problem]:
    """At most one for each row. Whether the rules can all be met is left to the search."""
    form, found = _Form(question, known), []
    checks: dict[str, Callable[[Any, Sequence[Any]], None]] = {
        "inputs": form.check_input,
        "mixtures": form.check_mixture,
        "rules": form.check_rule,
        "results": form.check_result,
        "quantities": form.check_quantity,
        "aims": form.check_aim,
    }
    for part, check in checks.items():
        rows = getattr(question, part)
        for index, row in enumerate(rows):
            try:
                check(row, rows[:index])
            except InputError as error:
                is_unfinished = isinstance(error, _UnfinishedError)
                found.append(Problem(part, index, message_of(error), is_unfinished))
    costs = list(question.costs.values())
    if not 0 < question.confidence < 1:
        found.append(Problem("confidence", 0, "The least chance must lie between 0 and 100%."))
    if any(own is not None and own <= 0 for own in costs):
        found.append(Problem("costs", 0, "A cost must be more than zero."))
    return found


class _Form:
    """Each check takes a row and the rows above it, and raises an `InputError`."""

    def __init__(self, question: Question, known: KnownColumns) -> None:
        self._question, self._known = question, known
        self._in_data = {own.name: own for own in known.inputs}
        self._kinds = {own.name: self._kind_of(own) for own in question.inputs if own.name}
        self._results = [name for name in question.results if name]
        self._columns = [*self._kinds, *known.others]
        taken = [*self._results, *self._kinds]
        # One definition with a column's name would keep all the others from being read.
        self._definitions = {
            own.name: own.formula
            for own in question.quantities
            if own.name and not names.matches(own.name, taken, by_start=False)
        }
        self._words = partial(Vocabulary, self._results, self._columns, self._kinds, untried=True)

    def _kind_of(self, row: Input) -> Kind:
        values = {"choices": row.choices, "fixed": [row.value] if row.value else []}
        typed = list(values.get(row.way, ()))
        if (known := self._in_data.get(row.name)) is not None:
            is_text, levels = known.kind in ("text", "molecule"), [*known.categories, *typed]
        else:
            is_text, levels = not all(map(vectors.is_number, typed)), typed
        return Category(levels=list(dict.fromkeys(levels))) if is_text else Number()

    def check_input(self, row: Input, above: Sequence[Input]) -> None:
        if not row.name:
            if row.arguments():
                raise _UnfinishedError("Give this input a name.")
            return
        _require_new(row.name, [own.name for own in above])
        known = self._in_data.get(row.name)
        is_listed = row.name in self._known.others
        if self._known.has_data and known is None and not is_listed:
            raise InputError(f'"{row.name}" is no input in the data. Remove this row.')
        is_open = known is None and not is_listed
        if row.way == "range":
            _check_range(row, needs_ends=is_open)
        elif row.way == "choices" and is_open and len(row.choices) < 2:
            raise _UnfinishedError("List at least two values.")
        elif row.way == "fixed" and not row.value.strip():
            raise _UnfinishedError("Give the value at which it stays.")
        if row.error.strip():
            if not self._kinds[row.name].is_numeric:
                raise InputError("A category has no error in setting it.")
            Dosing.read({row.name: row.arguments()["x_std"]}, [row.name])

    def check_mixture(self, row: Mixture, above: Sequence[Mixture]) -> None:
        if not row.parts:
            return
        if len(row.parts) < 2:
            raise _UnfinishedError("Choose at least two parts.")
        if row.total is None:
            raise _UnfinishedError("Give the total that they add up to.")
        self.check_rule(row.rule, ())

    def check_rule(self, text: str, above: Sequence[str]) -> None:
        if not text.strip():
            return
        rule = Rule.parse(text.strip(), self._columns)
        is_dated = any(own.kind == "date" for own in self._known.inputs)
        # Here the kinds of the candidates' own columns are not known, nor how dates are typed.
        if not (self._known.others or is_dated):
            rule.coded(self._columns, self._kinds.__getitem__, untried=self._known.has_data)

    def check_result(self, name: str, above: Sequence[str]) -> None:
        if name and not self._known.has_data:
            _require_new(name, [*self._kinds, *above])

    def check_quantity(self, row: Quantity, above: Sequence[Quantity]) -> None:
        if not row.name and not row.formula.strip():
            return
        if not row.name or not row.formula.strip():
            raise _UnfinishedError("Give it both a name and a formula.")
        _require_new(row.name, [*self._kinds, *self._results, *(own.name for own in above)])
        Goal(define={row.name: row.formula})
        self._words(self._definitions).defined(row.name)

    def check_aim(self, row: Aim, above: Sequence[Aim]) -> None:
        if row.asks_nothing:
            return
        if not row.what:
            raise _UnfinishedError("Choose what this is about.")
        if not all(value.strip() for value in row.at.values()):
            raise _UnfinishedError("Give each condition a value.")
        if any(own.label == row.label and not own.asks_nothing for own in above):
            raise InputError(f'A row above is about "{row.label}" too. Say it all in one.')
        if row.direction == "match" and row.value is None:
            raise _UnfinishedError("Give the value to come near.")
        if row.low is not None and row.high is not None and not row.low < row.high:
            raise InputError("The lower limit must be below the upper one.")
        if row.what != CHANCE:
            self._words(self._definitions).meaning(row.label, "The goal")
        elif row.direction != "maximize" or row.spec is not None:
            raise InputError("The chance of meeting the specs can only be made as high as can be.")
        elif all(own.spec is None for own in self._question.aims):
            raise _UnfinishedError("Give some result a limit, so that there is a spec to meet.")


def _require_new(name: str, taken: Sequence[str]) -> None:
    if names.matches(name, taken, by_start=False):
        raise InputError(f'The name "{name}" is taken. Choose another.')


def _check_range(row: Input, *, needs_ends: bool) -> None:
    if needs_ends and None in (row.low, row.high):
        raise _UnfinishedError("Give both ends of its range.")
    if row.low is not None and row.high is not None and row.low > row.high:
        raise InputError("The range must run from the lower end to the higher.")
    if row.step is not None and row.step <= 0:
        raise InputError("A step must be more than zero.")
    if row.scale == "log" and row.low is not None and row.low <= 0:
        raise InputError("A log scale cannot reach zero. Give the least amount that could matter.")
