"""Ways to choose five runs, from candidates or within a `Problem`. More of a target is better."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale

import halfwidth as hw

RUNS = 5


@dataclass(frozen=True)
class Problem:
    """A truth on the unit cube. With `kinds`, the numbers are a mixture, beside one text input."""

    function: Callable
    width: int
    best: float
    kinds: tuple = ()

    @property
    def numbers(self):
        return [f"x{j}" for j in range(self.width)]

    @property
    def space(self):
        vary = dict.fromkeys(self.numbers, (0, 1))
        if not self.kinds:
            return hw.Space(vary=vary)
        rule = " + ".join(self.numbers) + " = 1"
        return hw.Space(vary=vary | {"kind": list(self.kinds)}, rules=rule)

    def at_random(self, count, rng):
        if not self.kinds:
            return pd.DataFrame(rng.random((count, self.width)), columns=self.numbers)
        shares = pd.DataFrame(rng.dirichlet(np.ones(self.width), count), columns=self.numbers)
        return shares.assign(kind=rng.choice(self.kinds, count))

    def truth(self, X):
        kinds = [pd.Index(self.kinds).get_indexer(X["kind"])] if self.kinds else []
        return self.function(X[self.numbers].to_numpy(), *kinds)


def halfwidth(X, Y, where, seed):
    space = where.space if isinstance(where, Problem) else where
    return hw.suggest(X, Y, hw.Goal(maximize=list(Y)), space, RUNS, random_state=seed)


def random(X, Y, where, seed):
    rng = np.random.default_rng([seed, len(X)])
    if isinstance(where, Problem):
        return where.at_random(RUNS, rng)
    return where.sample(RUNS, random_state=rng)


def botorch(X, Y, where, seed):
    """Its default GP on one-hot inputs in the unit cube, with its noisy log-improvements."""
    import torch
    from botorch import optim

    torch.manual_seed(seed)
    torch.set_num_threads(1)
    if not isinstance(where, Problem):
        inputs = torch.tensor(minmax_scale(pd.get_dummies(pd.concat([X, where]), dtype=float)))
        choices = inputs[len(X) :]
        chosen = optim.optimize_acqf_discrete(_acquisition(inputs[: len(X)], Y), RUNS, choices)[0]
        return where.iloc[torch.cdist(chosen, choices).argmin(dim=1).tolist()]
    width, kinds = where.width, where.kinds
    inputs = torch.tensor(np.column_stack([X[where.numbers], *(X["kind"] == k for k in kinds)]))
    bounds, wanted = (
        torch.tensor([[0.0], [1.0]]).double().expand(2, inputs.shape[1]),
        _acquisition(inputs, Y),
    )
    if not kinds:
        chosen = optim.optimize_acqf(wanted, bounds, RUNS, 10, 512)[0]
        return pd.DataFrame(chosen.numpy(), columns=where.numbers)
    fixed = [dict(enumerate(row.tolist(), width)) for row in np.eye(len(kinds))]
    total = [(torch.arange(width), torch.ones(width).double(), 1.0)]
    chosen = optim.optimize_acqf_mixed(
        wanted, bounds, RUNS, 4, fixed, raw_samples=256, equality_constraints=total
    )[0].numpy()
    found = pd.DataFrame(chosen[:, :width], columns=where.numbers)
    return found.assign(kind=np.array(kinds)[chosen[:, width:].argmax(axis=1)])


def _acquisition(inputs, Y):
    import torch
    from botorch.acquisition.logei import qLogNoisyExpectedImprovement
    from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    model = SingleTaskGP(inputs, torch.tensor(Y.to_numpy(float)))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    if Y.shape[1] == 1:
        return qLogNoisyExpectedImprovement(model, inputs)
    reference = (Y.min() - 0.1 * (Y.max() - Y.min())).tolist()
    return qLogNoisyExpectedHypervolumeImprovement(model, reference, inputs, prune_baseline=True)


CHOOSERS = {choose.__name__: choose for choose in (halfwidth, botorch, random)}
