"""The reference distance, which alone decides labels."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_every_width_gives_the_oracles_bits(kernels, describe, random, dtype):
    for d in [*range(1, 36), 47, 48, 49, 130]:
        X = random.uniform(0, 256, (9, d)).astype(dtype)
        centers = random.uniform(0, 256, (4, d))
        labels = random.integers(4, size=9, dtype=np.int32)
        for scales in (None, random.random(9)):
            data = describe(X, scales=scales)
            scaled = X if scales is None else X * scales[:, None]
            found = kernels.own_distances(data, kernels.Centers(data, centers), labels)
            assert_array_equal(found, oracle.squared_distances(scaled, centers)[range(9), labels])
            assert_array_equal(data.take(np.arange(9)), scaled)


def test_the_unscreened_labeller_matches_the_oracle(kernels, describe, hostile, centers_for):
    for X in hostile((40, 3), (33, 21)):
        data, centers, distances = describe(X), centers_for(X, 9), np.empty(len(X))
        labeller = kernels.Labeller(data, 9)
        labeller.label(kernels.Centers(data, centers), distances)
        assert_array_equal([labeller.labels, distances], oracle.nearest(X, centers))


@pytest.mark.parametrize("n", [1, 15, 17, 255, 256, 257, 1000])
def test_weighted_totals_cover_ragged_ends(kernels, describe, random, n):
    values, weights = random.integers(1, 99, (2, n)).astype(float)
    X = np.zeros((n, 1))
    assert kernels.weighted_total(describe(X), values) == values.sum()
    assert kernels.weighted_total(describe(X, weights), values) == (values * weights).sum()


def test_inverse_lengths_survive_underflow_and_zero_rows(kernels, describe):
    X = np.array([[3.0, 4.0]]) * [[1], [1e-170], [1e-300], [1e90], [0]]
    assert_allclose(kernels.inverse_lengths(describe(X)), [0.2, 2e169, 2e299, 2e-91, 0], 1e-15)
