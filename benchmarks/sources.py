"""Real rows beside those of another source. Arguments name the parts; the default is all.

`tables` has six measured pairs, as they are and with the other source's results shuffled. Score and
RMSE are geometric means of the ratio to those of the real rows' climatology. `simulator` has
made-up truths. `large` times 100,000 simulated rows, each fit in a process of its own.

The design half has these pairs with seeds from 10, `FURTHER_PAIRS`, and simulators from seed 100.
"""

import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

from _common import parts, peak_gigabytes, show, sized
from _resume import resumable
from _sources import BIASES, PAIRS, TRUTHS, simulated, small_table, together
from scipy import stats

import halfwidth as hw
from halfwidth.estimators.only_tested import only_tested

INPUTS = {"origin": hw.Source(real="real")}
QUICK_EFFORT = sized(False, True)


def compared(other, real, test):
    """The default model with the other source and without it."""
    warnings.simplefilter("ignore")
    start = time.process_time()
    model = hw.Surrogate(inputs=INPUTS, quick=QUICK_EFFORT, random_state=0)
    model.fit(*together(other, real))
    seconds = time.process_time() - start
    alone = hw.Surrogate(quick=QUICK_EFFORT, random_state=0).fit(*real)
    found, without, baseline = (
        hw.check(test[1], own.predict_dist(test[0]))
        for own in (model, alone, hw.Climatology().fit(*real))
    )
    return {
        "coverage": found.coverage,
        "score": found.interval_score / baseline.interval_score,
        "rmse": found.rmse / baseline.rmse,
        "coverage_alone": without.coverage,
        "score_alone": without.interval_score / baseline.interval_score,
        "rmse_alone": without.rmse / baseline.rmse,
        "over_alone": found.rmse / without.rmse,
        "verdict": model.sources_["verdict"].iloc[0],
        "seconds": seconds,
    }


def table_case(name, seed, shuffled):
    return {"pair": name, "shuffled": shuffled} | compared(
        *small_table(name, seed, shuffled=shuffled)
    )


def simulator_case(truth, bias, seed, reals):
    with only_tested():  # This leaves out the verdict, which takes most of the time.
        found = compared(*simulated(truth, bias, seed, reals=reals))
    return {"truth": truth, "bias": bias, "real_rows": reals} | found


def summary(cases, by):
    ratios = ("score", "rmse", "score_alone", "rmse_alone", "over_alone")
    return (
        cases.groupby(by, sort=False)
        .agg(
            **{name: (name, "mean") for name in ("coverage", "coverage_alone")},
            **{name: (name, stats.gmean) for name in ratios},
            helped=("verdict", lambda own: (own == "helped").sum()),
            did_not=("verdict", lambda own: (own == "did not help").sum()),
            cases=("verdict", "size"),
            seconds=("seconds", "mean"),
        )
        .reset_index()
    )


def tables():
    keys = product(PAIRS, range(3), (False, True))
    cases = resumable("sources-tables", {str(key): partial(table_case, *key) for key in keys})
    show("Small tables", summary(cases, ["shuffled"]))
    show("By pair", summary(cases, ["shuffled", "pair"]))


def simulator():
    keys = [(*key[:2], seed, key[2]) for seed, key in enumerate(product(TRUTHS, BIASES, (10, 15)))]
    cases = resumable(
        "sources-simulator", {str(key): partial(simulator_case, *key) for key in keys}
    )
    for by in ("case", "real_rows", "bias", "truth"):
        found = summary(cases.assign(case="all"), [by])
        show(f"A biased simulator, by {by}", found.drop(columns=["helped", "did_not"]))
    print(f"The worst error over that of the real rows alone: {cases['over_alone'].max():.2f}")


def large_fit(with_real_rows, quick):
    warnings.simplefilter("ignore")
    rows = sized(100_000, 150)
    other, real, test = simulated("saturation", "a missing trend", 0, others=rows, reals=15)
    start = time.process_time()
    if with_real_rows:
        model = hw.Surrogate(inputs=INPUTS, quick=quick, random_state=0).fit(*together(other, real))
    else:
        model = hw.Surrogate(quick=quick, random_state=0).fit(*other)
    seconds, result = time.process_time() - start, hw.check(test[1], model.predict_dist(test[0]))
    return {
        "rows": "simulated and real" if with_real_rows else "simulated, in a plain fit",
        "cpu_seconds": seconds,
        "gigabytes": peak_gigabytes(),
        "coverage": result.coverage,
        "rmse": result.rmse,
    }


def large(quick=QUICK_EFFORT):
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        found = list(pool.map(large_fit, (True, False), (quick, quick)))
    show("Many simulated rows, tested on real ones", found)


if __name__ == "__main__":
    known = {part.__name__: part for part in (tables, simulator, large)}
    for name in parts(*known):
        known[name]()
