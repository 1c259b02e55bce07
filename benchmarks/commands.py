"""How long the commands take, each in a fresh process."""

import subprocess
import sys
import tempfile
from pathlib import Path

from _common import data_path, show, timed

import halfwidth as hw


def seconds(*arguments, repeats=5):
    command = [sys.executable, *map(str, arguments)]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True), repeats)[0]


with tempfile.TemporaryDirectory() as name:
    folder, data = Path(name), data_path("Concrete_Data.xls")
    hw.read_table(data).head(20).to_csv(folder / "new.csv", index=False)
    flags = "--target concrete --group-except age --holdout random --holdout low:water/cement"
    times = {
        "fit": seconds("-m", "halfwidth", "fit", data, *flags.split(), "--out", folder, repeats=1),
        "predict": seconds("-m", "halfwidth", "predict", folder / "model.hw", folder / "new.csv"),
        "--help": seconds("-m", "halfwidth", "--help"),
        "import sklearn.base": seconds("-c", "import sklearn.base"),
    }
show("Seconds", [times])
