"""Long runs that go on where they stopped, unless the code that they ran has changed."""

import hashlib
import json
import sys
import warnings
from pathlib import Path

import pandas as pd
from _common import QUICK, few
from joblib import Parallel, delayed

import halfwidth as hw

FOLDER = Path(__file__).parent


def _code_digest(is_ours):
    """Of the running script and the shared modules, and for our own results the library too."""
    files = [Path(sys.argv[0]), *sorted(FOLDER.glob("_*.py"))]
    if is_ours:
        files += sorted(Path(hw.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _run(key, work):
    warnings.simplefilter("ignore")
    return {"key": key} | work()


def resumable(name, jobs, *, is_ours=True, quick_jobs=1):
    """`jobs` maps a text key to a function that returns one row, as a dict. Uses every core."""
    if QUICK:
        return pd.DataFrame([jobs[key]() for key in few(jobs, quick_jobs)])
    path = FOLDER / "results" / f"{name}-{_code_digest(is_ours)}.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.touch()
    done = {row["key"]: row for row in map(json.loads, path.read_text().splitlines())}
    left = (delayed(_run)(key, work) for key, work in jobs.items() if key not in done)
    for row in Parallel(-1, batch_size=1, return_as="generator_unordered")(left):
        done[row["key"]] = row
        with path.open("a") as file:
            file.write(json.dumps(row) + "\n")
    return pd.DataFrame([done[key] for key in jobs]).drop(columns="key")
