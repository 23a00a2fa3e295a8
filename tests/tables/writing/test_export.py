import csv

import pandas as pd
import pytest

from keenmeans._tables.writing.export import write_csv


def written(frame, path):
    write_csv(frame, path)
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\uff1d1"])
def test_a_formula_is_written_as_text(tmp_path, text):
    rows = written(pd.DataFrame({text: [text, "plain"]}, index=[7, 7]), tmp_path / "out.csv")
    assert rows == [[f"'{text}"], [f"'{text}"], ["plain"]]


def test_other_cells_are_written_as_typed(tmp_path):
    cells = ["-5", "-1,200.50", "+3%", "-$4", "-1e-3", "-", "007", "a\rb", 'say "x"', "张三", ""]
    assert [row[0] for row in written(pd.DataFrame({"a": cells}), tmp_path / "o")[1:]] == cells
    assert (tmp_path / "o").read_bytes().startswith(b"\xef\xbb\xbf")
