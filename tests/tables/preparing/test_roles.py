import numpy as np
import pandas as pd
import pytest

from keenmeans._tables.preparing.roles import MOST_MEASURES, assign_roles
from keenmeans._tables.preparing.source import open_table

N = 200
RANDOM = np.random.default_rng(0)
SPEND = RANDOM.normal(500, 90, N).round(2)


def roles_of(columns, /, **overrides):
    table = open_table(pd.DataFrame({"spend": SPEND, **columns}))
    return {column.name: column for column in assign_roles(table, **overrides)}


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("CustomerID", RANDOM.integers(0, 10**6, N), "ignored"),
        ("Account number", RANDOM.integers(0, 10**6, N), "ignored"),
        ("Postal Code", RANDOM.integers(10**4, 10**5, N), "ignored"),
        ("客户编号", RANDOM.integers(0, 10**6, N), "ignored"),
        ("x", RANDOM.permutation(N), "ignored"),
        ("x", RANDOM.choice(N + 50, N, replace=False), "ignored"),
        ("x", RANDOM.integers(10**9, 10**10, N), "ignored"),
        ("x", np.full(N, 3.5), "ignored"),
        ("x", np.full(N, np.nan), "ignored"),
        ("x", np.where(np.arange(N) < 50, RANDOM.random(N), np.nan), "ignored"),
        ("x", np.where(np.arange(N) < 2, 50.5, 0), "ignored"),
        ("x", pd.date_range("2024-01-01", periods=N), "ignored"),
        ("x", [f"note {i}" for i in range(N)], "ignored"),
        ("tax", (SPEND * 0.2).round(2), "ignored"),
        ("x", RANDOM.integers(0, 2, N), "category"),
        ("x", RANDOM.random(N) < 0.5, "category"),
        ("x", RANDOM.integers(1, 4, N), "category"),
        ("x", RANDOM.choice(["a", "b"], N), "category"),
        ("MonthNumber", RANDOM.integers(1, 13, N), "category"),
        ("Store", RANDOM.integers(1, 40, N), "category"),
        ("Age", RANDOM.integers(18, 80, N), "measure"),
        ("Paid", RANDOM.integers(1, 900, N), "measure"),
        ("Number of orders", RANDOM.integers(1, 6, N), "measure"),
        ("Visits per month", RANDOM.integers(0, 20, N), "measure"),
        ("Income", np.sort(RANDOM.choice(10**5, N, replace=False)), "measure"),
    ],
)
def test_a_column_gets_the_role_its_header_and_values_suggest(name, values, role):
    roles = roles_of({name: values})
    assert (roles[name].role, roles["spend"].role) == (role, "measure")


def test_one_huge_row_does_not_make_columns_duplicates():
    a, b = RANDOM.random((2, N))
    a[0] = b[0] = 1e9
    roles = roles_of({"a": a, "b": b})
    assert roles["a"].role == roles["b"].role == "measure"


def test_every_role_can_be_overridden():
    columns = {"kids": RANDOM.integers(0, 3, N), "age": RANDOM.integers(18, 80, N)}
    roles = roles_of(columns, include="kids", describe="AGE", ignore=["spend"])
    assert [column.role for column in roles.values()] == ["ignored", "measure", "category"]
    roles = roles_of(columns, columns="kids,age")
    assert [column.role for column in roles.values()] == ["ignored", "measure", "measure"]


def test_a_survey_of_ratings_is_clustered_on_them():
    answers = {f"Q{i}": RANDOM.integers(1, 6, N) for i in range(4)}
    roles = roles_of(answers, ignore="spend")
    assert all(roles[name].role == "measure" for name in answers)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"columns": "spent"}, "did you mean 'spend'"),
        ({"include": "spend", "ignore": "spend"}, "two roles"),
        ({"ignore": "spend"}, "columns="),
    ],
)
def test_impossible_overrides_are_refused(overrides, message):
    with pytest.raises(ValueError, match=message):
        roles_of({}, **overrides)


def test_too_many_measures_are_refused():
    with pytest.raises(ValueError, match="limit"):
        assign_roles(open_table(pd.DataFrame(RANDOM.random((6, MOST_MEASURES + 1)))))
