import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *(
            (cell, "2024-03-25")
            for cell in (
                *("2024-03-25", "2024/3/25", "2024.03.25", "2024年3月25日", "20240325"),
                *("25/03/2024", "3/25/2024", "25-03-24", "25.3.2024", "25 Mar 2024", "25-MAR-24"),
                *("March 25, 2024", "Mon, 25th March 2024", "25. März 2024", "25MAR2024"),
                "2024년 3월 25일",
                *("25 de marzo de 2024", "45376", "1711324800", "1711324800000"),
            )
        ),
        ("2024-03-25T08:26:00", "2024-03-25 08:26"),
        ("2024-03-25 08:26:01.250", "2024-03-25 08:26:01.25"),
        ("3/25/2024 8:26", "2024-03-25 08:26"),
        ("3/25/2024 12:05:09 AM", "2024-03-25 00:05:09"),
        ("Mar 25, 2024, 1:05 pm", "2024-03-25 13:05"),
        ("2024-03-25T08:26:00Z", "2024-03-25 08:26"),
        ("2024-03-25T08:26:00+05:30", "2024-03-25 08:26"),
        ("2024-03-25 22:00:00-0330", "2024-03-25 22:00"),
        ("45376.5", "2024-03-25 12:00"),
        ("25/03/57", "1957-03-25"),
    ],
)
def test_dates_are_read_as_written(load_column, cell, expected):
    dates = load_column([cell, "", cell], name="Order Date").frame["Order Date"]
    assert dates.dtype == "datetime64[us]"
    assert dates[0] == pd.Timestamp(expected)
    assert pd.isna(dates[1])


def test_day_and_month_order_is_never_guessed(load_column):
    cells = ["01/02/2024", "03/04/2024"]
    table = load_column(cells)
    assert (
        "'01/02/2024'" in table.doubts["value"].why and table.doubts["value"].option == "date_order"
    )
    assert table.frame["value"].tolist() == cells
    assert load_column(cells, date_order="dmy").frame["value"].dt.month.tolist() == [2, 4]
    assert load_column(cells, date_order="mdy").frame["value"].dt.month.tolist() == [1, 3]


def test_one_late_day_settles_every_date_column(load):
    table = load("a,b\n01/02/2024,03/04/2024\n01/13/2024,05/06/2024\n")
    assert table.frame["b"].dt.month.tolist() == [3, 5]
    assert table.date_order == "mdy"


def test_a_column_in_both_orders_is_a_doubt(load_column):
    assert "value" in load_column(["13/01/2024", "01/13/2024", "01/02/2024"]).doubts


def test_dates_with_points_have_the_day_first(load_column):
    assert load_column(["01.02.2024", "01.03.2024"]).frame["value"].dt.month.tolist() == [2, 3]


@pytest.mark.parametrize("cell", ["2024-02-30", "2024-01-01 25:00", "2024-01-01 10:xx", "soon"])
def test_an_impossible_date_is_missing_and_noted(load_column, cell):
    table = load_column(["2024-01-05", cell, "2024-01-06"])
    assert table.frame["value"].isna().tolist() == [False, True, False]
    assert cell in table.notes[0]


@pytest.mark.parametrize(
    "name", ["income", "Total paid", "Sales to date", "days since signup date"]
)
def test_amounts_in_the_range_of_serial_days_stay_numbers(load_column, name):
    assert load_column(["45000", "45376"], name=name).frame[name].tolist() == [45000, 45376]


def test_compact_dates_need_no_telling_name(load_column):
    days = pd.date_range("1997-01-25", periods=12)
    assert load_column(days.strftime("%Y%m%d")).frame["value"].tolist() == days.tolist()


def test_a_short_year_may_come_first(load_column):
    days = pd.date_range("2024-01-01", periods=60)
    assert load_column(days.strftime("%y/%m/%d")).frame["value"].tolist() == days.tolist()


def test_dates_half_converted_by_a_spreadsheet_are_put_back(load_column):
    days = pd.date_range("2024-01-01", periods=60)
    cells = [day.strftime("%Y-%d-%m" if day.day <= 12 else "%d/%m/%Y") for day in days]
    assert load_column(cells).frame["value"].tolist() == days.tolist()
