import numpy as np
import pytest

from halfwidth.core.formulas.derivatives import differentiate, is_linear_in
from halfwidth.core.formulas.evaluation import evaluate
from halfwidth.core.formulas.functions import FUNCTIONS
from halfwidth.core.formulas.parser import parse_expression
from halfwidth.core.formulas.tree import Name

A, B, X = Name("a"), Name("b"), Name("x")
CALLS = [
    f"{name}(a * x, b)" if function.takes_several else f"{name}(a * x + b)"
    for name, function in FUNCTIONS.items()
]


@pytest.mark.parametrize(
    "text", [*CALLS, "a * x / (b + x) / a^2", "-(a * x)^b - b + 2^a", "a * count(x > 1) * b"]
)
def test_slopes_agree_with_central_differences(text):
    tree, at = parse_expression(text, "f"), {A: 0.7, B: 1.3, X: np.array([0.2, 1.1, 3.0])}
    value, slopes = differentiate(tree, at.get, list(at))
    np.testing.assert_allclose(value, evaluate(tree, at.get))
    for name in at:
        up, down = (evaluate(tree, (at | {name: at[name] + h}).get) for h in (1e-6, -1e-6))
        np.testing.assert_allclose(slopes.get(name, 0) + 0 * value, (up - down) / 2e-6, atol=1e-7)


@pytest.mark.parametrize("text", ["a * x^b", "sqrt(a * b * x)", "a * exp(-b / x)", "1/(1+(a/x)^b)"])
def test_at_zero_no_constant_changes_a_law_that_starts_there(text):
    at = {A: 2.0, B: 0.5, X: np.zeros(1)}
    value, slopes = differentiate(parse_expression(text, "f"), at.get, [A, B])
    assert [value.item(), slopes[A].item(), slopes[B].item()] == [0, 0, 0]


@pytest.mark.parametrize(
    ("text", "is_linear"),
    [
        ("a + b * exp(x)", True),
        ("(a - 2 * b * x) / (1 + x) + 3", True),
        ("a * b * x", False),
        ("a * x / (b + x)", False),
        ("a + x^b", False),
        ("a + b * count(x > a)", False),
    ],
)
def test_linearity_is_in_all_the_names_at_once(text, is_linear):
    assert is_linear_in(parse_expression(text, "f"), [A, B]) == is_linear
