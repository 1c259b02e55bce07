"""The message for rows at which a formula has no value."""

import numpy as np

from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted, figure
from halfwidth.core.formulas.evaluation import Values, evaluate
from halfwidth.core.formulas.tree import Call, Expression, Name, Power, Product, names_in, walk
from halfwidth.data.inputs import Described
from halfwidth.equations.law import Law


def undefined_error(law: Law, theta: Array, table: Described, bad: Mask, cure: str) -> InputError:
    """It names the first of the `bad` rows, its inputs, and the operation that fails there."""
    row = int(bad.argmax())
    one = table.take(np.array([row]))
    said = [
        f'"{name}" is {"empty" if column[0] != column[0] else kind.show(column[0])}'
        for name, (kind, column) in zip(one.inputs.names, one, strict=True)
        if name in law.formula.meanings.values()
    ]
    cause = _cause(law.expression, law.lookup(theta, law.read(one)))
    rows = f"{counted(int(bad.sum()), 'row')} of {len(bad):,}"
    return InputError(
        f"The equation is undefined at {rows}. The first is row {row}, where "
        f"{' and '.join(said)}: {cause}. " + cure
    )


def _cause(expression: Expression, values: Values) -> str:
    def at(part: Expression) -> float:
        return float(evaluate(part, values).ravel()[0])

    if any(np.isnan(at(name)) for name in names_in(expression)):
        return "a NaN leaves it without a value"
    # Reversed, the walk gives every part before the one that holds it.
    for part in reversed(list(walk(expression))):
        if isinstance(part, Name) or not isinstance(part, Expression) or np.isfinite(at(part)):
            continue
        match part:
            case Call("log" | "log10" | "sqrt" as function, (inner,)):
                return f"it takes the {function} of {figure(at(inner))}"
            case Product(_, divisors) if any(at(divisor) == 0 for divisor in divisors):
                return "it divides by zero"
            case Power(base, exponent) if at(base) <= 0:
                return f"it raises {figure(at(base))} to the power {figure(at(exponent))}"
        break
    if np.isfinite(at(expression)):
        return "it has a value there, but no finite slope by its constants"
    return "a number in it grows too large"
