"""The default quantile model: shallow boosted trees for two quantiles of a model's errors."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core import frames
from halfwidth.core.arrays import Array, Data, Estimator, draw_seed
from halfwidth.core.encoding import Encoded, Encoding
from halfwidth.core.rows import Rows
from halfwidth.trees.boosting import BoostedTrees
from halfwidth.trees.forest import Forest
from halfwidth.trees.growing import grow_quantile_trees


def default_model() -> Estimator:
    return BoostedTrees()


@dataclass(frozen=True, eq=False)
class ErrorQuantiles:
    """The trees see the inputs and the model's prediction, since errors often grow with that."""

    encoding: Encoding
    forests: list[Forest]

    @classmethod
    def learn(
        cls, errors: Rows, prediction: Array, level: float, rng: np.random.Generator
    ) -> "ErrorQuantiles":
        inputs, tail = Encoded.learn(frames.as_table(errors.X)), (1 - level) / 2
        X = np.column_stack([inputs.matrix, prediction])
        forests = [grow_quantile_trees(X, errors.y, q, draw_seed(rng)) for q in (tail, 1 - tail)]
        return cls(inputs.encoding, forests)

    def predict(self, table: Data, prediction: Array) -> list[Array]:
        X = np.column_stack([self.encoding.read(frames.as_table(table)).matrix, prediction])
        return [forest.predict(X) for forest in self.forests]
