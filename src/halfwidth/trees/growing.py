"""Growing forests with scikit-learn and LightGBM, which are needed only here."""

from typing import Any

import numpy as np

from halfwidth.core.arrays import Array, spread
from halfwidth.trees.forest import Forest, Tree, standardized


def grow_extra_trees(X: Array, y: Array, seed: int) -> Forest:
    from sklearn.ensemble import ExtraTreesRegressor

    centre, scale, offset, size = X.mean(axis=0), spread(X), float(y.mean()), float(spread(y))
    # The leaves grow with the data, which keeps a tree to a few thousand nodes.
    grower = ExtraTreesRegressor(100, min_samples_leaf=1 + len(y) // 3000, random_state=seed)
    grower.fit(standardized(X, centre, scale), standardized(y, offset, size))
    trees = []
    for nodes in (estimator.tree_ for estimator in grower.estimators_):
        leaf = nodes.children_left < 0
        number = np.where(leaf, nodes.value[:, 0, 0], nodes.threshold)
        feature = np.where(leaf, -1, nodes.feature)
        trees.append(Tree(feature, number, nodes.children_left, nodes.children_right))
    return Forest.join(trees, centre, scale, offset, size / len(trees))


def grow_boosted_trees(X: Array, y: Array, seed: int) -> Forest:
    import lightgbm

    centre, scale, offset, size = X.mean(axis=0), spread(X), float(y.mean()), float(spread(y))
    rows = len(y)
    settings = {
        "objective": "l2",
        "learning_rate": 0.06,
        "num_leaves": int(np.clip(np.sqrt(rows) / 2.5, 3, 63)),
        "min_data_in_leaf": int(np.clip(np.sqrt(rows) / 4, 1, 20)),
        "min_data_in_bin": 1,
        "bagging_fraction": 0.7 if rows >= 10 else 1.0,
        "bagging_freq": 1,
        "feature_fraction_bynode": 0.7,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(standardized(X, centre, scale), standardized(y, offset, size))
    booster = lightgbm.train(settings, data, num_boost_round=int(np.clip(4 * rows, 50, 400)))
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
    feature, number, left, right = map(np.array, zip(*nodes, strict=True))
    return Tree(feature, number.astype(float), left, right)
