"""The default quantile model: shallow boosted trees for two quantiles of a model's errors."""

from dataclasses import dataclass

import numpy as np

from halfwidth.conformal.rows import Rows
from halfwidth.core import tables
from halfwidth.core.arrays import Array, Data, Estimator, draw_seed, spread
from halfwidth.core.encoding import Encoding
from halfwidth.core.state import Record
from halfwidth.trees.boosting import BoostedTrees
from halfwidth.trees.forest import Forest, standardized
from halfwidth.trees.growing import _flatten

# A leaf should hold about this many rows beyond the quantile that it estimates.
_BEYOND = 2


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
        columns, tail = tables.columns(tables.as_table(errors.table)), (1 - level) / 2
        encoding = Encoding.learn(columns)
        X = np.column_stack([encoding.encode(columns), prediction])
        return cls(encoding, [_grow(X, errors.y, q, draw_seed(rng)) for q in (tail, 1 - tail)])

    def predict(self, table: Data, prediction: Array) -> list[Array]:
        inputs = self.encoding.encode(self.encoding.read(tables.as_table(table)))
        return [forest.predict(np.column_stack([inputs, prediction])) for forest in self.forests]


def _grow(X: Array, y: Array, quantile: float, seed: int) -> Forest:
    import lightgbm

    centre, scale, size, rows = X.mean(axis=0), spread(X), float(spread(y)), len(y)
    leaf = max(_BEYOND / min(quantile, 1 - quantile), np.sqrt(rows))
    settings = {
        "objective": "quantile",
        "alpha": quantile,
        "learning_rate": 0.08,
        "num_leaves": int(np.clip(np.sqrt(rows) / 8, 2, 16)),
        "min_data_in_leaf": int(leaf),
        "min_data_in_bin": 1,
        "extra_trees": True,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(standardized(X, centre, scale), standardized(y, 0.0, size))
    booster = lightgbm.train(settings, data, num_boost_round=int(np.clip(rows / 2, 10, 100)))
    trees = [_flatten(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    return Forest.join(trees, centre, scale, 0.0, size)
