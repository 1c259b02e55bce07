"""Equations: NIST's certified problems, and simulated tables with a right law and with a wrong one.

Give the names of parts to run only those. The part "design" has the laws and the seeds on which the
priors were chosen.
"""

import re
import time
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from _common import data_path, exact_coverage, few, parts, show, sized

import halfwidth as hw
from halfwidth.core.errors import FitError


class Law(NamedTuple):
    """The `right` formula at these constants is the truth. Each input spans `low` to `high`."""

    right: str
    truth: object
    constants: list
    wrong: str
    low: tuple
    high: tuple


DESIGN = {
    "second order": Law(
        "a / (1 + k*x)", lambda x: 5 / (1 + 0.8 * x), [5, 0.8], "a * exp(-k*x)", (0,), (5,)
    ),
    "saturation": Law(
        "a*x / (b + x)", lambda x: 10 * x / (3 + x), [10, 3], "a + b*x", (0.5,), (6,)
    ),
    "growth": Law(
        "a * exp(k*x)", lambda x: 2 * np.exp(0.6 * x), [2, 0.6], "a + b*x + c*x^2", (0,), (4,)
    ),
    "inhibition": Law(
        "a*x / (b + x + x^2/c)",
        lambda x: 10 * x / (1 + x + x**2 / 12),
        [10, 1, 12],
        "a*x / (b + x)",
        (0.1,),
        (8,),
    ),
    "power": Law("a * x^b", lambda x: 3 * x**0.6, [3, 0.6], "a * (1 - exp(-k*x))", (0.2,), (5,)),
    "drag": Law("a * x^b", lambda x: 0.4 * x**1.8, [0.4, 1.8], "a + b*x", (4,), (10,)),
    "diode": Law(
        "a * (exp(k*x) - 1)", lambda x: 2 * np.expm1(0.5 * x), [2, 0.5], "a * x^b", (0.2,), (4,)
    ),
    "product": Law(
        "a * x * z^b", lambda x, z: 2 * x * z**0.5, [2, 0.5], "a + b*x + c*z", (1, 1), (3, 4)
    ),
}
TEST = {
    "Michaelis-Menten": Law(
        "a*x / (b + x)",
        lambda x: 200 * x / (0.2 + x),
        [200, 0.2],
        "a * (1 - exp(-k*x))",
        (0.02,),
        (1.1,),
    ),
    "cooling": Law(
        "a + b * exp(-k*x)",
        lambda x: 20 + 60 * np.exp(-0.05 * x),
        [20, 60, 0.05],
        "a * exp(-k*x)",
        (0,),
        (50,),
    ),
    "logistic": Law(
        "a / (1 + exp(-k*(x - m)))",
        lambda x: 70 / (1 + np.exp(-0.6 * (x - 6))),
        [70, 0.6, 6],
        "a * x^b",
        (1,),
        (10,),
    ),
    "Arrhenius": Law(
        "a * exp(-b * (1/x - 1/330))",
        lambda x: 4 * np.exp(-4000 * (1 / x - 1 / 330)),
        [4, 4000],
        "a + b*x",
        (300,),
        (350,),
    ),
    "intermediate": Law(
        "a * x * exp(-k*x)", lambda x: 8 * x * np.exp(-0.4 * x), [8, 0.4], "a*x + b*x^2", (0,), (4,)
    ),
    "Hall-Petch": Law(
        "a + b / sqrt(x)", lambda x: 70 + 600 / np.sqrt(x), [70, 600], "a + b * log(x)", (5,), (60,)
    ),
    "rate law": Law(
        "k * x^a * z^b",
        lambda x, z: 3 * x**1.5 * z**0.7,
        [3, 1.5, 0.7],
        "k * x * z",
        (0.5, 0.5),
        (2, 2),
    ),
    "activation": Law(
        "k * x * exp(b*z)",
        lambda x, z: 3 * x * np.exp(0.02 * z),
        [3, 0.02],
        "k * x",
        (1, 20),
        (4, 50),
    ),
}
ROWS, NOISES, EXTENSION = (10, 15, 25, 50), (0.01, 0.03, 0.08), 0.4


