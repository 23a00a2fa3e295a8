import numpy as np
import pytest

from keenmeans._tables.outliers import rank_outliers


def test_planted_rows_rank_first_with_the_column_that_makes_them_odd(customers):
    customers.loc[10, "Age"] = 250
    customers.loc[200, "Income (k$)"] = -60
    ranking = rank_outliers(customers)
    first, second = ranking.top(2)
    assert (first["row"], first["id"], second["row"]) == (11, "00010", 201)
    assert [(r["column"], r["value"]) for r in first["reasons"]] == [("Age", 250)]
    assert second["reasons"][0]["column"] == "Income (k$)"

    rows = ranking.rows()
    assert rows["unusual_columns"].iloc[0] == "Age (high)"
    assert rows["unusual_columns"].iloc[1].startswith("Income (k$) (low)")
    assert sorted(rows["input_row"]) == list(range(1, 301))
    assert rows["outlier_score"].is_monotonic_decreasing


def test_an_odd_combination_of_ordinary_values_is_found(customers):
    customers.loc[0, ["Age", "Income (k$)"]] = [68, 95]
    assert rank_outliers(customers).top(1)[0]["row"] == 1


def test_the_one_exception_in_a_column_is_found(customers):
    customers["Refunds"] = np.where(customers.index == 42, 900.0, 0.0)
    (found,) = rank_outliers(customers).top(1)
    assert found["row"] == 43
    assert found["reasons"][0]["usual"] == pytest.approx(0, abs=1e-6)


def test_a_copy_of_a_column_whose_name_ends_in_id_is_not_the_id(customers):
    table = customers[["Age"]].assign(paid=customers["Income (k$)"])
    table["tax"] = table["paid"] / 5
    assert rank_outliers(table).top(1)[0]["id"] is None
