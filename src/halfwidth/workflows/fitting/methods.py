"""The methods that `fit` knows by name. Nothing heavy is imported until one is built."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import halfwidth as hw
from halfwidth.core.messages import argument

_EXCHANGEABLE = (
    "It assumes that new groups are drawn like the calibration groups; extrapolation and drift "
    "void that, and it says nothing about any one region."
)
_ONE_NETWORK = "The error bars are sized on a fifth of the groups, and say little beyond the data."


@dataclass(frozen=True)
class Method:
    """`compared_up_to` is the most rows on which `fit` compares this method by default.

    `compared_inputs` is the most inputs. These limits are judgements of how long a user will
    wait for a method that they did not ask for.
    """

    build: Callable[[], Any]
    assumes: str
    compared_up_to: float = 0
    compared_inputs: float = math.inf


def _trees() -> Any:
    from halfwidth.trees.boosting import BoostedTrees

    return BoostedTrees()


METHODS = {
    "surrogate": Method(
        lambda: hw.Surrogate(),
        "A Gaussian process, joined by trees where they win by more than chance, and by networks "
        "on large tables. On few rows its error bars are mostly the process's own, averaged over "
        "its settings; on many they are sized on held-out groups. Outside the data they grow as "
        "its errors did when it was refitted without the edges of its own rows. That is evidence, "
        "and no guarantee: no rehearsal foresees a change of regime.",
    ),
    "surrogate-quick": Method(
        lambda: hw.Surrogate(quick=True),
        "As surrogate, with fewer and smaller members and rehearsals.",
    ),
    "climatology": Method(
        lambda: hw.Climatology(),
        "Ignores the inputs and gives the quantiles of past measurements. It assumes that new "
        "measurements are drawn like the old. It is the baseline to beat.",
        compared_up_to=math.inf,
    ),
    "gp": Method(
        lambda: hw.GaussianProcess(),
        "A Gaussian process. It assumes a smooth function, independent normal noise of one size, "
        "and enough rows to settle its length scales. Nothing calibrates it.",
        compared_up_to=2500,
        compared_inputs=100,
    ),
    "heteroscedastic-gp": Method(
        lambda: hw.HeteroscedasticGP(),
        "A Gaussian process whose noise changes smoothly with the inputs, fitted by a variational "
        "bound. It assumes normal noise, and enough rows to see its size in each region.",
    ),
    "alternating-gp": Method(
        lambda: hw.HeteroscedasticGP(method="alternating"),
        "As heteroscedastic-gp, but it fits the function and the noise in turn.",
    ),
    "mcmc-gp": Method(
        lambda: hw.HeteroscedasticGP(method="mcmc"),
        "As heteroscedastic-gp, but it samples the noise and the settings. It suits few rows.",
    ),
    "bayesian-gp": Method(
        lambda: hw.BayesianGP(),
        "Gaussian processes averaged over their settings, under weak priors that scale with the "
        "data. It assumes a smooth function and normal noise of one size, and suits few rows.",
    ),
    "sparse-gp": Method(
        lambda: hw.SparseGP(),
        "A Gaussian process summarised by 500 of its rows. It assumes what gp does, and counts "
        "detail that those rows cannot carry as noise.",
    ),
    "fitc-gp": Method(
        lambda: hw.SparseGP(method="fitc"),
        "As sparse-gp, but it follows the data more closely, and tends to understate the noise.",
    ),
    "noisy-input-gp": Method(
        lambda: hw.NoisyInputGP(),
        "A Gaussian process that trusts a row less where the function is steep, with the inputs' "
        "error given or learned. It assumes that the function is nearly straight across that "
        "error. Held-out inputs count as equally noisy.",
    ),
    "variational-gp": Method(
        lambda: hw.VariationalGP(),
        "A Gaussian process that moves each input to where it probably was, with the inputs' "
        "error given or learned, and normal. Held-out inputs count as equally noisy.",
    ),
    "ensemble": Method(
        lambda: hw.Ensemble(_trees(), bootstrap=True),
        "Ten boosted-tree models on resampled groups, plus their out-of-bag error as noise. It "
        "assumes normal errors, and misses what all members get wrong. "
        "Trees stay flat beyond the data.",
        compared_up_to=20_000,
    ),
    "recalibrated": Method(
        lambda: hw.Recalibrated(hw.GaussianProcess()),
        "A Gaussian process whose error bars are multiplied by one factor, learned on a quarter of "
        "the groups. It assumes that this factor is right everywhere.",
    ),
    "isotonic": Method(
        lambda: hw.Recalibrated(hw.GaussianProcess(), "isotonic"),
        "A Gaussian process whose errors' shape, with their bias, skew and tails, is learned on a "
        "quarter of the groups. It assumes that this shape is right everywhere.",
    ),
    "least-squares": Method(
        lambda: hw.LeastSquares(),
        "A linear fit, plus any " + argument("terms") + ", with Student-t intervals. They are "
        "exact if the truth has that form and the errors are independent, normal and of one size, "
        "and they do not measure a wrong form.",
    ),
    "deep-ensemble": Method(
        lambda: hw.DeepEnsemble(),
        "Five networks from random starts, each with a mean and a noise, sized on held-out groups. "
        "Beyond the data they can agree and all be wrong.",
    ),
    "shallow-ensemble": Method(
        lambda: hw.ShallowEnsemble(),
        f"One network with 32 outputs, whose spread is trained to match its error. {_ONE_NETWORK}",
    ),
    "neural-linear": Method(
        lambda: hw.NeuralLinear(),
        "Bayesian linear regression on a network's last hidden layer, with noise of one size. "
        f"{_ONE_NETWORK}",
    ),
    "llpr": Method(
        lambda: hw.LLPR(),
        "A network whose error bars grow where its last hidden layer is unlike that of the "
        f"training rows. {_ONE_NETWORK}",
    ),
    "split-conformal": Method(
        lambda: hw.SplitConformal(_trees()),
        "Boosted trees with one width for all rows, set on a quarter of the groups. Coverage is "
        f"guaranteed on average. {_EXCHANGEABLE}",
        compared_up_to=math.inf,
    ),
    "normalized-conformal": Method(
        lambda: hw.SplitConformal(hw.GaussianProcess(), "normalized"),
        "Split conformal around a Gaussian process, with widths in proportion to its own. Coverage "
        f"is guaranteed on average. {_EXCHANGEABLE}",
    ),
    "residual-conformal": Method(
        lambda: hw.SplitConformal(_trees(), "normalized", difficulty=_trees()),
        "Split conformal around boosted trees, with widths in proportion to the error that other "
        f"trees expect. Coverage is guaranteed on average. {_EXCHANGEABLE}",
    ),
    "distance-conformal": Method(
        lambda: hw.SplitConformal(hw.NeuralLinear(), "distance"),
        "Split conformal around a network, with widths that grow with the distance from its "
        "training rows in its last hidden layer. Coverage is guaranteed on average. "
        f"{_EXCHANGEABLE}",
    ),
    "mondrian-conformal": Method(
        lambda: hw.SplitConformal(_trees(), bins=3),
        "Split conformal around boosted trees, with a width and a guarantee for each class: by "
        "default the low, middle and high third of the predictions. It assumes that new groups are "
        "drawn like the calibration groups of their class.",
    ),
    "conditional-conformal": Method(
        lambda: hw.ConditionalConformal(_trees(), bins=3),
        "Split conformal around boosted trees, with a guarantee in each of several groups that may "
        "overlap: the categories or thirds of each input in " + argument("cover") + ", or else "
        "the thirds of the predictions. It assumes that new rows are drawn like the calibration "
        "rows.",
    ),
    "conformal-quantile": Method(
        lambda: hw.ConformalQuantile(),
        "Boosted trees, with a band between two learned quantiles of their errors, resized on a "
        f"quarter of the groups. Coverage is guaranteed on average. {_EXCHANGEABLE}",
    ),
    "cross-conformal": Method(
        lambda: hw.CrossConformal(_trees()),
        "CV+ around boosted trees on ten folds of groups. Misses are guaranteed to be at most "
        f"about twice as frequent as claimed, and are usually as claimed. {_EXCHANGEABLE}",
        compared_up_to=20_000,
    ),
    "jackknife-plus": Method(
        lambda: hw.CrossConformal(hw.LeastSquares(), "loo"),
        "A linear fit, with each group left out in turn. Misses are guaranteed to be at most twice "
        f"as frequent as claimed, whatever the true form. {_EXCHANGEABLE}",
    ),
    "jackknife-bootstrap": Method(
        lambda: hw.CrossConformal(_trees(), "bootstrap"),
        "Boosted trees on about thirty resamples, each group judged by those that left it out. "
        f"Misses are guaranteed to be at most twice as frequent as claimed. {_EXCHANGEABLE}",
    ),
    "weighted-conformal": Method(
        lambda: hw.WeightedConformal(_trees()),
        "Split conformal around boosted trees, weighted toward the inputs that it is asked about. "
        "It assumes that the target depends on the inputs as before, and that a classifier can "
        "learn the shift. Where few calibration rows are like the new ones, bounds are infinite.",
    ),
    "online-conformal": Method(
        lambda: hw.OnlineConformal(_trees()),
        "Boosted trees whose bias and width follow the latest measurements. It takes the rows to "
        "be in time order, and its coverage holds in the long run if it is given measurements as "
        "they arrive. The saved model stands as at the end of the file until it is updated.",
    ),
}

EQUATION = "equation"
"""The method of a target that is given an equation. It is no choice without one."""

_OF_AN_EQUATION = Method(
    lambda: hw.Equation(""),
    "Your equation, with its constants estimated from the rows. Unless it is taken as exactly "
    "right, a Gaussian process beside it takes up what it misses, and widens the intervals away "
    "from the data. That assumes that what it misses is smooth. The constants mean what their "
    "names say only where the equation fits.",
)
REAL_ALONE = "real-rows-alone"
"""What a model with several sources is compared with."""

_WITHOUT_SOURCES = Method(
    lambda: hw.Surrogate(),
    "The default model without the rows of the other sources. It shows what they are worth.",
)
EVERY_METHOD = METHODS | {EQUATION: _OF_AN_EQUATION, REAL_ALONE: _WITHOUT_SOURCES}
ASSUMPTIONS = {name: method.assumes for name, method in EVERY_METHOD.items()}
