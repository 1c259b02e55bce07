"""The time of a whole GP fit against scikit-learn's, with the likelihood that each reaches.

Both get standardised rows, one length scale for each input, a fitted noise and their defaults.
"""

import warnings

from _common import cpu_timed, parts, show, sized, subsample
from _rivals import scikit_learns_gp
from sklearn.exceptions import ConvergenceWarning

import halfwidth as hw

warnings.simplefilter("ignore", ConvergenceWarning)


def compare(name, rows, kernel):
    X, y = subsample(name, rows, seed=0)
    peer = scikit_learns_gp(kernel, X.shape[1])
    repeats = sized(5, 1) if rows <= 200 else 1
    ours, model = cpu_timed(lambda: hw.GaussianProcess(kernel).fit(X, y), repeats)
    theirs, peer = cpu_timed(lambda: peer.fit(X, y), repeats)
    gain = model.log_marginal_likelihood_ - peer.log_marginal_likelihood_value_
    return {
        "data": name,
        "kernel": kernel,
        "ours, s": ours,
        "theirs, s": theirs,
        "ratio": theirs / ours,
        "log likelihood gained": round(gain, 2),
    }


CASES = {
    200: ("concrete", "kin8nm", "power"),
    800: ("concrete", "kin8nm", "power"),
    3000: ("kin8nm",),
}
for rows in map(int, parts(*map(str, sized(CASES, [200])))):
    names = sized(CASES[rows], ["power"])
    show(f"{rows} rows", [compare(name, rows, k) for name in names for k in ("rbf", "matern52")])
