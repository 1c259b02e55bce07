"""Which names of an equation are columns, and which are constants."""

import pytest

from halfwidth.core.errors import InputError
from halfwidth.core.formulas.parser import parse_expression
from halfwidth.equations.formula import Formula

COLUMNS = ["conc", "Temperature (°C)", "fly ash", "T", "state"]


def read(text, constants=(), columns=COLUMNS):
    return Formula.read(text, columns, "rate", constants)


@pytest.mark.parametrize(
    ("text", "columns", "constants"),
    [
        ("top * conc / (half + conc)", ["conc"], ["top", "half"]),
        ("rate = a * temperature + b * fly_ash", ["Temperature (°C)", "fly ash"], ["a", "b"]),
        ("log(y) = a + fly ash * `Temperature (°C)`", ["fly ash", "Temperature (°C)"], ["a"]),
        ("top[state] * conc^c", ["conc", "state"], ["top", "c"]),
        ("t * (T - T0) + conc / conc50 + pi", ["T", "conc"], ["t", "T0", "conc50"]),
        ("exp(-(conc - x0)^2)", ["conc"], ["x0"]),
        ("a + b * x1", ["Temperature (°C)"], ["a", "b"]),
    ],
)
def test_a_name_is_a_column_or_else_a_constant(text, columns, constants):
    formula = read(text)
    assert (formula.columns, formula.constants) == (columns, constants)
    assert {*formula.left_out} == {*COLUMNS} - {*columns}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("top * cnoc / (half + cnoc)", "Did you mean conc"),
        ("top * conc / (half + con)", "Did you mean conc"),
        ("top * concentration", "Did you mean conc"),
        ("a * conc + b * temp", r"Did you mean `Temperature \(°C\)`"),
        ("a * conc + b * tempratur", "Did you mean `Temp"),
        ("a * conc * t", "Did you mean T"),
        ("top * S / (half + S)", "uses no column"),
        ("top conc", "needs its"),
        ("a * e^(-k * conc)", r"Write exp\(x\)"),
        ("rate * conc", "on its right side"),
        ("speed = a * conc", 'the result is "rate"'),
        ("conc = a * T", "an input"),
        ("sqrt(rate) = a * conc", "left side"),
        ("a[state] * conc + a", "the same way throughout"),
        ("a[stat_e1] * conc", "no column"),
        ("a * exp[-k * conc]", "round ones"),
        ("a * conc > 2", "not understood at character 10"),
        ("a * x9", "counted from x0"),
        ("open('file')", "no function"),
        (None, "must be text"),
    ],
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(InputError, match=said):
        read(text)


def test_a_start_declares_a_constant_that_resembles_a_column():
    assert read("cone * conc", ["cone"]).constants == ["cone"]
    with pytest.raises(InputError, match="is a column"):
        read("a * conc", ["conc"])


def test_pi_is_not_the_start_of_a_column():
    assert read("a * pitch + pi", columns=["pitch"]).constants == ["a"]


def test_the_left_side_says_whose_equation_it_is():
    targets = ["yield", "purity (%)"]
    assert Formula.target_of("log10(purity) = a * x", targets) == "purity (%)"
    assert Formula.target_of("a * x", targets) is None


def test_a_goal_takes_no_bare_column_in_brackets():
    with pytest.raises(InputError, match="write a setting"):
        parse_expression("strength[age]", "The goal")
