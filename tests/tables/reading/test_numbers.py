import numpy as np
import pytest

from keenmeans._tables.reading import read_table


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "-0.5"], [1234.5, 12, -0.5]),
        (["1.234,5", "12", "1.200"], [1234.5, 12, 1200]),
        (["1,200", "1,234,567"], [1200, 1234567]),
        (["1,200", "0,125"], [1.2, 0.125]),
        (["1 234,5", "1\u00a0000", "2\u202f000"], [1234.5, 1000, 2000]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567]),
        (["$1,200 ", " $-   ", "($35.50)", "$(4)", "-$7", "$-8"], [1200, 0, -35.5, -4, -7, -8]),
        (["12,50 €", "€ 3", "4 EUR", "(5,00) €"], [12.5, 3, 4, -5]),
        (["R$ 5,50", "R$ 1.000,00"], [5.5, 1000]),
        (["12-", "\u22123", "+4", "(5)"], [-12, -3, 4, -5]),
        (["40%", "2.5 %", "-1%"], [40, 2.5, -1]),
        (["40%", "0.5", "25%"], [40, 50, 25]),
        (["1.5E+03", "2e-2", ".5", "7."], [1500, 0.02, 0.5, 7]),
        (["1,5E-03", "(2,5)"], [0.0015, -2.5]),
        (["\uff11\uff12", "3"], [12, 3]),
        (["$15k", "$1.5K", "$900"], [15000, 1500, 900]),
        (["1.5万元", "300元"], [15000, 300]),
        (["12 kg", "3.5kg", "4"], [12, 3.5, 4]),
        (["1 day", "3 days"], [1, 3]),
        (["1", "", "n/a", "#DIV/0!", "inf", "-", "2"], [1, *[np.nan] * 5, 2]),
    ],
)
def test_numbers_are_read_as_written(load_column, cells, expected):
    table = load_column(cells)
    np.testing.assert_array_equal(table.frame["value"].to_numpy(), expected)
    assert table.cells["value"].tolist() == cells


def test_whole_numbers_are_integers_however_spelled(load_column):
    assert load_column(["12.0", "3"]).frame["value"].dtype == np.int64


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_a_mark_before_three_digits_needs_the_option(load_column, mark, other):
    cells = [f"1{mark}200", f"3{mark}450"]
    table = load_column(cells)
    assert table.frame["value"].tolist() == cells
    assert cells[0] in table.doubts["value"].why and table.doubts["value"].option == "decimal"
    assert table.decimal is None
    assert load_column(cells, decimal=mark).frame["value"].tolist() == [1.2, 3.45]
    assert load_column(cells, decimal=other).frame["value"].tolist() == [1200, 3450]


def test_read_table_stops_at_a_doubt(tmp_path):
    (tmp_path / "a.csv").write_text('name,spend\na,"1,200"\nb,"3,450"\n')
    with pytest.raises(ValueError, match=r"'spend'.*'1,200'.*decimal="):
        read_table(tmp_path / "a.csv")


def test_another_column_settles_the_mark(load):
    table = load("a;b\n1.200;0,5\n3.450;2\n")
    assert table.frame["a"].tolist() == [1200, 3450]
    assert table.decimal == ","


def test_columns_that_disagree_settle_nothing(load):
    table = load("a;b;c\n1.200;0,5;0.5\n3.450;2;1\n")
    assert list(table.doubts) == ["a"]
    assert table.frame["b"][0] == table.frame["c"][0] == 0.5


def test_comma_separated_files_have_decimal_points(load_column):
    assert load_column(["1.200", "3.451"], delimiter=",").frame["value"].tolist() == [1.2, 3.451]
    assert load_column(["1,200", "850"], delimiter=",").frame["value"].tolist() == [1200, 850]


def test_an_option_that_the_column_contradicts_is_questioned(load_column):
    assert "'2.5'" in load_column(["1.200", "2.5"], decimal=",").doubts["value"].why


def test_a_spelling_far_down_a_long_column_counts(load_column):
    cells = [str(n) for n in range(3000)]
    cells[1501] = "2,5"
    assert load_column(cells).frame["value"][1501] == 2.5


@pytest.mark.parametrize("cells", [["$5", "€6", "$7"], ["5 kg", "600 g"]])
def test_mixed_units_are_not_added_up(load_column, cells):
    table = load_column(cells)
    assert table.frame["value"].tolist() == cells
    assert "mixes" in table.notes[0]
