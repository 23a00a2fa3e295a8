"""Masks and times are never read as numbers, and frames keep their column names."""

import datetime

import dask.array as da
import dask.dataframe as dd
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from keenmeans import KMeans, silhouette_samples

SPANS = np.array([1, 2, "NaT"], "m8[ms]")
DATES = np.array(["2020-01-01", "2020-01-02", "2021-01-01"], "M8[ms]")
MASKED = np.ma.masked_equal([[1.0, 2], [3, 4], [5, 6]], 3)
TIMES = {
    "durations": SPANS,
    "dates": DATES,
    "mixed list": [SPANS[0], 1.5, 2],
    "pandas": pd.Series(SPANS),
    "pandas, zoned": pd.Series(DATES).dt.tz_localize("UTC"),
    "pandas, categories": pd.Series(DATES).astype("category"),
    "pandas, Arrow": pd.Series(SPANS).astype("duration[ms][pyarrow]"),
    "polars": pl.Series(DATES),
    "polars, times": pl.Series([datetime.time(1)] * 3),
    "Arrow": pa.array(SPANS),
}


def as_table(column):
    columns = {"size": [1.0, 2, 3], "when": column}
    if isinstance(column, pd.Series):
        return pd.DataFrame(columns)
    if isinstance(column, pl.Series):
        return pl.DataFrame(columns)
    if isinstance(column, pa.Array):
        return pa.table(columns)
    return column[:, None] if isinstance(column, np.ndarray) else [[value] for value in column]


@pytest.mark.parametrize("kind", TIMES)
def test_times_are_refused_in_rows_and_weights(kind):
    table = as_table(TIMES[kind])
    with pytest.raises(
        ValueError, match=r"'when'.*dates" if hasattr(table, "columns") else "dates"
    ):
        KMeans(2).fit(table)
    with pytest.raises(ValueError, match="sample_weight holds dates"):
        KMeans(2).fit(np.eye(3), sample_weight=TIMES[kind])


def test_times_are_refused_in_a_dask_frame():
    with pytest.raises(ValueError, match="dates"):
        KMeans(2).fit(dd.from_pandas(as_table(TIMES["pandas"]), 2))


@pytest.mark.filterwarnings("ignore:.*converting a masked element")
@pytest.mark.parametrize("form", [np.ma.asarray, list])
def test_masks_are_refused_in_rows_and_weights(form):
    with pytest.raises(ValueError, match="X has masked"):
        KMeans(2).fit(form(MASKED))
    for X in (np.eye(3), da.eye(3)):
        with pytest.raises(ValueError, match="sample_weight has masked"):
            KMeans(2).fit(X, sample_weight=form(MASKED[:, 0]))


def test_a_dask_frame_keeps_and_checks_its_names(make_groups):
    frame = dd.from_pandas(pd.DataFrame(make_groups(60, 2, 3), columns=["a", "b"]), 2)
    model = KMeans(3, random_state=0).fit(frame)
    assert list(model.feature_names_in_) == ["a", "b"]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a"]])


@pytest.mark.parametrize("beside", [1, 1e12])
@pytest.mark.parametrize("zero_centre", [False, True])
def test_tiny_float32_distances_survive_beside_a_constant_column(random, beside, zero_centre):
    X = np.c_[np.full(50, beside), random.normal(size=50) * 1e-24].astype("f4")
    centers = np.array([[beside, 0], [0, 1]], "f4") if zero_centre else X[:3]
    found = KMeans.from_centers(centers).transform(X)
    assert_allclose(found, np.sqrt(oracle.squared_distances(X, centers)), 1e-6)
    labels = X[:, 1] > 0
    assert_allclose(silhouette_samples(X, labels), oracle.silhouettes(X, labels), atol=1e-5)
