import csv

import pandas as pd
import pytest

from keenmeans._tables.writing.export import table_writer, write_csv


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


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.tsv.bz2", "a.csv.xz", "a.txt"])
def test_a_file_holds_what_its_suffix_says(tmp_path, name):
    frame = pd.DataFrame({"id": [49_151_001_000.0, 2], "name": ["a,b", "c"]})
    table_writer(frame, tmp_path / name)(tmp_path / name)
    separator = "\t" if "tsv" in name.lower() else ","
    saved = pd.read_csv(tmp_path / name, sep=separator, dtype=str)
    assert saved.to_dict("list") == {"id": ["49151001000", "2"], "name": ["a,b", "c"]}


@pytest.mark.parametrize("name", ["a.xlsx.gz", "a.PARQUET", "a.json.gz", "a.zip"])
def test_a_suffix_of_another_format_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match=r"\.csv or \.tsv"):
        table_writer(pd.DataFrame({"a": [1]}), tmp_path / name)
