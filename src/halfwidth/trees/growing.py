"""Growing forests with scikit-learn and LightGBM, which are needed only here.

The settings are judgements, meant to need no tuning: small tables get smaller and fewer boosted
trees, so as not to overfit. benchmarks/surrogate_standard.py and conformal_widths.py use them.
"""

from typing import Any

import numpy as np

from halfwidth.core.arrays import Array, draw_seed, spread
from halfwidth.core.splits import subsample
from halfwidth.trees.forest import Forest, Tree, standardized

# These keep a tree to about 20,000 nodes, and its growing to a fraction of a second.
_ROWS_FOR_EACH_LEAF_ROW, _MOST_ROWS_IN_A_TREE, _MOST_COLUMNS_TRIED = 15_000, 60_000, 40
# A leaf should hold about this many rows beyond the quantile that it estimates.
_ROWS_BEYOND_QUANTILE = 2


def grow_extra_trees(
    X: Array, y: Array, seed: int, *, count: int = 60, leaf: int = 1
) -> tuple[Forest, Array]:
    """The forest, and each column's share of the variance that it explains."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    centre, scale, offset, size = X.mean(axis=0), spread(X), float(y.mean()), float(spread(y))
    inputs = standardized(X, centre, scale).astype(np.float32)
    target, rng = standardized(y, offset, size), np.random.default_rng(seed)
    trees, importance = [], np.zeros(X.shape[1])
    grower = ExtraTreeRegressor(
        min_samples_leaf=max(
            leaf, 1 + min(len(y), _MOST_ROWS_IN_A_TREE) // _ROWS_FOR_EACH_LEAF_ROW
        ),
        max_features=min(X.shape[1], _MOST_COLUMNS_TRIED),
        random_state=np.random.RandomState(draw_seed(rng)),
    )
    for _ in range(count):
        rows = subsample(len(y), _MOST_ROWS_IN_A_TREE, rng)
        # On a small table, checking the settings takes longer than growing the tree.
        with config_context(skip_parameter_validation=True):
            nodes = grower.fit(inputs[rows], target[rows], check_input=False).tree_
        is_leaf = nodes.children_left < 0
        value = np.where(is_leaf, nodes.value[:, 0, 0], nodes.threshold)
        feature = np.where(is_leaf, -1, nodes.feature)
        trees.append(Tree(feature, value, nodes.children_left, nodes.children_right))
        importance += nodes.compute_feature_importances()
    return Forest.join(trees, centre, scale, offset, size / count), importance.clip(0) / count


def grow_boosted_trees(X: Array, y: Array, seed: int, *, rounds: int = 400) -> Forest:
    rows = len(y)
    settings = {
        "objective": "l2",
        "learning_rate": max(24 / rounds, 0.06),
        "num_leaves": int(np.clip(np.sqrt(rows) / 2.5, 3, 63)),
        "min_data_in_leaf": int(np.clip(np.sqrt(rows) / 4, 1, 20)),
        "bagging_fraction": 0.7 if rows >= 10 else 1.0,
        "bagging_freq": 1,
        "feature_fraction_bynode": 0.7,
        "seed": seed,
    }
    return _boost(X, y, float(y.mean()), settings, int(np.clip(4 * rows, 50, rounds)))


def grow_quantile_trees(X: Array, y: Array, quantile: float, seed: int) -> Forest:
    rows = len(y)
    settings = {
        "objective": "quantile",
        "alpha": quantile,
        "learning_rate": 0.08,
        "num_leaves": int(np.clip(np.sqrt(rows) / 8, 2, 16)),
        "min_data_in_leaf": int(
            max(_ROWS_BEYOND_QUANTILE / min(quantile, 1 - quantile), np.sqrt(rows))
        ),
        "extra_trees": True,
        "seed": seed,
    }
    return _boost(X, y, 0.0, settings, int(np.clip(rows / 2, 10, 100)))


def _boost(X: Array, y: Array, offset: float, settings: dict[str, Any], rounds: int) -> Forest:
    import lightgbm

    centre, scale, size = X.mean(axis=0), spread(X), float(spread(y))
    repeatable = {"deterministic": True, "force_col_wise": True, "num_threads": 1}
    settings = settings | repeatable | {"min_data_in_bin": 1, "verbosity": -1}
    data = lightgbm.Dataset(standardized(X, centre, scale), standardized(y, offset, size))
    booster = lightgbm.train(settings, data, num_boost_round=rounds)
    trees = [_flatten(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    return Forest.join(trees, centre, scale, offset, size)


def _flatten(root: dict[str, Any]) -> Tree:
    queue, nodes = [root], []
    for node in queue:
        if "leaf_value" in node:
            nodes.append((-1, node["leaf_value"], 0, 0))
        else:
            nodes.append((node["split_feature"], node["threshold"], len(queue), len(queue) + 1))
            queue += [node["left_child"], node["right_child"]]
    feature, value, left, right = map(np.array, zip(*nodes, strict=True))
    return Tree(feature, value.astype(float), left, right)
