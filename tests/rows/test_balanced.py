"""The assignment under limits on sizes, against SciPy's solver."""

from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from seats import assert_optimal, costs_of

from keenmeans._kernels import kernels, runtime
from keenmeans._rows import balanced
from keenmeans._rows.balanced import BalancedAssignment, Sizes, thinned
from keenmeans._rows.in_memory import open_in_memory


@pytest.mark.parametrize("limits", [(10, 10), (7, 60), (0, 12), (8, 11), (0, 60)], ids=str)
def test_labels_are_optimal_on_hostile_rows_from_any_earlier_prices(hostile, random, limits):
    for X in hostile((60, 1), (60, 3), (60, 20)):
        assignment = BalancedAssignment(open_in_memory(X), Sizes(*limits, 60))
        for _ in range(3):
            centers = X[random.integers(60, size=6)].astype(float)
            assert_optimal(assignment.label(centers), costs_of(X, centers), *limits)


@pytest.mark.parametrize("kind", ["spread", "ties", "repeats", "far groups"])
def test_few_and_shallow_routes_change_no_optimum(monkeypatch, random, kind):
    def cramped(rows, k, sizes):
        routes, depth = random.integers(1, k), random.integers(1, 4)
        return kernels.Balancer(rows.data, k, sizes.least, sizes.most, routes, depth)

    monkeypatch.setattr(balanced, "_balancer", cramped)
    widenings = 0
    for trial in range(60):
        n, k = int(random.integers(14, 70)), int(random.integers(2, 15))
        X = random.normal(size=(n, 2))
        X = {
            "spread": X,
            "ties": X.round(),
            "repeats": X[random.integers(3, size=n)],
            "far groups": X + 1e7 * random.integers(3, size=(n, 1)),
        }[kind]
        weights = np.append(1.0, random.integers(3, size=n - 1)) if trial % 2 else None
        least, most = n // k - trial % 3 % (n // k + 1), -(-n // k) + trial % 4
        rows = open_in_memory(X if trial % 5 else sparse.csr_array(X), weights)
        assignment, centers = BalancedAssignment(rows, Sizes(least, most, n)), X[:k]
        for _ in range(3):
            centers = centers + random.normal(size=(k, 2)).round(trial % 2) / 2
            assert_optimal(assignment.label(centers), costs_of(X, centers, weights), least, most)
        widenings += assignment.balancer.n_widenings if assignment.balancer else 0
    assert widenings


@pytest.mark.parametrize("limits", [(100, 100), (70, 400), (0, 120)], ids=str)
def test_prices_prove_the_labels_of_many_rows_optimal(random, limits):
    X, k = random.lognormal(size=(15_000, 2)), 150
    assignment = BalancedAssignment(open_in_memory(X), Sizes(*limits, len(X)))
    labels, prices = assignment.label(X[:k]), assignment.prices
    paid, counts = costs_of(X, X[:k]) + prices, np.bincount(labels, minlength=k)
    assert (paid[np.arange(len(X)), labels] <= paid.min(axis=1) + 1e-9).all()
    assert limits[0] <= counts.min() and counts.max() <= limits[1]
    assert (counts[prices > 0] == limits[1]).all() and (counts[prices < 0] == limits[0]).all()


def test_huge_earlier_prices_do_not_blur_small_gaps(random):
    X = random.normal(size=(80, 2)) + np.repeat([[0], [1e9]], 40, axis=0)
    centers, stale = X[[0, 1, 40, 41]], np.array([1e17, 1e17, -1e17, -1e17])
    labels = BalancedAssignment(open_in_memory(X), Sizes(20, 20, 80), stale).label(centers)
    assert_optimal(labels, costs_of(X, centers), 20, 20)


def test_a_sample_and_the_last_prices_leave_few_paths_to_find(random):
    X = random.normal(size=(40_000, 2))
    centers = X[:8] + 3  # most rows are nearest to one
    assignment = BalancedAssignment(open_in_memory(X), Sizes(5000, 5000, len(X)))
    assignment.label(centers)
    cold = assignment.balancer.n_searches
    assignment.label(centers + 1e-4)
    assert cold < len(X) / 20 and assignment.balancer.n_searches - cold < 100


def test_repeated_rows_share_their_searches():
    X = np.repeat([[0.0], [1.0]], [9000, 1000], axis=0)
    assignment = BalancedAssignment(open_in_memory(X), Sizes(1000, 1000, len(X)))
    labels = assignment.label(np.arange(10.0)[:, None])
    assert (np.bincount(labels) == 1000).all() and (labels[9000:] == 9).all()
    assert assignment.balancer.n_searches < 100


@pytest.mark.parametrize("d", [1, 2, 3, 7, 13, 16, 17, 40])
@pytest.mark.parametrize("routes", [6, 14])
def test_every_build_and_team_gives_the_reference_distances_and_the_same_bits(random, d, routes):
    X, k, outcomes = random.normal(size=(1500, d)).round(1), 15, []
    for name in runtime.instruction_sets():
        build = import_module(f"keenmeans._kernels.kernels_{name}")
        for n_threads in (1, 3):
            data = build.Data(X, X.shape, n_threads)
            solver = build.Balancer(data, k, 95, 105, routes, 3)
            solver.start(X[:k], np.zeros(k))
            outcomes.append((solver.finish(), solver.labels))
            reference = build.own_distances(data, build.Centers(data, X[:k]), solver.labels)
            assert_array_equal(solver.distances, reference)
            np.testing.assert_equal(outcomes[-1], outcomes[0])


def test_thinning_takes_rows_that_come_in_cycles_evenly():
    X = (np.arange(8000.0) % 8)[:, None]
    counts = np.bincount(thinned(open_in_memory(X), 1000).source[:, 0].astype(int))
    assert len(counts) == 8 and np.ptp(counts) < 10
