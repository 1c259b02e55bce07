"""Do intervals hold beyond the data? Arguments name the suites to run; the default is all."""

import sys
from functools import partial

import _edges as edges
from _common import few, show
from _resume import resumable
from _rivals import RIVALS, scored
from scipy import stats

SUITES = {
    "columns": lambda: edges.suite(edges.column_edges),
    "ratios": lambda: edges.suite(edges.ratio_edges),
    "clusters": lambda: edges.suite(edges.clusters),
    "further": lambda: [
        split
        for name, (X, y) in edges.further_sets().items()
        for split in edges.column_edges(name, X, y, 2)
    ],
}


def summary(rows, by):
    return (
        rows.groupby(by, sort=False)
        .agg(
            splits=("coverage", "size"),
            coverage=("coverage", "mean"),
            at_80=("coverage", lambda own: (own >= 0.8).mean()),
            score_ratio=("ratio", stats.gmean),
        )
        .reset_index()
    )


for suite in sys.argv[1:] or few(SUITES):
    jobs = {
        f"{s.data} {s.name} {method}": partial(scored, method, *s.rows, data=s.data, split=s.name)
        for s in SUITES[suite]()
        for method in RIVALS
    }
    rows = resumable(f"edges-{suite}", jobs, quick_jobs=2)
    rows["ratio"] = rows["score"] / rows.groupby(["data", "split"])["score"].transform("first")
    rows["half"] = ["unseen" if name in edges.UNSEEN else "design" for name in rows["data"]]
    show(suite, summary(rows, "method"))
    show(f"{suite}, by half", summary(rows, ["half", "method"]))
    show(f"{suite}, Surrogate by data set", summary(rows[rows["method"] == "surrogate"], "data"))
