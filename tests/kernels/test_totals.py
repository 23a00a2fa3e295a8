"""Per-cluster sums, kept up to date by moving rows."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "d", "k"), [(1, 1, 1), (17, 7, 3), (300, 9, 20), (4099, 3, 2)])
def test_sums_follow_changing_labels(kernels, describe, random, form, dtype, n, d, k):
    X = random.integers(-9, 10, (n, d)).astype(dtype)  # whole numbers: any order is exact
    weights, scales = random.integers(0, 4, (2, n)).astype(float)
    totals = kernels.Totals(describe(form(X), weights, scales), k)
    labels = np.zeros(n, np.int32)
    for share in (1, 0.3, 0, 0.01, 1):
        changed = random.random(n) < share
        labels[changed] = random.integers(-1, k, changed.sum())
        totals.update(labels)
        sums, sizes = oracle.totals(X * scales[:, None], labels, k, weights)
        assert_array_equal(totals.sums, sums)
        assert_array_equal(totals.weights, sizes)


@pytest.mark.parametrize("d", [1, 7, 8, 19])
def test_bytes_are_summed_as_their_values(kernels, describe, random, d):
    X = random.integers(0, 256, (99, d), np.uint8)
    totals = kernels.Totals(describe(X), 4)
    for labels in random.integers(4, size=(2, 99), dtype=np.int32):
        totals.update(labels)
        assert_array_equal(totals.sums, oracle.totals(X, labels, 4)[0])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("size", [1e6, 1e12, 1e20, 1e90])
@pytest.mark.parametrize("huge", ["row", "weight"])
def test_a_huge_row_leaves_no_trace(kernels, describe, random, form, size, huge):
    X, weights = random.uniform(1, 2, (50, 3)), random.uniform(1, 2, 50)
    (X if huge == "row" else weights)[7] *= size
    totals, labels = kernels.Totals(describe(form(X), weights), 2), np.zeros(50, np.int32)
    totals.update(labels)
    labels[7] = 1
    totals.update(labels)
    sums, sizes = oracle.totals(X, labels, 2, weights)
    assert_allclose(totals.sums, sums, 1e-11)
    assert_allclose(totals.weights, sizes, 1e-11)


def test_a_cluster_that_all_rows_left_weighs_exactly_nothing(kernels, describe, random):
    totals = kernels.Totals(describe(random.random((99, 2)), random.random(99)), 2)
    for label in (0, 1):
        totals.update(np.full(99, label, np.int32))
    assert totals.weights[0] == 0
    assert not totals.sums[0].any()


@pytest.mark.parametrize("k", [3, 200])  # many stripes, or one that threads share
def test_the_thread_count_changes_no_bit(kernels, describe, random, k):
    X, weights = random.normal(size=(70_001, 11)), random.random(70_001)
    passes = random.integers(-1, k, (2, len(X)), dtype=np.int32)
    outcomes = set()
    for n_threads in (1, 2, 7, 64):
        totals = kernels.Totals(describe(X, weights, n_threads=n_threads), k)
        for labels in passes:
            totals.update(labels)
        outcomes.add(totals.sums.tobytes() + totals.weights.tobytes())
    assert len(outcomes) == 1