def nist_problem(path):
    """The formula, the table, and for each constant its two starts, its value and its error."""
    lines = path.read_text(encoding="utf-8").splitlines()
    head = "\n".join(lines[:60])
    formula = re.search(r"\n\s*((?:y|log\[y\])\s+=.*?)\+\s+e\s", head, re.DOTALL)[1]
    formula = " ".join(formula.replace("[", "(").replace("]", ")").split())
    found = re.findall(r"(b\d+) =" + r"\s+(\S+)" * 4, head)
    constants = (
        pd.DataFrame(found).set_index(0).astype(float).set_axis([1, 2, "value", "std"], axis=1)
    )
    table = pd.DataFrame(np.loadtxt(lines[60:]), columns=lines[59].split()[1:])
    return formula, table, constants


def digits(found, certified):
    """The log relative error of the worst of them."""
    return -np.log10(np.abs(found / certified - 1).max() + 1e-16)


def nist():
    rows = []
    for path in few(sorted(data_path("nist/nonlinear").glob("*.dat"))):
        formula, table, constants = nist_problem(path)
        X, y, row = table.drop(columns="y"), table["y"], {"problem": path.stem}
        for k in (1, 2):
            model = hw.Equation(formula, start=constants[k].to_dict(), discrepancy=False).fit(X, y)
            found = model.parameters_.loc[constants.index]
            row[f"constants {k}"] = digits(found["estimate"], constants["value"])
            row[f"errors {k}"] = digits(found["std"], constants["std"])
        # Without a start, two peaks may swap their names, so the noise is compared.
        try:
            noise = hw.Equation(formula, discrepancy=False).fit(X, y).noise_
        except FitError:
            noise = np.nan
        rows.append(row | {"found with no start": bool(noise < 1.01 * model.noise_)})
    show("Digits that agree with NIST's, from each start", rows)


def simulated(law, seed):
    """A table, its noise, and new rows with their truth: inside the range, and over it extended."""
    rng, names = np.random.default_rng(seed), ["x", "z"][: len(law.low)]
    low, span = np.array(law.low), np.subtract(law.high, law.low)

    def at(shares):
        inputs = low + shares * span
        return pd.DataFrame(inputs, columns=names), law.truth(*inputs.T)

    count = rng.choice(ROWS)
    # A Latin hypercube, so that the rows span the range.
    strata = np.column_stack([rng.permutation(count) for _ in names])
    X, truth = at((strata + rng.random(strata.shape)) / count)
    noise = rng.choice(NOISES) * np.ptp(truth)
    shares = rng.random((200, len(names)))
    y = truth + noise * rng.standard_normal(count)
    return (
        X,
        y,
        noise,
        at(shares),
        at(shares * (1 + EXTENSION)),
        (shares * (1 + EXTENSION) > 1).any(axis=1),
    )


def trial(law, formula, seed):
    X, y, noise, inside, extended, beyond = simulated(law, seed)
    started = time.process_time()
    try:
        model = hw.Equation(formula).fit(X, y)
    except FitError:
        return {"refused": 1}
    found = {"refused": 0, "seconds": time.process_time() - started}
    bare = hw.Equation(formula, discrepancy=False).fit(X, y)
    within, over = (model.predict_interval(rows) for rows, _ in (inside, extended))
    bare_within, bare_over = (bare.predict_interval(rows) for rows, _ in (inside, extended))
    chances, codes = exact_coverage(over, extended[1], noise), [own.code for own in model.findings_]
    found |= {
        "inside": exact_coverage(within, inside[1], noise).mean(),
        "extended": chances.mean(),
        "beyond only": chances[beyond].mean(),
        "bare extended": exact_coverage(bare_over, extended[1], noise).mean(),
        "width ratio": np.diff(within).mean() / np.diff(bare_within).mean(),
        "ratio extended": np.diff(over).mean() / np.diff(bare_over).mean(),
        "misfit": "equation_misfit" in codes,
        "helps": "equation_helps" in codes,
        "outlier": "equation_outlier" in codes,
    }
    if formula == law.right:
        table = model.parameters_
        found["constants"] = (
            table["lower"].le(law.constants) & table["upper"].ge(law.constants)
        ).mean()
    return found


