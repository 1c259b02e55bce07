"""Which rows are real, and how a mistaken label is told from a table with no real row yet."""

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth.core.errors import InputError
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.source import Source


def described(labels, real="lab", **options):
    table = pd.DataFrame({"heat": np.arange(len(labels)), "origin": labels})
    return Described.learn(table, {"origin": Source(real=real, **options)})


def test_the_source_is_no_input_and_the_real_rows_have_the_first_code():
    found = described(["sim", "lab", "2019", "lab"])
    assert found.inputs.names == ["heat"]
    assert found.inputs["origin"].others == ["2019", "sim"]
    assert found.source_codes.tolist() == [2, 0, 1, 0]


def test_labels_may_be_numbers_and_the_real_one_may_be_typed_in_another_case():
    assert described([90.0, 120.0], real=120).source_codes.tolist() == [1, 0]
    assert described(["sim", "Lab"]).source_codes.tolist() == [1, 0]


def test_a_new_row_is_real_unless_it_names_another_source():
    inputs = described(["sim", "lab"]).inputs
    assert inputs.read(pd.DataFrame({"heat": [1]})).source_codes.tolist() == [0]
    new = pd.DataFrame({"origin": [None, "sim", "lab"], "heat": 1})
    assert inputs.read(new).source_codes.tolist() == [0, 1, 0]
    with pytest.raises(InputError, match='row 1: "origin" is "pilot"'):
        inputs.read(new.assign(origin=["lab", "pilot", "lab"]))


@pytest.mark.parametrize(
    ("labels", "real", "message"),
    [
        (["sim", "lab"], "real", 'no row of the real source "real". It has "lab"'),
        (["sim", "lab"], "lba", 'Did you mean "lab"'),
        (["laboratory"], "lab", 'Did you mean "laboratory"'),
        (["lab", "Lab ", "sim"], "lab", "differ only in spelling"),
        (["lab", None, "sim"], "lab", "row 1 does not say"),
    ],
)
def test_a_mistaken_label_is_refused(labels, real, message):
    with pytest.raises(InputError, match=message):
        described(labels, real)


def test_no_real_row_is_needed_if_that_cannot_be_a_mistake():
    listed = pd.Categorical(["old", "sim"], ["lab", "old", "sim"])
    for found in (
        described(["sim"]),
        described(listed),
        described(["old", "sim"], allow_absent=True),
    ):
        assert found.inputs["origin"].real_count == 0
        assert found.source_codes.all()


def test_only_the_real_rows_need_blocks():
    table = pd.DataFrame(
        {"heat": range(4), "day": [None, 1, 1, 2], "origin": ["sim"] + ["lab"] * 3}
    )
    found = Described.learn(table, {"origin": Source(real="lab"), "day": hw.Block()})
    assert found.block_codes[:, 0].tolist() == [-1, 0, 0, 1]


@pytest.mark.parametrize("model", [hw.LeastSquares, hw.PassFail])
def test_a_model_that_cannot_use_other_sources_says_so(model):
    table = pd.DataFrame({"heat": range(8), "origin": ["sim", "lab"] * 4})
    with pytest.raises(InputError, match="cannot use the rows of other sources"):
        model(inputs={"origin": Source(real="lab")}).fit(table, np.arange(8) > 3)
