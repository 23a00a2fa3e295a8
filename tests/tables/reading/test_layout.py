import pytest

HEADER = "name,city,age,spend\n"
ROWS = ["Ann,Oslo,31,10.5\n", "Bob,Rome,45,20\n", "Cy,Oslo,27,7\n", "Di,Bern,52,40\n"]
BODY = "".join(ROWS)
TOP, BOTTOM = "".join(ROWS[:2]), "".join(ROWS[2:])


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("Customers, by city\n\n" + HEADER + BODY, "Customers by city"),
        (",,,\n,Report,,\nExported:,2024-01-01,,\n" + HEADER + BODY, "Exported"),
        ("# one, two, three, four, five\n" + HEADER + BODY, "# one"),
        ("Who,,Figures,\n" + HEADER + BODY, "Figures"),
        ("Who,Who,Figures,Figures\n" + HEADER + BODY, "Figures"),
        (HEADER + ",,years,$\n" + BODY, "years"),
        (HEADER + TOP + "\n , ,,\n" + BOTTOM, "rows 4, 5"),
        (HEADER + TOP + "# checked\n" + BOTTOM, "# checked"),
        (HEADER + TOP + "\ufeff" + HEADER + BOTTOM, "repeated header"),
        (HEADER + BODY + "Total,,155,77.5\n", "total row (row 6)"),
        (HEADER + BODY + ",Grand Total:,,99\n", "Grand Total"),
        (HEADER + BODY + ",,155,77.5\n", "total row"),
        (HEADER + "Total,,155,77.5\n" + BODY, "total row"),
        (HEADER + TOP + "North Total,,,30.5\n" + BOTTOM + "South Total,,,47\n", "2 total rows"),
        (HEADER + BODY + "Total,,,77.5\nAverage,,38.75,19.4\n\nSource: CRM,,,\n", "2 footer rows"),
        (HEADER + BODY + "(4 rows)\n", "footer"),
        (HEADER + BODY + "\ncity,,mean,sum\nOslo,,29,17.5\n", "second-table"),
        (HEADER + BODY.replace("\n", ",,\n"), "surplus"),
        ("," + HEADER + "".join("," + row for row in ROWS), "empty column"),
    ],
)
def test_what_surrounds_the_table_is_skipped_with_a_note(load, text, noted):
    table = load(text)
    assert table.frame.equals(load(HEADER + BODY).frame)
    assert table.cells.shape == table.frame.shape
    assert noted in " ".join(table.notes)


def test_a_tidy_file_has_no_notes(load):
    assert load(HEADER + BODY).notes == []


@pytest.mark.parametrize(
    "row", ["Total,Paris,40,90\n", "Total Wine,,40,90\n", "Eve,,,\n", ",,33,5\n", "Max,,33,5\n"]
)
@pytest.mark.parametrize("place", [0, 2, 4])
def test_records_that_resemble_summaries_are_kept(load, row, place):
    assert len(load(HEADER + "".join([*ROWS[:place], row, *ROWS[place:]])).frame) == 5


def test_a_file_without_names_keeps_its_first_row(load):
    table = load(BODY)
    assert list(table.frame) == ["column_1", "column_2", "column_3", "column_4"]
    assert len(table.frame) == 4


@pytest.mark.parametrize(
    "names", ["name,2022,2023,2024", "name,2024-01-31,2024-02-29,2024-03-31", "id,0,1,2"]
)
def test_years_and_dates_can_be_names(load, names):
    assert list(load(f"Sales\n{names}\na,5,3,8\nb,2,9,4\n").frame) == names.split(",")


def test_every_column_gets_a_name_of_its_own(load):
    table = load(',a,a,"two\nlines ",empty\n0,1,2,3,\n1,5,7,9,\n')
    assert list(table.frame) == ["column_1", "a", "a_3", "two lines", "empty"]


@pytest.mark.parametrize(
    "top", ["id,Sales,,Cost,\n,Q1,Q2,Q1,Q2\n", ",Sales,,Cost,\nid,Q1,Q2,Q1,Q2\n"]
)
def test_group_names_tell_repeated_names_apart(load, top):
    table = load(top + "a,1,5,3,4\nb,5,6,2,8\n")
    assert list(table.frame) == ["id", "Sales Q1", "Sales Q2", "Cost Q1", "Cost Q2"]
    assert len(table.frame) == 2


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("City", ["Graz", "Linz"] * 3),
        ("Account", ["C1", "C2", "C3", "C4"]),
        ("Name", ["Ann", "Bob", "Cy", "Di"]),
    ],
)
def test_two_columns_can_have_a_group_name_each(load, name, cells):
    body = "".join(f"{cell},{n * n + 7}\n" for n, cell in enumerate(cells))
    table = load(f"Details,Values\n{name},Spend\n{body}")
    assert list(table.frame) == [name, "Spend"]
    assert table.frame[name].tolist() == cells


def test_a_first_record_with_a_word_for_its_number_is_not_a_header(load):
    table = load("name,spend\nAnn,pending\nBob,5\nCy,9\nDi,2\nEve,7\n")
    assert list(table.frame) == ["name", "spend"]
    assert len(table.frame) == 5


def test_short_and_long_rows_keep_their_place(load):
    table = load(HEADER + TOP + "Eve,Graz,33\nFay,Linz,20,3,call back\n" + BOTTOM)
    assert table.frame["name"].tolist() == ["Ann", "Bob", "Eve", "Fay", "Cy", "Di"]
    assert table.cells["column_5"][3] == "call back"
    assert "row 4" in table.notes[0] and "row 5" in table.notes[1]


@pytest.mark.parametrize("row", ["Lee, Eve,Graz,33,5\n", "Eve,Graz,33,1,200\n"])
def test_a_row_shifted_by_an_unquoted_separator_is_refused(load, row):
    with pytest.raises(ValueError, match=r"row 4 .* 5 fields where the header has 4"):
        load(HEADER + TOP + row + BOTTOM)


@pytest.mark.parametrize("text", ["", "\n \n", ",,\n,,\n", HEADER])
def test_a_file_without_data_is_refused(load, text):
    with pytest.raises(ValueError, match=r"empty|no rows"):
        load(text)


def test_unquoted_decimal_commas_are_refused(load):
    with pytest.raises(ValueError, match="3 fields where the header has 2"):
        load("name,spend\nAnn,10,50\nBob,7,25\n")


@pytest.mark.parametrize("separator", "\t ")
def test_unnamed_row_numbers_do_not_shift_the_names(load, separator):
    frame = load("age spend\n1 31 10\n2 45 20\n3 27 7\n".replace(" ", separator)).frame
    assert frame["age"].tolist() == [31, 45, 27]
