"""Numbers that say who, where or when are told from measures, in any language. Synthetic data."""

import numpy as np
import pandas as pd
import pytest

from keenmeans._tables.preparing.repeats import transaction_notes
from keenmeans._tables.preparing.roles import assign_roles, measures_of
from keenmeans._tables.preparing.source import open_table

N = 300
RANDOM = np.random.default_rng(0)
SPEND = RANDOM.normal(500, 90, N).round(2)
UNKNOWN = "ಅಂಕಣ"  # a header that no word list has


def whole(low, high):
    return RANDOM.integers(low, high + 1, N)


def measures(columns, **overrides):
    return measures_of(assign_roles(open_table(pd.DataFrame(columns)), **overrides))


LABELS = {
    "postcodes of a country": whole(10_000, 99_999),
    "postcodes of a city": RANDOM.choice(RANDOM.integers(10_115, 14_199, 40), N),
    "card numbers of one series": whole(7_100_000, 7_160_000),
    "shared phone numbers": np.repeat(whole(6 * 10**9, 10**10 - 1)[: N - 5], [6] + [1] * (N - 6)),
    "customers who come back": whole(1001, 1060),
    "years": whole(1950, 2005),
    "months": whole(1, 12),
    "days of the month": whole(1, 31),
    "hours": whole(0, 23),
    "year and month": 100 * whole(2019, 2024) + whole(1, 12),
    "serial days": whole(44_562, 45_262),
}
AMOUNTS = {
    "incomes": RANDOM.lognormal(10.8, 0.4, N).round(),
    "incomes in one band": RANDOM.normal(52_000, 9_000, N).round(),
    "round salaries": 500 * whole(20, 199),
    "list prices": RANDOM.choice(1000 * np.arange(10, 99) + 990, N),
    "large sums": RANDOM.lognormal(19, 1.2, N).round(),
    "ages": whole(18, 80),
    "scores": whole(300, 850),
    "counts that end at twelve": np.minimum(RANDOM.geometric(0.25, N), 12),
    "counts that end at 31": np.minimum(RANDOM.geometric(0.09, N), 31),
}


@pytest.mark.parametrize("kind", LABELS)
def test_labels_are_known_by_their_shape_and_can_still_be_named(kind):
    columns = {"spend": SPEND, UNKNOWN: LABELS[kind]}
    assert measures(columns) == ["spend"]
    assert measures(columns, include=UNKNOWN) == ["spend", UNKNOWN]


@pytest.mark.parametrize("kind", AMOUNTS)
def test_amounts_under_an_unknown_header_stay_measures(kind):
    assert measures({"spend": SPEND, UNKNOWN: AMOUNTS[kind]}) == ["spend", UNKNOWN]


def test_a_first_column_of_different_numbers_of_one_length_is_the_key():
    numbers = RANDOM.choice(np.arange(2000, 6000), N, replace=False)
    assert measures({UNKNOWN: numbers, "spend": SPEND}) == ["spend"]
    assert measures({"Income": numbers, "spend": SPEND}) == ["Income", "spend"]
    assert measures({UNKNOWN: AMOUNTS["ages"], "spend": SPEND}) == [UNKNOWN, "spend"]
    bell = np.unique(AMOUNTS["incomes in one band"])
    assert measures({UNKNOWN: bell, "spend": SPEND[: len(bell)]}) == [UNKNOWN, "spend"]


@pytest.mark.parametrize(
    ("header", "values", "is_measure"),
    [
        ("Loyalty Number", whole(1000, 4000), False),
        ("Müşteri No", RANDOM.choice(9000, N, replace=False), False),
        ("PLZ", whole(1010, 9992), False),
        ("Geburtsjahr", whole(1940, 2005), False),
        ("Enrollment Month", whole(3, 11), False),
        ("Latitude", RANDOM.uniform(-50, 60, N).round(2), False),
        ("Gehalt", whole(10_000, 99_999), True),
        ("Tenure (months)", whole(1, 12), True),
        ("Logins last month", whole(1, 12), True),
        ("Spend year", whole(100, 9000), True),
        ("Contact", whole(0, 500), True),
        ("Longitud", RANDOM.normal(44, 5, N).round(1), True),
        ("Lat", whole(18, 80), True),
    ],
)
def test_a_header_is_believed_where_the_values_agree(header, values, is_measure):
    assert (header in measures({"spend": SPEND, header: values})) == is_measure


@pytest.mark.parametrize(
    "box",
    [(25, 49, -124, -67), (50, 56, -5, 1.7), (-38, -27, 138, 153), (126.8, 127.2, 37.4, 37.7)],
)
def test_a_pair_of_coordinates_is_known_by_its_shape(box):
    pair = {"ಅ": RANDOM.uniform(*box[:2], N).round(5), "ಆ": RANDOM.uniform(*box[2:], N).round(5)}
    assert measures({"spend": SPEND, **pair}) == ["spend"]
    assert measures(pair) == list(pair)


def test_short_names_of_coordinates_are_believed_as_a_pair():
    pair = {"lat": RANDOM.uniform(-50, 60, N), "long": RANDOM.uniform(-170, 170, N)}
    assert measures({"spend": SPEND, **pair}) == ["spend"]


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.random((2, N)).round(6),
        RANDOM.normal(0, 2, (2, N)).round(6),
        RANDOM.lognormal(3, 0.5, (2, N)).round(4),
        RANDOM.normal(50, 3, (2, N)),
    ],
    ids=["shares", "components", "averages", "unrounded"],
)
def test_other_fine_numbers_are_no_coordinates(values):
    assert measures({"spend": SPEND, "a": values[0], "b": values[1]}) == ["spend", "a", "b"]


@pytest.mark.parametrize("header", ["Customer ID", UNKNOWN])
@pytest.mark.parametrize("spell", ["C{:03}".format, int])
def test_a_log_is_told_from_a_table_of_customers(header, spell):
    def notes(n_customers):
        ids = [spell(1 + row % n_customers) for row in range(N)]
        days = pd.date_range("2024-01-01", periods=N)
        return transaction_notes(open_table(pd.DataFrame({header: ids, "d": days, "x": SPEND})))

    assert "rfm" in notes(40)[0]
    assert notes(N) == []
