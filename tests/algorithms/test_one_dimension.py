import tracemalloc
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from keenmeans._algorithms.one_dimension import optimal_centers, work

SYNTHETIC = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.random(n),
    "heavy tail": lambda rng, n: rng.lognormal(sigma=2, size=n),
    "even steps": lambda rng, n: rng.permutation(n).astype(float),
    "duplicates": lambda rng, n: rng.integers(0, n, n).astype(float),
    "groups": lambda rng, n: rng.integers(0, 7, n) * 20 + rng.normal(size=n),
}
EXTREME = {
    "huge offset": lambda rng, n: 1e15 + rng.integers(0, 1000, n),
    "tight and far": lambda rng, n: rng.integers(-1, 2, n) * 1e12 + rng.normal(size=n) * 1e-2,
    "all magnitudes": lambda rng, n: rng.choice([-1, 1], n) * 10 ** rng.uniform(-40, 40, n),
    "vast": lambda rng, n: rng.uniform(-1, 1, n) * 1.7e308,
    "minute": lambda rng, n: rng.normal(size=n) * 1e-300,
}


def exact_error(pairs):
    mean = sum(x * w for x, w in pairs) / sum(w for _, w in pairs)
    return sum(w * (x - mean) ** 2 for x, w in pairs)


def least_error(pairs, n_clusters):
    """Try every split into intervals, in rational arithmetic."""
    error = cache(lambda start, end: exact_error(pairs[start:end]))

    @cache
    def least(end, k):
        if k == 1:
            return error(0, end)
        return min(least(start, k - 1) + error(start, end) for start in range(k - 1, end))

    return least(len(pairs), n_clusters)


def inertia(values, centers):
    return ((values[:, None] - np.ravel(centers)) ** 2).min(axis=1).sum()


@pytest.mark.parametrize("decades", [0, 1, 30])
@pytest.mark.parametrize("kind", SYNTHETIC | EXTREME)
def test_equals_brute_force(kind, decades):
    rng = np.random.default_rng(0)
    for _ in range(12):
        n = rng.integers(2, 19)
        values = (SYNTHETIC | EXTREME)[kind](rng, n)
        weights = 10 ** rng.uniform(-decades, decades, n)
        n_clusters = int(rng.integers(1, n + 1))
        centers = optimal_centers(values, weights if decades else None, n_clusters)

        pairs = sorted(zip(map(Fraction, values), map(Fraction, weights), strict=True))
        clusters = {}
        for x, w in pairs:
            nearest = min(map(Fraction, centers[:, 0]), key=lambda c, x=x: abs(x - c))
            clusters.setdefault(nearest, []).append((x, w))
        error = sum(map(exact_error, clusters.values()))
        assert error <= least_error(pairs, n_clusters) * (1 + Fraction(1, 10**10))


@pytest.mark.parametrize("n_clusters", [2, 7, 23, 150, 350])
@pytest.mark.parametrize("kind", SYNTHETIC)
def test_equals_kmeans1d(kind, n_clusters):
    kmeans1d = pytest.importorskip("kmeans1d")
    values = SYNTHETIC[kind](np.random.default_rng(1), 3000 if n_clusters < 100 else 750)
    centers = optimal_centers(values, None, n_clusters)
    assert centers.shape == (n_clusters, 1)
    assert (np.diff(centers[:, 0]) > 0).all()
    theirs = kmeans1d.cluster(values, n_clusters).centroids
    assert inertia(values, centers) <= inertia(values, theirs) * (1 + 1e-10)


def test_far_groups_are_split_as_they_would_be_alone():
    group = np.random.default_rng(2).integers(0, 2**16, 5000) / 2**8
    offsets = np.array([-(2.0**42), 0, 2.0**42])
    centers = optimal_centers(np.add.outer(offsets, group).ravel(), None, 12)
    alone = optimal_centers(group, None, 4).T
    assert_allclose(centers.reshape(3, 4) - offsets[:, None], alone.repeat(3, 0), atol=2**-10)


def test_weights_equal_repeats():
    rng = np.random.default_rng(3)
    values, counts = rng.normal(size=2000), rng.integers(0, 4, 2000)
    assert_allclose(
        optimal_centers(values, counts.astype(float), 9),
        optimal_centers(values.repeat(counts), None, 9),
    )


def test_last_center_repeats_when_values_run_out():
    centers = optimal_centers(np.array([3.0, 1, 3, 9]), np.array([1.0, 1, 1, 0]), 4)
    assert_array_equal(centers, [[1], [3], [3], [3]])


@pytest.mark.parametrize("n_clusters", [3, 5000])
def test_memory_is_linear_and_input_is_untouched(n_clusters):
    values, weights = np.random.default_rng(4).random((2, 100_000))
    values.flags.writeable = weights.flags.writeable = False
    tracemalloc.start()
    optimal_centers(values, weights, n_clusters)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 90 * len(values)


def test_work_grows_with_rows():
    assert 0 < work(1000, 8) < work(1_000_000, 8)


@pytest.mark.parametrize("weighted", [False, True])
def test_values_sorted_in_pieces_give_the_same_centres(monkeypatch, random, weighted):
    values = random.integers(-300, 300, 2000) / 7
    weights = random.integers(4, size=2000) * (np.arange(2000) > 200) * 1.0 if weighted else None
    whole = optimal_centers(values, weights, 9)
    monkeypatch.setattr("keenmeans._algorithms.one_dimension._SORTED_AT_ONCE", 100)
    assert optimal_centers(values, weights, 9).tobytes() == whole.tobytes()


def test_the_weights_of_equal_values_are_summed_in_the_order_of_the_rows(random):
    values, weights = random.integers(7, size=3000), random.random(3000)
    totals = np.array([np.cumsum(weights[values == value])[-1] for value in range(7)])
    found = optimal_centers(values * 1.0, weights, 3)
    assert found.tobytes() == optimal_centers(np.arange(7.0), totals, 3).tobytes()


@pytest.mark.parametrize("weights", [None, np.ones(3)])
def test_zero_has_one_sign_whichever_comes_first(weights):
    for values in ([-0.0, 0.0, 1.0], [0.0, -0.0, 1.0]):
        assert not np.signbit(optimal_centers(np.array(values), weights, 2)).any()
