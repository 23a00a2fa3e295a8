"""Small fits side by side give the same bits in every build."""

import numpy as np
from numpy.testing import assert_array_equal

from keenmeans._kernels import kernels_baseline


def fit(kernels, X, weights, k):
    edges = np.array([0, 37, 137, len(X)])
    job = kernels.GroupFits(kernels.Data(X, X.shape, 2, weights), edges, k, X.dtype == np.float32)
    if X.shape[1] == 1:
        return [*job.solve(True, 1e6), *job.solve(False, 1e6)]
    return job.search(np.arange(3), np.full(3, 2e5), 20, 1e6)


def test_every_build_proposes_the_same_clusters(kernels, hostile, random):
    for X in hostile((400, 1), (400, 3), (300, 21)):
        for weights, k in [(None, 5), (random.integers(4, size=len(X)) / 3, 22)]:
            found, expected = fit(kernels, X, weights, k), fit(kernels_baseline, X, weights, k)
            for at in range(0, len(found), 3):
                done = expected[at + 2] >= 0
                assert_array_equal(found[at + 2], expected[at + 2])
                assert_array_equal(found[at][done], expected[at][done])
