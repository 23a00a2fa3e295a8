"""Embeddings are read where they lie, and give the results of their values in float64."""

import sys

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

import keenmeans
from keenmeans import KMeans, KMeansOutlierDetector, MiniBatchKMeans
from keenmeans._rows.checks import as_matrix

SMALL = [np.float16, bfloat16, np.int8]


class Tensor:
    """Offers DLPack, and like a PyTorch tensor refuses it while it tracks gradients."""

    def __init__(self, array, requires_grad=False):
        self._array, self.requires_grad = array, requires_grad
        self.ndim, self.dtype = array.ndim, f"tensor.{array.dtype}"

    def detach(self):
        return Tensor(self._array)

    def float(self):
        return Tensor(self._array.astype(np.float32))

    def __dlpack__(self, **options):
        if self.requires_grad:
            raise BufferError("detach it first")
        return self._array.__dlpack__(**options)


def lists(X):
    return pa.FixedSizeListArray.from_arrays(pa.array(X.reshape(-1)), X.shape[1])


FORMS = {
    "tensor": Tensor,
    "tensor with gradients": lambda X: Tensor(X, True),
    "Arrow": lists,
    "Arrow, chunked": lambda X: pa.chunked_array([lists(X)]),
    "Arrow table": lambda X: pa.table({"vector": lists(X)}),
    "Arrow tensors": pa.FixedShapeTensorArray.from_numpy_ndarray,
    "pandas": lambda X: pd.Series(pd.arrays.ArrowExtensionArray(lists(X))),
    "Polars": lambda X: pl.Series("vector", X),
    "Polars frame": lambda X: pl.Series("vector", X).to_frame(),
}


@pytest.fixture
def X(make_groups):
    return make_groups(300, 21, 5, dtype=np.float32) * 5


@pytest.mark.parametrize("dtype", [*SMALL, np.uint8, np.float64])
@pytest.mark.parametrize(
    "options", [{}, {"effort": "quick"}, {"metric": "cosine"}, {"trim": 0.1}], ids=str
)
@pytest.mark.parametrize(("n", "d"), [(9000, 3), (3300, 53)])
def test_a_column_slice_of_any_type_fits_as_its_values(make_groups, dtype, options, n, d):
    X = (make_groups(n, d + 4, 5) * 4 + 50 * (dtype is np.uint8)).clip(-127, 127)
    X = (abs(X) if dtype is np.uint8 else X).astype(dtype)[::-1, 1:-3]
    wide = X.astype(np.float64, order="C")
    model, expected = (KMeans(6, max_iter=5, random_state=0, **options).fit(A) for A in (X, wide))
    assert np.shares_memory(as_matrix(X).values, X)
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_, strict=True)
    assert_array_equal(model.predict(X), expected.labels_)
    assert_array_equal(model.predict(X[:9]), expected.labels_[:9])
    assert_array_equal(model.nearest(X[:50], 2), expected.nearest(wide[:50], 2))
    assert_array_equal(model.transform(X[:50]), expected.transform(wide[:50]))


@pytest.mark.parametrize("dtype", SMALL)
@pytest.mark.parametrize(
    "call",
    [
        lambda X, y: KMeans(3, random_state=0).fit(da.from_array(X, 100)).cluster_centers_,
        lambda X, y: KMeans(3, random_state=0).fit(np.asfortranarray(X)).cluster_centers_,
        lambda X, y: KMeans(3, random_state=0).fit(X[:, :1]).cluster_centers_,
        lambda X, y: KMeans(3, init=lambda X, k, random_state: X[:k]).fit(X).cluster_centers_,
        lambda X, y: KMeans.from_centers(X[:4]).cluster_centers_,
        lambda X, y: MiniBatchKMeans(3, random_state=0).fit(X, None, y).cluster_centers_,
        lambda X, y: KMeansOutlierDetector(3, random_state=0).fit(X).score_samples(X),
        lambda X, y: keenmeans.kmeans_plusplus(X, 3, random_state=0)[0],
        lambda X, y: keenmeans.silhouette_score(X, y),
        lambda X, y: keenmeans.silhouette_score(X, y, metric="manhattan"),
        lambda X, y: keenmeans.davies_bouldin_score(X, y),
    ],
)
def test_small_types_work_everywhere(X, dtype, call):
    X, y = X.astype(dtype), np.arange(len(X)) % 5
    assert_allclose(call(X, y), call(X.astype(np.float64), y), 1e-6)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_half_value_is_placed(X, dtype, value, cause):
    X = X.astype(dtype)
    X[17, 6] = value
    for call in (KMeans(3).fit, KMeans.from_centers(np.eye(3, 18)).predict):
        with pytest.raises(ValueError, match=f"{cause}.*row 17, column 4"):
            call(X[:, 2:-1])


@pytest.mark.parametrize("dtype", SMALL)
def test_a_slice_of_a_mapped_file_keeps_the_memory_promise(
    make_groups, tmp_path, peak_memory, dtype
):
    stored = np.memmap(tmp_path / "rows", dtype, "w+", shape=(20_000, 300))
    stored[:] = make_groups(*stored.shape, 8)
    X, model = stored[:, :256], KMeans(8, n_threads=2, random_state=0)
    assert peak_memory(lambda: model.fit(X).predict(X)) < 0.6 * X.nbytes + 100 * len(X)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_tensors_and_vector_columns_are_not_copied(X, form, dtype):
    X = X.astype(dtype)
    given = FORMS[form](X)
    assert np.shares_memory(as_matrix(given).values, as_matrix(given).values)
    model, expected = (KMeans(5, random_state=0).fit(rows) for rows in (given, X))
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_, strict=True)
    assert_array_equal(model.predict(given), model.predict(X))


def test_a_bfloat16_tensor_with_and_without_ml_dtypes(X, monkeypatch):
    X = X.astype(bfloat16)
    assert np.shares_memory(as_matrix(Tensor(X)).values, X)
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    assert_array_equal(as_matrix(Tensor(X)).values, X.astype(np.float32), strict=True)


def test_slices_and_chunks_of_a_vector_column(X):
    column = pa.chunked_array([lists(X)[7:90], lists(X)[90:]])
    for given in (column, column[:50], lists(X)[7:], pl.Series(column), pl.Series(X)[7:]):
        assert_array_equal(as_matrix(given).values, X[7:][: len(given)], strict=True)


@pytest.mark.parametrize("form", [lambda column: column, pl.Series])
@pytest.mark.parametrize("kind", [pa.int8(), pa.float32()])
@pytest.mark.parametrize("gap", [None, [None, 1]])
def test_a_null_vector_or_element_is_missing(form, kind, gap):
    column = pa.array([[0, 0], [1, 2], [3, 4], gap], pa.list_(kind, 2))[1:]
    with pytest.raises(ValueError, match=r"NaN.*row 2, column 0"):
        KMeans(2).fit(form(column))


@pytest.mark.parametrize("form", [lambda column: column, pl.Series])
def test_vectors_of_times_are_refused(form):
    with pytest.raises(ValueError, match="dates"):
        KMeans(2).fit(form(lists(np.eye(3).astype("m8[ms]"))))
