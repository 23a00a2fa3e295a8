import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from keenmeans import segment


def test_separate_groups_are_found_named_and_numbered_by_size(customers):
    result = segment(customers)
    assert (result.k, result.clear, result.sizes) == (3, True, [150, 90, 60])
    assert result.labels.tolist() == [1] * 150 + [2] * 90 + [3] * 60
    assert "younger" in result.names[0].lower()
    assert result.names[2].startswith("High Income")
    assert result.profile["median Age"].tolist() == pytest.approx([25, 65, 45], abs=1)
    assert (result.profile["stability"] > 0.95).all()
    assert json.loads(json.dumps(result.summary()))["rows"] == 300


def test_inertia_is_that_of_the_z_scores(customers):
    result = segment(customers, 3)
    X = customers[["Age", "Income (k$)"]]
    Z = (X - X.mean()) / X.std(ddof=0)
    residuals = Z - Z.groupby(result.labels).transform("mean")
    assert result.inertia == pytest.approx((residuals**2).to_numpy().sum())


def test_a_file_and_its_frame_agree_and_the_frame_is_untouched(customers, tmp_path):
    customers.to_csv(tmp_path / "in.csv", index=False)
    before = customers.copy()
    assert segment(tmp_path / "in.csv").summary()["sizes"] == segment(customers).sizes
    pd.testing.assert_frame_equal(customers, before)


@pytest.mark.parametrize("draw", ["normal", "lognormal", "pareto"])
def test_a_continuum_gets_usable_segments_and_is_called_one(draw):
    random = np.random.default_rng(1)
    values = (
        random.pareto(1, (800, 3)) if draw == "pareto" else getattr(random, draw)(size=(800, 3))
    )
    result = segment(pd.DataFrame(values, columns=["a", "b", "c"]))
    assert not result.clear
    assert "continuum" in result.verdict
    assert 3 <= result.k <= 6
    assert min(result.sizes) >= 0.05 * 800
    assert len(set(result.names)) == result.k


def test_a_mistyped_value_neither_takes_a_segment_nor_flattens_its_column(customers):
    customers.loc[299, "Income (k$)"] = 99_999_999
    result = segment(customers)
    assert result.sizes == [150, 90, 60]
    assert result.columns[-1].detail == "1 extreme value capped, z-score"


def test_skewed_columns_are_logged_whatever_their_unit():
    spend = np.random.default_rng(0).lognormal(size=(300, 2))
    results = [segment(pd.DataFrame(spend * unit), 3) for unit in (1e-4, 1e4)]
    assert all("log" in column.detail for column in results[0].columns)
    assert results[0].inertia == pytest.approx(results[1].inertia)


def test_missing_values_are_filled_and_reported(customers):
    customers.loc[:4, "Age"] = [np.nan, np.inf, np.nan, np.nan, np.nan]
    customers.loc[0, "Income (k$)"] = np.nan
    result = segment(customers, 3)
    assert len(result.labels) == 300
    assert result.model.measures[0].fill == customers["Age"][5:].median()
    assert result.columns[2].detail.startswith("5 missing")
    assert "1 row had no measure" in result.notes[0]


def test_each_treatment_can_be_overridden(customers):
    customers.loc[0, "Age"] = 500
    options = {"log": "Income (k$)", "no_log": "Age", "no_cap": "Age", "no_scale": "Age"}
    age, income = segment(customers, 2, fill={"Age": 7}, **options).model.measures
    assert (age.fill, age.log_unit, age.high, age.mean, age.std) == (7, None, None, 0, 1)
    assert income.log_unit is not None


@pytest.mark.parametrize("n_rows", [3, 4, 7, 12])
@pytest.mark.parametrize("n_columns", [1, 3])
def test_tiny_tables_are_segmented_and_reported(n_rows, n_columns):
    result = segment(pd.DataFrame(np.random.default_rng(0).random((n_rows, n_columns))))
    assert sum(result.sizes) == n_rows
    assert "nan" not in result.to_html()


def test_an_input_column_called_segment_is_kept(customers):
    frame = segment(customers.rename(columns={"Plan": "segment"}), 3).frame
    assert frame["segment (input)"].tolist() == customers["Plan"].tolist()
    assert set(frame["segment"]) == {1, 2, 3}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f, {"k": 0}, "k must be"),
        (lambda f: f, {"k": 2.5}, "k must be"),
        (lambda f: f[:4], {"k": 5}, "4 distinct rows"),
        (lambda f: f[:0], {}, "no rows"),
        (lambda f: f[:2], {}, "three rows"),
        (lambda f: f.to_numpy(), {}, "path or a pandas DataFrame"),
        (lambda f: f[["Age", "Age"]], {}, "two columns are named"),
        (lambda f: f.assign(Age=f["Age"] * 1e200), {}, "limit"),
        (lambda f: f, {"columns": "Plan", "log": "Plan"}, "is a category"),
        (lambda f: f, {"log": "Plan"}, "not clustered on"),
        (lambda f: f, {"fill": {"Age": np.nan}}, "finite number"),
    ],
)
def test_bad_input_is_refused_with_its_cause(customers, change, options, message):
    with pytest.raises(ValueError, match=message):
        segment(change(customers), **options)


@pytest.mark.parametrize(("n_noise", "ks"), [(0, [2]), (4, [3, 4, 5, 6])])
def test_two_groups_are_the_answer_only_when_well_apart(n_noise, ks):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 2 + n_noise))
    X[:200, :2] += 8
    result = segment(pd.DataFrame(X))
    assert result.k in ks
    assert ("continuum" in result.verdict) == (result.k > 2)


def test_a_frame_s_objects_are_understood(customers, tmp_path):
    odd = customers.assign(
        Age=customers["Age"].map(Decimal),
        tags=[["a"], ["b"]] * 150,
        flag=pd.arrays.SparseArray([0, 1] * 150),
    )
    result = segment(odd)
    assert result.inertia == segment(customers).inertia
    result.save(tmp_path)
    assert len(pd.read_csv(tmp_path / "segments.csv")) == 300
