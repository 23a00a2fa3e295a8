"""Sparse rows: dot products screen, and a sum that does not cancel decides."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse


def test_the_screen_changes_no_label_or_distance(kernels, describe, hostile, centers_for, random):
    for dense in hostile((60, 5), (45, 70)):
        dense *= random.random(dense.shape) < random.choice([0, 0.3, 1], (len(dense), 1))
        X, n = sparse.csr_array(dense), len(dense)
        for k in (2, 9, 27, 70):
            data = describe(X, scales=random.random(n) if k == 9 else None)
            centers = kernels.Centers(data, centers_for(data.take(np.arange(n)), k))
            plain, screened = kernels.Labeller(data, k), kernels.SparseLabeller(data, k)
            expected, found = np.empty((2, n))
            for barred in (None, random.integers(k, size=n, dtype=np.int32)):
                plain.label(centers, expected, barred)
                for distances in (None, found):
                    screened.label(centers, distances, barred)
                    assert_array_equal(screened.labels, plain.labels)
                assert_array_equal(found, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shared", [0, 1e4, 1e8])
def test_distances_stay_accurate_beside_a_huge_shared_column(
    kernels, describe, random, dtype, shared
):
    dense = (random.normal(size=(30, 37)) * (random.random((30, 37)) < 0.3)).astype(dtype)
    dense[:, 5] = shared
    X, centers = sparse.csr_array(dense), dense[:7].astype(np.float64)
    data, expected = describe(X), oracle.sparse_squared_distances(X, centers)
    ready, labels = kernels.Centers(data, centers), np.arange(30, dtype=np.int32) % 7
    assert_allclose(kernels.own_distances(data, ready, labels), expected[range(30), labels], 1e-13)
    assert_allclose(kernels.sparse_distances(data, ready), np.sqrt(expected), 1e-8)


def test_a_matrix_without_entries_goes_to_the_shortest_centre(kernels, describe):
    data = describe(sparse.csr_array((5, 3)))
    labeller = kernels.SparseLabeller(data, 3)
    labeller.label(kernels.Centers(data, np.diag([2.0, 1.0, 1.0])))
    assert_array_equal(labeller.labels, 1)


@pytest.mark.parametrize("scale", [1e-150, 1e-90, 1e-30, 1e-10, 1, 1e10, 1e30, 1e90])
def test_rows_at_every_small_distance_from_a_boundary(kernels, describe, random, scale):
    centers = random.normal(size=(2, 300))
    across = centers[1] - centers[0]
    X = random.normal(size=(300, 300)) * 10 ** random.uniform(-3, 3, (300, 1))
    X -= np.outer((X - centers.mean(axis=0)) @ across / (across @ across), across)
    X += np.outer(random.choice([-1, 1], 300) * 10 ** random.uniform(-17, -1, 300), across)
    data = describe(sparse.csr_array(X * scale))
    plain, screened = kernels.Labeller(data, 2), kernels.SparseLabeller(data, 2)
    for labeller in (plain, screened):
        labeller.label(kernels.Centers(data, centers * scale))
    assert_array_equal(screened.labels, plain.labels)


@pytest.mark.parametrize("shared", [[1.7e18, 2.9e18], [1.7e18, 1.3e9], [3e60, 7e40, 1.1e20, 9e19]])
def test_distances_stay_accurate_beside_several_huge_columns(kernels, describe, random, shared):
    X = random.random((40, 21)) * (random.random((40, 21)) < 0.3)
    centers = random.random((5, 21))
    for values in (X, centers):
        values[:, 3 : 3 + len(shared)] = np.pi * np.array(shared)
    data, (labels, squares) = describe(sparse.csr_array(X)), oracle.nearest(X, centers)
    labeller, found = kernels.SparseLabeller(data, 5), np.empty(40)
    labeller.label(kernels.Centers(data, centers), found)
    assert_array_equal(labeller.labels, labels)
    assert_allclose(found, squares, 1e-13)
