import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest

from keenmeans._tables.preparing.source import open_table
from keenmeans._tables.writing.export import table_writer

TEXTS = ["=1+1", "{=A1}", "<r><t>x</t></r>", "https://example.org", "+44 20", "é & ü"]


def written(path, *frames):
    table_writer(frames[0], path, *frames[1:])(path)
    return openpyxl.load_workbook(path)


def test_cells_are_typed_and_ids_are_text(tmp_path):
    (tmp_path / "in.csv").write_text(
        "Customer ID;Joined;Spend\n007;31.01.2024;1.200,50 €\n8;01.01.1850;unknown\n9;;3 €\n",
        encoding="utf-8",
    )
    table = open_table(tmp_path / "in.csv")
    profile = pd.DataFrame({"rows": [3]}, index=pd.Index([1], name="segment"))
    book = written(tmp_path / "out.xlsx", table.cells, table.frame, profile)
    assert list(book["Rows"].values)[1:] == [
        ("007", dt.datetime(2024, 1, 31), 1200.5),
        ("8", "01.01.1850", "unknown"),
        ("9", None, 3),
    ]
    assert list(book["Profiles"].values) == [("segment", "rows"), (1, 3)]


def test_text_stays_text(tmp_path):
    sheet = written(tmp_path / "out.xlsx", pd.DataFrame({"=A2": TEXTS}))["Rows"]
    assert [(c.value, c.data_type) for c in sheet["A"]] == [(t, "s") for t in ["=A2", *TEXTS]]


def test_a_frames_ids_and_long_numbers_keep_their_digits(tmp_path):
    frame = pd.DataFrame(
        {"order_id": [17.0, np.nan], "big": [10**17 + 1, 2], "flag": [True, False]},
        index=pd.Index([5, 6], name="customer"),
    )
    assert list(written(tmp_path / "out.xlsx", frame)["Rows"].values)[1:] == [
        ("5", "17", "100000000000000001", True),
        ("6", None, "2", False),
    ]


def test_a_loyalty_number_is_an_id_and_a_count_is_not(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"Loyalty number": random.choice(9 * 10**5, 50) + 10**5, "Orders num": np.arange(50) % 9}
    )
    assert [c.data_type for c in written(tmp_path / "out.xlsx", frame)["Rows"][2]] == ["s", "n"]


@pytest.mark.parametrize("column", [np.zeros(2**20), ["x" * 2**15]])
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, column):
    with pytest.raises(ValueError, match="as CSV"):
        written(tmp_path / "out.xlsx", pd.DataFrame({"a": column}))
