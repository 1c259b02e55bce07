"""Boosted trees as a regressor: the point model inside the command line's wrappers."""

from typing import Self

from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Array, Data, Seed, draw_seed
from halfwidth.estimators.base import Regressor
from halfwidth.estimators.only_tested import is_only_tested
from halfwidth.trees.growing import boost

# On up to 800 rows of the standard tables, more rounds with shorter steps gave no smaller error,
# and 200 rounds gave 2% more.
_ROUNDS, _MORE_ROUNDS, _MANY_ROWS = 250, 400, 1000


class BoostedTrees(Regressor):
    """Gradient boosting with settings that follow the number of rows. It takes text and gaps."""

    _takes_text_and_gaps = True
    _assumes_independence = True
    _fitted = ("_forest",)

    def __init__(self, random_state: Seed = None) -> None:
        self.random_state = random_state

    def fit(
        self, X: Data, y: Data, groups: Data = None, *, time: Data = None, censored: Data = None
    ) -> Self:
        rows, seed = (
            self._training_rows(X, y, groups, time=time, censored=censored),
            draw_seed(generator(self.random_state)),
        )
        rounds = _MORE_ROUNDS if len(rows) >= _MANY_ROWS else _ROUNDS
        matrix = self.inputs_.read(rows.X).matrix
        trees = boost(matrix, rows.y, seed, rounds=rounds)
        self._forest = trees if is_only_tested() else trees.forest()
        return self

    def _mean(self, table: Data) -> Array:
        return self._forest.predict(self.inputs_.read(table).matrix)
