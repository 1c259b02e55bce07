"""Is a fast fit a worse fit? The log likelihood that we reach, less scikit-learn's.

Both get standardised rows, one length scale for each input, a fitted noise and their defaults.
"""

import warnings
from functools import partial

from _common import STANDARD_SETS, show, sized, subsample
from _resume import resumable
from _rivals import scikit_learns_gp

import halfwidth as hw

TABLES, SIZES = (*STANDARD_SETS, "gt_2011", "gt_2012"), (60, 120, 200, 300, 450)


def theirs(name, rows, kernel, seed):
    X, y = subsample(name, rows, seed)
    return {"theirs": scikit_learns_gp(kernel, X.shape[1]).fit(X, y).log_marginal_likelihood_value_}


def ours(name, rows, kernel, seed):
    model = hw.GaussianProcess(kernel).fit(*subsample(name, rows, seed))
    return {
        "table": name,
        "rows": str(rows),
        "kernel": kernel,
        "ours": model.log_marginal_likelihood_,
    }


def cases(seed):
    pairs = [(name, rows) for name in TABLES for rows in SIZES]
    return [(*pair, ("rbf", "matern52")[k % 2], seed) for k, pair in enumerate(pairs)]


def compared(chosen):
    found = resumable("optima", {str(case): partial(ours, *case) for case in chosen})
    peer = resumable(
        "optima", {str(case): partial(theirs, *case) for case in chosen}, is_ours=False
    )
    return found.join(peer).eval("gain = ours - theirs")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    every_18th = [
        ("gt_2012", slice(3, None, sized(18, 180)), kernel, 0) for kernel in ("rbf", "matern52")
    ]
    show("Every 18th row of the turbine", compared(every_18th))
    # The search was designed on the subsamples of seeds 1 and 2.
    found = compared(cases(0)[:: sized(1, 25)])
    print(f"\nWithin 0.5 or above: {(found['gain'] > -0.5).sum()} of {len(found)}")
    show("The lowest", found.nsmallest(4, "gain"))
    print(f"More than 0.5 above: {(found['gain'] > 0.5).sum()}")
