"""A study's formulas follow a column that is renamed."""

import pytest

from halfwidth.core.errors import InputError
from halfwidth.workflows.studies.choices import renamed

COLUMNS = ["conc (mM)", "explosive", "rate"]
SETTINGS = {
    "equation": ["rate = top * conc / (c + conc) * exp(-k * explosive)"],
    "rule": ["conc <= 2 * explosive", "explosive >= 1"],
    "define": {"cost": "3 * con + exp(explosive)"},
}


def test_rules_definitions_and_equations_get_the_new_name_and_constants_keep_theirs():
    assert renamed(SETTINGS, "conc (mM)", "dose (mM)", COLUMNS) == {
        "equation": ["rate = top * `dose (mM)` / (c + `dose (mM)`) * exp(-k * explosive)"],
        "rule": ["`dose (mM)` <= 2 * explosive", "explosive >= 1"],
        "define": {"cost": "3 * `dose (mM)` + exp(explosive)"},
    }
    assert renamed(SETTINGS, "explosive", "x", COLUMNS)["define"] == {"cost": "3 * con + exp(x)"}


def test_a_deleted_column_never_becomes_a_constant():
    with pytest.raises(InputError, match='equation uses "explosive"'):
        renamed(SETTINGS, "explosive", None, COLUMNS)