def compare(title, laws, which, tables, first_seed):
    seeds = iter(range(first_seed, first_seed + tables))
    found = pd.DataFrame(
        {"law": name} | trial(law, getattr(law, which), next(seeds))
        for name, law in few(laws.items())
        for _ in range(sized(tables // len(laws), 1))
    ).astype(dict.fromkeys(["misfit", "helps", "outlier"], float))
    means = pd.concat([found, found.assign(law="all")]).groupby("law", sort=False).mean()
    show(
        f"{title}: coverage of 90% intervals, and shares of {len(found)} tables",
        means.reset_index(),
    )


def rival_case(law, seed):
    """Errors against the truth and widths, as log shares of the default model's."""
    X, y, _, inside, extended, _ = simulated(law, seed)
    default, found = hw.Surrogate(random_state=0).fit(X, y), {}
    for which in ("right", "wrong"):
        model = hw.Equation(getattr(law, which)).fit(X, y)
        for where, (rows, truth) in (("inside", inside), ("extended", extended)):
            errors = [np.linalg.norm(own.predict(rows) - truth) for own in (model, default)]
            found[f"{which}, {where}"] = np.log(errors[0] / errors[1])
        widths = [np.diff(own.predict_interval(inside[0])).mean() for own in (model, default)]
        found[f"{which}, width inside"] = np.log(widths[0] / widths[1])
    return found


def rival():
    found = pd.DataFrame(
        {"law": name} | rival_case(law, 2000 + 10 * k + table)
        for k, (name, law) in enumerate(few(TEST.items()))
        for table in few(range(6))
    )
    means = pd.concat([found, found.assign(law="all")]).groupby("law", sort=False).mean()
    show("RMSE and width over those of Surrogate: geometric means", np.exp(means).reset_index())


def effects_case(law, formula, seed):
    """Whether each input's interval holds its true share of the variance, with interactions."""
    X, y, _, (rows, _), *_ = simulated(law, seed)
    x, z = rows.to_numpy().T
    grid = law.truth(x[:, None], z)
    truth = np.array([grid.var(axis=0).mean(), grid.var(axis=1).mean()]) / grid.var()
    found = hw.sensitivity(hw.Equation(formula).fit(X, y), rows, random_state=seed)
    table = found.importance.loc[["x", "z"]]
    return (table["total_lower"].le(truth) & table["total_upper"].ge(truth)).mean()


def effects():
    laws = [law for law in (DESIGN | TEST).values() if len(law.low) > 1]
    cases = [(law, 3000 + 20 * k + table) for k, law in enumerate(laws) for table in range(15)]
    found = {
        which: np.mean([effects_case(law, getattr(law, which), seed) for law, seed in few(cases)])
        for which in few(["right", "wrong"])
    }
    show("Coverage of the 90% intervals for the inputs' shares", [found])


def design():
    compare("Design laws, right", DESIGN, "right", 120, 10_000)
    compare("Design laws, wrong", DESIGN, "wrong", 120, 20_000)


def right():
    compare("The right equation", TEST, "right", 400, 0)


def wrong():
    compare("A wrong equation", TEST, "wrong", 400, 1000)


if __name__ == "__main__":
    warnings.simplefilter("ignore", hw.HalfwidthWarning)
    for part in parts("nist", "right", "wrong", "rival", "effects", "design"):
        globals()[part]()
