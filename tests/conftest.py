import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.register_profile("long", settings.get_profile("quick"), max_examples=3000)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("HALFWIDTH_DATA"):
        pytest.skip("HALFWIDTH_DATA is not set")
    return Path(os.environ["HALFWIDTH_DATA"])
