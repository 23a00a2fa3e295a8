"""All-pairs distances, for `transform` and the silhouette."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose

ARITHMETIC = pytest.mark.parametrize(
    ("dtype", "wide", "rtol"),
    [
        (np.float32, False, 1e-6),
        (np.float32, True, 1e-13),
        (np.float64, True, 1e-13),
        (np.uint8, True, 1e-13),
    ],
)
SHAPES = [(1, 1, 1), (7, 3, 5), (9, 127, 16), (8, 128, 17), (33, 129, 32), (21, 1000, 35)]


@ARITHMETIC
@pytest.mark.parametrize(("n", "d", "k"), SHAPES)
def test_distances_to_centres_do_not_cancel(kernels, describe, random, dtype, wide, rtol, n, d, k):
    X, centers = np.split(random.normal(200, 2, (n + k, d)).astype(dtype), [n])
    centers[0] = X[0]
    found = kernels.dense_distances(describe(X), centers.astype(np.float64), wide)
    assert_allclose(found, np.sqrt(oracle.squared_distances(X, centers)), rtol)


@ARITHMETIC
@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize(("n", "d"), [(9, 1), (67, 5), (150, 131), (1301, 3)])
@pytest.mark.parametrize("everyone", [False, True])
def test_sums_over_clusters(kernels, describe, random, dtype, wide, rtol, squared, n, d, everyone):
    X, weights = random.uniform(0, 256, (n, d)).astype(dtype), random.random(n)
    labels = random.permutation(np.arange(n, dtype=np.int32) % 4)
    labels[np.flatnonzero(labels == 1)[1:]] = 3  # a lone row, and a cluster longer than a run
    sizes, order = np.bincount(labels, weights), np.argsort(labels)
    targets = order if everyone else np.arange(0, n, 2)
    own, other = kernels.cluster_distances(
        describe(X, weights), labels, order, sizes, targets, wide, squared
    )
    distances = oracle.squared_distances(X[targets], X) ** (1 if squared else 0.5)
    sums = (distances * weights) @ np.eye(4)[labels]
    is_own = np.eye(4, dtype=bool)[labels[targets]]
    assert_allclose(own, sums[is_own], rtol)
    assert_allclose(other, np.where(is_own, np.inf, sums / sizes).min(axis=1), rtol)
