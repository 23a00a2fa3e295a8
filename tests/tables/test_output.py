import csv

import pandas as pd
import pytest

from keenmeans._tables.output import write_csv, write_files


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


def test_a_failed_write_leaves_earlier_results_whole(tmp_path):
    def fail(path):
        path.write_text("half")
        raise OSError("disk full")

    (tmp_path / "a").write_text("earlier")
    writers = {tmp_path / "a": lambda path: path.write_text("new"), tmp_path / "b": fail}
    with pytest.raises(OSError, match="disk full"):
        write_files(writers, [], force=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "earlier"}


def test_the_input_is_safe_under_another_name(tmp_path):
    (tmp_path / "in").write_text("data")
    (tmp_path / "link").symlink_to(tmp_path / "in")
    with pytest.raises(ValueError, match="is the input"):
        write_files({tmp_path / "in": print}, [tmp_path / "link"], force=True)
