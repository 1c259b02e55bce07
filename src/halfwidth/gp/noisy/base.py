"""What the models for noisy inputs share."""

from typing import ClassVar

import numpy as np

from halfwidth.core.arguments import check_choice
from halfwidth.core.arrays import Array, Data
from halfwidth.core.input_errors import standard_errors
from halfwidth.gp.base import GaussianModel, require_slopes
from halfwidth.gp.problem import Problem


class NoisyModel(GaussianModel):
    _fitted: ClassVar[tuple[str, ...]] = (*GaussianModel._fitted, "x_std_")
    x_std: Data

    def _known_errors(self, problem: Problem, measured: Data) -> Array | None:
        """Shape (n, d), or None if they are to be learned. Measured errors override the setting."""
        given = self.x_std if measured is None else measured
        if isinstance(given, str):
            check_choice(given, "x_std, unless it holds numbers,", ("learn",))
            require_slopes(problem.kernel)
            return None
        known = standard_errors(0 if given is None else given, self._labels(), len(problem.y))
        if known.any():
            require_slopes(problem.kernel)
        return np.broadcast_to(known, problem.X.shape)
