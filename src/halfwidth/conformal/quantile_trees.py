"""The default quantile model: shallow boosted trees for two quantiles of a model's errors."""

from dataclasses import dataclass

import numpy as np

from halfwidth.conformal.rows import Rows
from halfwidth.core import frames
from halfwidth.core.arrays import Array, Data, Estimator, draw_seed
from halfwidth.core.encoding import Encoding
from halfwidth.core.state import Record
from halfwidth.trees.boosting import BoostedTrees
from halfwidth.trees.forest import Forest
from halfwidth.trees.growing import grow_quantile_trees


def default_model() -> Estimator:
    return BoostedTrees()


@dataclass(frozen=True, eq=False)
class ErrorQuantiles(Record):
    """The trees see the inputs and the model's prediction, since errors often grow with that."""

    encoding: Encoding
    forests: list[Forest]

    @classmethod
    def learn(
        cls, errors: Rows, prediction: Array, level: float, rng: np.random.Generator
    ) -> "ErrorQuantiles":
        columns, tail = frames.columns(frames.as_table(errors.table)), (1 - level) / 2
        encoding = Encoding.learn(columns)
        X = np.column_stack([encoding.encode(columns), prediction])
        forests = [grow_quantile_trees(X, errors.y, q, draw_seed(rng)) for q in (tail, 1 - tail)]
        return cls(encoding, forests)

    def predict(self, table: Data, prediction: Array) -> list[Array]:
        inputs = self.encoding.encode(self.encoding.read(frames.as_table(table)))
        return [forest.predict(np.column_stack([inputs, prediction])) for forest in self.forests]
