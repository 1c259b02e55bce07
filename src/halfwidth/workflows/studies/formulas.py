"""Keeping a study's rules, definitions and equations in step with the names of its columns."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.formulas.tokens import tokens_of
from halfwidth.equations.spelling import column_named


def renamed_in_formulas(
    arguments: Mapping[str, Any], column: str, to: str | None, columns: Sequence[str]
) -> dict[str, Any]:
    """New whole values for the arguments whose formulas name the column. None deletes it.

    A rule that names no column says so. An equation would take the name for a constant.
    """

    def in_a_rule(typed: str) -> bool:
        return names.matches(typed, columns) == [column] and typed not in definitions

    def in_an_equation(typed: str) -> bool:
        return column == (typed if typed in columns else column_named(typed, columns))

    equations, definitions = arguments.get("equation", []), arguments.get("define", {})
    found: dict[str, Any] = {
        "equation": [_rewritten(text, in_an_equation, to or "", columns) for text in equations]
    }
    if to is None:
        if found["equation"] != equations:
            raise InputError(f'The equation uses "{column}". Change or remove the equation first.')
        return {}
    found["rule"] = [_rewritten(text, in_a_rule, to, columns) for text in arguments.get("rule", [])]
    found["define"] = {
        n: _rewritten(text, in_a_rule, to, columns) for n, text in definitions.items()
    }
    return {name: new for name, new in found.items() if new and new != arguments[name]}


def _rewritten(text: str, is_meant: Callable[[str], bool], to: str, columns: Sequence[str]) -> str:
    """From the end, so that the places of the earlier names hold. A name before ( is a function."""
    spelt = to if to.isidentifier() else f"`{to}`"
    for token, following in reversed(list(itertools.pairwise(tokens_of(text, columns)))):
        if token.is_name and not following.is_one_of("(") and is_meant(token.value):
            text = text[: token.start] + spelt + text[token.end :]
    return text
