import pytest


@pytest.mark.parametrize(
    "name", ["CustomerID", "CUSTOMERID", "cust_id", "Invoice No.", "customer", "zip", "客户编号"]
)
def test_ids_stay_text(load_column, name):
    ids = load_column(["17850.0", "12", "NULL", "13,0"], name=name).frame[name]
    assert ids.fillna("missing").tolist() == ["17850", "12", "missing", "13"]


@pytest.mark.parametrize("name", ["paid", "number_of_cds", "No. of orders", "order_num", "valid"])
def test_measures_with_id_like_names_are_numbers(load_column, name):
    assert load_column(["3", "12"], name=name).frame[name].tolist() == [3, 12]


@pytest.mark.parametrize(
    "cells",
    [
        ["00001", "00002", "23570"],
        ["12345678901234567890", "12345678901234567891"],
        ["+4930123456789", "+4930123456780"],
        [*map(str, range(536365, 536465)), "C536379", "C536383"],
    ],
)
def test_codes_stay_text_under_any_name(load_column, cells):
    assert load_column(cells).frame["value"].tolist() == cells


def test_stray_words_among_numbers_are_missing_and_named(load_column):
    table = load_column(["1", "2", "about 3", "4", "unknown", "6"])
    assert table.frame["value"].sum() == 13
    (note,) = table.notes
    assert "'about 3'" in note and "'unknown'" in note and "rows 4, 6" in note


def test_many_cells_that_carry_a_value_keep_the_column_text_with_a_note(load_column):
    cells = ["0", "1", "2", "3+"] * 10
    table = load_column(cells)
    assert table.frame["value"].tolist() == cells
    assert "'3+'" in table.notes[0]


def test_none_and_na_are_words_among_words(load_column):
    table = load_column([" None ", "NA", "EU", "", "Zoe\u0308"])
    assert table.frame["value"].fillna("blank").tolist() == ["None", "NA", "EU", "blank", "Zoë"]
    assert table.cells["value"][0] == " None "
