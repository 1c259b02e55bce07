"""Random spaces, and a check in exact fractions that printed recipes obey them."""

from fractions import Fraction


def random_space(rng):
    """Ranges of every size, with steps, lists and rules that one hidden point obeys."""
    vary, step, point, rules = {}, {}, {}, []
    unit = Fraction(10) ** int(rng.integers(-3, 4))
    for name in "abcde"[: rng.integers(2, 6)]:
        size = unit * Fraction(str(rng.choice([0.1, 0.25, 1, 5])))
        low, count = size * int(rng.integers(1, 9)), int(rng.integers(3, 30))
        point[name], kind = low + size * int(rng.integers(count + 1)), rng.random()
        vary[name] = (float(low), float(low + count * size))
        if kind < 0.35:
            step[name] = float(size)
        elif kind < 0.5:
            vary[name] = [float(point[name]), *vary[name]]
    for sign in rng.choice(["<=", ">=", "=", "ratio"], rng.integers(1, 4)):
        used = rng.choice(list(point), rng.integers(2, len(point) + 1), replace=False)
        weights = {name: Fraction(str(rng.choice([1, 1, -1, 2, 0.5, 0.3]))) for name in used}
        if sign == "ratio":
            limit = Fraction(f"{float(point[used[0]] / point[used[1]]) * 1.02:.3g}")
            text = f"{used[0]} / {used[1]} <= {float(limit)}"
            rules.append((text, {used[0]: 1, used[1]: -limit}, "<=", 0))
        else:
            limit = sum(weights[name] * point[name] for name in used)
            terms = " + ".join(f"{float(weight)}*{name}" for name, weight in weights.items())
            rules.append((f"{terms} {sign} {float(limit)}", weights, sign, limit))
    return vary, step, rules


def assert_obeys(found, vary, step, rules):
    for line in found[list(vary)].to_csv(index=False).splitlines()[1:]:
        recipe = dict(zip(vary, map(Fraction, line.split(",")), strict=True))
        for name, allowed in vary.items():
            values = [Fraction(repr(value)) for value in allowed]
            assert min(values) <= recipe[name] <= max(values)
            assert isinstance(allowed, tuple) or recipe[name] in values
            assert name not in step or recipe[name] % Fraction(repr(step[name])) == 0
        for text, weights, sign, limit in rules:
            terms = [weight * recipe[name] for name, weight in weights.items()]
            excess, slack = sum(terms) - limit, 1e-12 * sum(map(abs, terms))
            assert sign == ">=" or excess <= slack, text
            assert sign == "<=" or excess >= -slack, text
