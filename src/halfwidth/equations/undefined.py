"""The message for rows at which a formula has no value."""

import numpy as np

from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import RowError
from halfwidth.core.findings import counted, figure
from halfwidth.core.formulas.evaluation import Values, evaluate
from halfwidth.core.formulas.tree import Call, Expression, Name, Power, Product, names_in, walk
from halfwidth.data.inputs import Described
from halfwidth.equations.law import Law


def undefined_error(
    law: Law, theta: Array, table: Described, bad: Mask, *, is_fitted: bool
) -> RowError:
    """It names the first of the `bad` rows, its inputs, and the operation that fails there."""
    row = int(bad.argmax())
    one = table.take(np.array([row]))
    said = [
        f'"{name}" is {"empty" if column[0] != column[0] else kind.show(column[0])}'
        for name, (kind, column) in zip(one.inputs.names, one, strict=True)
        if name in law.formula.meanings.values()
    ]
    cause, part = _cause(law.expression, law.lookup(theta, law.read(one)))
    cure = "Keep to inputs at which it has a value."
    if not is_fitted:
        cure = "Change the formula, or leave those rows out."
        if any(name in law.places for name in names_in(part)):
            cure = f"No values were found for the constants that avoid this. {cure}"
    rows = f"{counted(int(bad.sum()), 'row')} of {len(bad):,}"
    return RowError(
        f"The equation is undefined at {rows}. The first is row {row}, where "
        f"{' and '.join(said)}: {cause}. {cure}",
        row,
    )


def _cause(expression: Expression, values: Values) -> tuple[str, Expression]:
    """What goes wrong, and in which part."""

    def at(part: Expression) -> float:
        return float(evaluate(part, values).ravel()[0])

    if any(np.isnan(at(name)) for name in names_in(expression)):
        return "a NaN leaves it without a value", expression
    # Reversed, the walk gives every part before the one that holds it.
    for part in reversed(list(walk(expression))):
        if isinstance(part, Name) or not isinstance(part, Expression) or np.isfinite(at(part)):
            continue
        match part:
            case Call("log" | "log10" | "sqrt" as function, (inner,)):
                return f"it takes the {function} of {figure(at(inner))}", part
            case Product(_, divisors) if zeros := [own for own in divisors if at(own) == 0]:
                return "it divides by zero", zeros[0]
            case Power(base, exponent) if at(base) <= 0:
                return f"it raises {figure(at(base))} to the power {figure(at(exponent))}", part
        break
    if np.isfinite(at(expression)):
        return "it has a value there, but no finite slope by its constants", expression
    return "a number in it grows too large", expression
