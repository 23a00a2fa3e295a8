"""Screened k-means++ picks the rows that reference distances alone would."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse


def seed(seeder, uniforms):
    return np.append(seeder.begin(uniforms[0]), seeder.extend(uniforms[1:])[0])


def weightings(random, n):
    yield None
    yield np.append(random.integers(0, 3, n - 1), 1.0)
    yield 10.0 ** random.uniform(-40, 40, n)
    yield random.uniform(0.5, 1, n) * random.choice([1e-100, 1e100])


@pytest.mark.parametrize("n", [40, 255, 257, 700])
@pytest.mark.parametrize("n_trials", [1, 4, 11])
def test_the_unscreened_seeder_matches_the_oracle(
    kernels, describe, make_groups, random, n, n_trials
):
    X, uniforms = make_groups(n, 5, 6), random.random(1 + 5 * n_trials)
    for weights in (None, random.random(n) * (random.random(n) < 0.7)):
        found = seed(kernels.Seeder(describe(X, weights), n_trials), uniforms)
        assert_array_equal(found, oracle.greedy_plusplus(X, uniforms, n_trials, weights))


def test_dense_screens_change_no_seed(kernels, describe, encodings, hostile, random):
    for X in hostile((37, 1), (300, 3), (513, 16), (130, 41)):
        for weights in weightings(random, len(X)):
            data, n_trials = describe(X, weights), random.choice([1, 2, 5, 9, 13])
            uniforms = random.random(1 + 11 * n_trials)
            expected = seed(kernels.Seeder(data, n_trials), uniforms)
            for encoding in encodings(X.shape[1]):
                packed = kernels.PackedRows(
                    data, kernels.Framing(data, encoding), random.random() < 0.5
                )
                assert_array_equal(seed(kernels.DenseSeeder(packed, n_trials), uniforms), expected)


def test_dense_screens_change_no_seed_of_scaled_bytes(kernels, describe, encodings, random):
    X, uniforms = random.integers(0, 256, (600, 13), np.uint8), random.random(41)
    for scales in (None, kernels.inverse_lengths(describe(X))):
        expected = seed(kernels.Seeder(describe(X.astype(float), None, scales), 4), uniforms)
        for encoding in encodings(13):
            data = describe(X, None, scales)
            packed = kernels.PackedRows(data, kernels.Framing(data, encoding), True)
            assert_array_equal(seed(kernels.DenseSeeder(packed, 4), uniforms), expected)


def test_the_sparse_screen_changes_no_seed(kernels, describe, hostile, random):
    for X in hostile((270, 4), (90, 30)):
        X = sparse.csr_array(X * (random.random(X.shape) < 0.6))
        for weights in weightings(random, X.shape[0]):
            data, uniforms = describe(X, weights), random.random(1 + 9 * 5)
            expected = seed(kernels.Seeder(data, 5), uniforms)
            assert_array_equal(seed(kernels.SparseSeeder(data, 5), uniforms), expected)


@pytest.mark.parametrize("uniform", [0.0, 0.5, np.nextafter(1, 0)])
def test_a_row_without_weight_is_never_drawn(kernels, describe, make_groups, uniform):
    weights = np.zeros(1000)
    weights[300:600:7] = 0.1
    seeder = kernels.Seeder(describe(make_groups(1000, 2, 3), weights), 2)
    seeds = seed(seeder, np.full(21, uniform))
    assert weights[seeds].all()
    assert len(set(seeds)) == 11
