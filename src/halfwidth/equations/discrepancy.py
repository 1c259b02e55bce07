"""How much the equation misses: nothing, or a Gaussian process of one of several sizes.

Kennedy and O'Hagan (2001) put such a process beside a simulator. Its size is what the data show
least, since a large smooth discrepancy looks like a small rough one until the data end. So each
size is fitted apart, and they are averaged by their evidence.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, floats
from halfwidth.equations.processes import ResidualProcess

# Judgements, chosen on the design laws of benchmarks/equations.py. The prior chance that the
# equation is right; the ratio of one size to the next; and their limits, in typical residuals.
_RIGHT, _RATIO, _SMALLEST, _LARGEST = 0.5, 3.0, 0.8, 300.0
# A judgement: evidence that differs by less than this, in its logarithm, is about equal.
_NEARLY = 1.0


@dataclass(frozen=True, eq=False)
class Discrepancy:
    """The first of the `processes` has errors only. `weights` are their posterior chances."""

    processes: list[ResidualProcess]
    weights: Array

    @classmethod
    def learn(cls, errors: ResidualProcess, spread: float) -> "Discrepancy":
        """The largest size is the `spread` of the results, as if the equation said nothing.

        A wrong law is seldom just a little wrong, so the sizes have an even prior up to that one.
        """
        residuals = errors.residuals
        size = float(np.clip(spread / residuals.size, 1, _LARGEST))
        count = 1 + int(np.log(size / _SMALLEST) / np.log(_RATIO))
        sizes = residuals.size * size / _RATIO ** np.arange(count)[::-1]
        processes, near = [errors], None
        for own in sizes:
            near = ResidualProcess.with_discrepancy(residuals, float(own), near)
            processes.append(near)
        prior = np.log([_RIGHT, *((1 - _RIGHT) * sizes / sizes.sum())])
        return cls(processes, floats(special.softmax(prior + [p.log_evidence for p in processes])))

    @property
    def likeliest(self) -> ResidualProcess:
        return self.processes[int(self.weights.argmax())]

    @property
    def least(self) -> ResidualProcess:
        """The smallest discrepancy that explains the rows nearly as well as any does."""
        best = max(process.log_evidence for process in self.processes[1:])
        return next(own for own in self.processes[1:] if own.log_evidence > best - _NEARLY)

    @property
    def chance(self) -> float:
        """That the equation misses something."""
        return float(1 - self.weights[0])
