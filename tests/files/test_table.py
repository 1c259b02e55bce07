import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import halfwidth as hw

CLEAN = "Dicke (µm),T (°C),site\n1250.5,-3,Süd\n2.25,20.125,Nord\n3,,Süd\n4.5,7,Nord\n"
FRAME = pd.DataFrame(
    {
        "Dicke (µm)": [1250.5, 2.25, 3, 4.5],
        "T (°C)": [-3, 20.125, np.nan, 7],
        "site": ["Süd", "Nord"] * 2,
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "bare cr": CLEAN.replace("\n", "\r").encode(),
    "windows": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal comma": GERMAN.encode(),
    "thousands": GERMAN.replace("1250", "1.250").encode(),
    "quoted thousands": CLEAN.replace("1250.5", '"1,250.5"').encode(),
    "title": f"Tests of May, 2024\n\n{GERMAN}".encode(),
    "padded title": f"Tests;;\nOperator;7;\n;;\n{GERMAN};;\n".encode(),
    "comments": f"# a, b, c\n# more\n{CLEAN}# end\n".encode(),
    "units": CLEAN.replace("site\n", "site\nµm,°C,\n").encode(),
    "padding": CLEAN.replace(",", " , ").replace("\n", ",,\n\n").encode(),
    "codes": CLEAN.replace(",,", ",n/a,").replace("-3", "\u22123").encode(),
    "case": CLEAN.replace("7,Nord", "7,NORD").encode(),
    "row numbers": FRAME.to_csv().encode(),
}


def read(tmp_path, content, **options):
    (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return hw.read_table(tmp_path / "t.csv", **options)


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, content):
    pd.testing.assert_frame_equal(read(tmp_path, content), FRAME)


def test_workbooks_and_parquet_give_the_same(tmp_path):
    FRAME.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    FRAME.to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        pd.testing.assert_frame_equal(hw.read_table(tmp_path / name), FRAME)


def test_several_sheets_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        FRAME[:1].to_excel(book, sheet_name="May", index=False)
        FRAME.to_excel(book, sheet_name="June", index=False)
    with pytest.raises(hw.HalfwidthError, match=r'"May", "June".*--sheet'):
        hw.read_table(tmp_path / "t.xlsx")
    assert len(hw.read_table(tmp_path / "t.xlsx", sheet="june")) == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n\n1,2\n17O,3\n4,5\n", 'line 4, column "a": "17O" is not a number'),
        ("a,b\n17O,3\n1,2\n4,5\n6,7\n", 'line 2, column "a": "17O"'),
        ("a;b\n1.234;2\n2.500;3\n", "two ways.*--decimal"),
        ("a;b\n1.5;2\n2,5;3\n2.5;3\n", 'line 3, column "a".*decimal mark'),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "line 3 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8\n", "line 4 has 2 cells"),
        ("a,a\n1,2\n", 'two columns named "a"'),
        ("n,a\nx,1\ny,2\nTotal,3\n", "line 4 looks like a summary"),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2: a quote"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        (b"PK\x03\x04junk", "damaged"),
        (bytes(range(256)), "not CSV"),
    ],
)
def test_what_cannot_be_settled_is_named(tmp_path, content, message):
    with pytest.raises(hw.HalfwidthError, match=message):
        read(tmp_path, content)


def test_options_settle_it(tmp_path):
    assert read(tmp_path, "a;b\n1.234;2\n2.500;3\n", decimal=",")["a"].tolist() == [1234, 2500]
    assert read(tmp_path, "a,b\n-200.0,2\n1,3\n", na=["-200"])["a"].isna().tolist() == [True, False]
    assert list(read(tmp_path, "Вода,b\n1,2\n".encode("cp1251"), encoding="cp1251")) == [
        "Вода",
        "b",
    ]


def test_chemical_symbols_are_neither_gaps_nor_merged(tmp_path):
    assert read(tmp_path, "e,x\nNa,1\nCo,2\nCO,3\n")["e"].tolist() == ["Na", "Co", "CO"]


def test_numbers_with_units_are_not_taken_for_categories_in_silence(tmp_path):
    with pytest.warns(hw.HalfwidthWarning, match='"12%" is not a plain number'):
        read(tmp_path, "a,b\n12%,1\n13%,2\n")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=4))
def test_numbers_come_back_exactly(tmp_path_factory, values):
    frame = pd.DataFrame({"a": values, "b": [0.5, 1, 2, 3]})
    for options in ({}, {"sep": ";", "decimal": ","}):
        found = read(tmp_path_factory.mktemp("t"), frame.to_csv(index=False, **options))
        assert found["a"].tolist() == values


@pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")
@given(st.text('01.,;\t\n\r" #-ae', max_size=40))
def test_any_text_gives_a_table_or_our_own_error(tmp_path_factory, content):
    with contextlib.suppress(hw.HalfwidthError):
        assert isinstance(read(tmp_path_factory.mktemp("t"), content), pd.DataFrame)


@pytest.mark.parametrize(
    ("name", "shape", "text"),
    [
        ("Concrete_Data.xls", (1030, 9), 0),
        ("ENB2012_data.xlsx", (768, 10), 0),
        ("winequality-red.csv", (1599, 12), 0),
        ("gt_2011.csv", (7411, 11), 0),
        ("NYC.csv", (91, 5), 1),
        ("co2_mm_mlo.csv", (798, 8), 0),
        ("mcycle.csv", (133, 2), 0),
        ("slump_test.data", (103, 11), 0),
        ("uci/yacht/data.txt", (308, 7), 0),
        ("uci/concrete/data.txt", (1030, 9), 0),
    ],
)
def test_real_files(data_dir, name, shape, text):
    frame = hw.read_table(data_dir / name)
    assert frame.shape == shape
    assert frame.select_dtypes("number").shape[1] == shape[1] - text
