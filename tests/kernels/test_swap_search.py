"""Threads that try swaps ahead of their turn end where one thread does."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def sse(X, labels):
    return sum(np.var(X[labels == j], axis=0).sum() * (labels == j).sum() for j in set(labels))


@pytest.mark.parametrize(("work", "patience"), [(3e6, 10**6), (np.inf, 60)])
def test_any_team_takes_the_same_swaps(kernels, describe, random, work, patience):
    X, k = random.random((1500, 2)), 30
    start = np.arange(len(X), dtype=np.int32) % k

    def search(n_threads, work):
        job = kernels.SwapSearch(describe(X, n_threads=n_threads), k, 5)
        return job.improve(start, work, 5e4, patience)

    alone = search(1, work)
    assert len(set(alone)) == k
    assert sse(X, alone) < sse(X, search(1, 0))
    for n_threads in (2, 5, 64):
        assert_array_equal(search(n_threads, work), alone)
