"""Prepared centres give the reference's nearest centres, in its order, from few distances."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse


@pytest.fixture
def searches(kernels, describe, encodings):
    return lambda centers: [
        kernels.PreparedCenters(describe(centers), encoding)
        for encoding in encodings(centers.shape[1])
        if encoding != kernels.FLOAT32
    ]


def assert_exact(searches, data, X, centers, counts):
    distances = oracle.squared_distances(X, centers)
    order = distances.argsort(axis=1, kind="stable")
    for search in searches:
        for count in counts:
            indices, found, _ = search.nearest(data, count)
            assert_array_equal(indices, order[:, :count])
            assert_array_equal(found, np.take_along_axis(distances, indices, 1))


def test_hostile_rows_get_the_reference_order(searches, describe, hostile, centers_for):
    for X in hostile((43, 1), (37, 3), (50, 21), (35, 130)):
        for k in (1, 7, 150):
            centers = centers_for(X, k)
            if k == 150 and X.dtype == np.float32:
                centers = centers.astype(np.float32)
            found, counts = searches(centers), {1, min(k, 2), min(k, 19), k}
            assert_exact(found, describe(X, n_threads=2), X, centers, counts)
            labels = found[-1].ask(X[:2], False, 1)
            assert labels is None or (labels == oracle.nearest(X[:2], centers)[0]).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("far", [1e-30, 1e-9, 1e3, 1e7, 3e12, 2e14, 1e16, 1e30])
def test_rows_or_some_centres_on_quite_another_scale(searches, describe, random, dtype, far):
    X, centers = random.normal(size=(2, 90, 24)).astype(dtype)
    X[::2] *= far
    assert_exact(searches(centers), describe(X), X, centers, [1, 5, 90])
    centers[::30] *= far
    assert_exact(searches(centers), describe(X), X, centers, [1, 5, 90])


def test_centres_whose_differences_overflow_float32(searches, describe, random):
    centers = (random.normal(size=(80, 16)) * 1e28).astype("f4")
    centers[:, 0] = 2e38
    centers[[4, 9], 0] = -2e38, -3e38
    X = centers[::3] * np.linspace(-1, 1, 27)[:, None]
    assert_exact(searches(centers), describe(X), X, centers, [1, 3, 80])


def test_every_number_of_rows_in_a_panel(searches, describe, random):
    X, centers = random.normal(size=(2, 70, 40)).astype("f4")
    found = searches(centers)
    for n in range(1, 35):
        assert_exact(found, describe(X[:n]), X[:n], centers, [3])


@pytest.mark.parametrize("count", [1, 16])
def test_few_more_than_count_distances_are_taken(searches, describe, make_groups, count):
    X = make_groups(2100, 64, 30, apart=1.0, dtype=np.float32)
    in_order = X[np.argsort(np.arange(2000) % 30, kind="stable")]  # neighbours side by side
    for search in searches(in_order):
        assert search.nearest(describe(X[2000:]), count)[2] < 2 * count + 2


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e150])
@pytest.mark.parametrize("spherical", [False, True])
def test_a_bad_value_is_noticed(searches, describe, random, value, spherical):
    X, centers = random.normal(size=(2, 40, 20))
    X[33, 19] = value
    for search in searches(centers):
        assert search.ask(X, spherical, 2) is None
        search.nearest(data := describe(X), 9)
        assert data.suspect


@pytest.mark.parametrize("screened", [False, True])
def test_sparse_rows_get_the_reference_order(kernels, describe, hostile, centers_for, screened):
    for X in hostile((20, 9)):
        X = X.astype(np.float64) if X.dtype == np.uint8 else X
        X[::2, ::3] = X[5] = 0
        centers, data = centers_for(X, 23), describe(sparse.csr_array(X))
        ready = kernels.Centers(data, centers)
        each = [kernels.own_distances(data, ready, np.full(20, j, "i4")) for j in range(23)]
        order = np.argsort(each, axis=0, kind="stable").T
        for count in (1, 4, 23):
            indices, found = kernels.listed_neighbours(data, ready, count, screened)
            assert_array_equal(indices, order[:, :count])
            assert_allclose(found, np.sort(each, axis=0).T[:, :count], 0)


@pytest.mark.parametrize("name", ["float16", "bfloat16", "int8", "uint8"])
@pytest.mark.parametrize("d", [1, 2, 3, 5, 7, 13, 16])
def test_every_value_of_a_small_type_is_read_exactly(kernels, describe, name, d):
    pytest.importorskip("ml_dtypes")
    size = np.dtype(name).itemsize
    X = np.resize(np.arange(256**size, dtype=f"u{size}"), (256**size // d + 1, d)).view(name)
    data, center = describe(X), np.full((1, d), 0.5)
    with np.errstate(invalid="ignore"):  # some are signalling NaNs
        wide = X.astype(np.float64)
        expected = oracle.squared_distances(wide, center)[:, 0]
    assert_array_equal(data.take(np.arange(len(X))), wide)
    found = kernels.own_distances(data, kernels.Centers(data, center))
    assert_array_equal(found, expected)
