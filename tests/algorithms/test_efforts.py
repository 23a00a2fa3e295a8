"""What each effort promises, on synthetic data with a known answer."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from keenmeans import KMeans
from keenmeans._algorithms.one_dimension import optimal_centers

SEARCHES = ["auto", "thorough"]


def fit(X, k, effort, seed=0, weights=None, **options):
    return KMeans(k, effort=effort, random_state=seed, **options).fit(X, sample_weight=weights)


@pytest.mark.parametrize(("side", "size"), [(6, 30), (8, 20), (6, 700)])
def test_auto_finds_every_cluster_where_plain_does_not(make_grid, side, size):
    X, means = make_grid(side, size, apart=6)

    def misses(effort):
        fits = (fit(X, side**2, effort, seed) for seed in range(8))
        return sum(oracle.n_missed(model.cluster_centers_, means) for model in fits)

    assert misses("plain") > 0
    assert misses("auto") == 0


@pytest.mark.parametrize("effort", SEARCHES)
def test_searches_find_every_cluster_in_many_columns(make_groups, effort):
    X = make_groups(900, 60, 30, apart=1.5)
    assert oracle.same_partition(fit(X, 30, effort).labels_, np.arange(900) % 30)


def test_thorough_escapes_from_a_bad_start_that_auto_keeps(make_grid):
    X, means = make_grid(4, 30)
    start = X[::16][:16]  # all in one group
    auto, plain, thorough = (fit(X, 16, e, init=start) for e in ("auto", "plain", "thorough"))
    assert_array_equal(auto.cluster_centers_, plain.cluster_centers_)
    assert oracle.n_missed(plain.cluster_centers_, means) > 0
    assert oracle.n_missed(thorough.cluster_centers_, means) == 0


@pytest.mark.parametrize("effort", SEARCHES)
@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"trim": 0.05}], ids=str)
def test_a_search_never_ends_above_its_first_descent(random, effort, options):
    for seed, d in enumerate([2, 5, 30]):
        X, weights, steps = random.standard_t(3, (250, d)), random.random(250), []
        model = fit(X, 9, effort, seed, weights, tol=0, callback=steps.append, **options)
        first = next(step for step in steps if step.shift == 0)
        assert model.inertia_ <= first.inertia * (1 + 1e-12)


def test_more_effort_lowers_the_inertia_of_structureless_data(random):
    X = random.random((600, 4))
    plain, auto, thorough = (
        sum(fit(X, 20, effort, seed).inertia_ for seed in range(3))
        for effort in ("plain", "auto", "thorough")
    )
    assert thorough <= auto < plain


def test_quick_labels_every_row_and_comes_close(make_groups):
    X = make_groups(60_000, 3, 1)
    quick = fit(X, 8, "quick")
    assert_array_equal(quick.labels_, oracle.nearest(X, quick.cluster_centers_)[0])
    assert quick.inertia_ < 1.05 * fit(X, 8, "plain").inertia_


@pytest.mark.parametrize("effort", ["quick", "auto"])
def test_sampling_keeps_a_rare_far_cluster(make_groups, effort):
    X = make_groups(100_000, 2, 3, apart=10)
    X[777:780] += 1e4
    for seed in range(3):
        labels = fit(X, 4, effort, seed).labels_
        assert_array_equal(np.flatnonzero(labels == labels[777]), [777, 778, 779])


def test_sampling_keeps_an_outlier_that_others_dwarf(make_groups):
    X = make_groups(50_000, 3, 1)
    X[[5, 20_001, 40_003]] += np.diag([1e7, 1e7, 1e4])
    for seed in range(5):
        assert sorted(np.bincount(fit(X, 4, "auto", seed).labels_)) == [1, 1, 1, 49_997]


@pytest.mark.parametrize("effort", SEARCHES)
def test_clusters_are_numbered_by_their_centres_whatever_the_seed(make_groups, effort):
    X = make_groups(400, 4, 8, apart=20)
    X[:, 0] = 3  # a tie, which the next column breaks
    first, *others = (fit(X, 8, effort, seed) for seed in range(3))
    assert (np.diff(first.cluster_centers_[:, 1]) > 0).all()
    for other in others:
        assert_array_equal(other.labels_, first.labels_)


@pytest.mark.parametrize("effort", SEARCHES)
@pytest.mark.parametrize("weighted", [False, True])
def test_one_column_gets_the_optimum(random, effort, weighted):
    X, weights = random.lognormal(size=(2000, 1)), random.random(2000) if weighted else None
    best = optimal_centers(X[:, 0], weights, 11)
    for seed in range(2):
        assert_allclose(fit(X, 11, effort, seed, weights).cluster_centers_, best)


@pytest.mark.parametrize("effort", SEARCHES)
def test_weights_steer_the_search_as_repeats_do(make_grid, random, effort):
    X, _ = make_grid(4, 20, apart=15)
    weights = random.integers(0, 4, len(X))
    weighted, repeated = fit(X, 16, effort, 0, weights), fit(X.repeat(weights, axis=0), 16, effort)
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)


@pytest.mark.parametrize("effort", ["quick", "plain", *SEARCHES])
@pytest.mark.parametrize(("n", "d"), [(500, 3), (12_000, 10)])
def test_storage_and_precision_do_not_change_clear_clusters(make_groups, effort, n, d):
    X = make_groups(n, d, 6, apart=30, dtype=np.float32)
    expected = fit(X, 6, effort).labels_
    assert oracle.same_partition(expected, np.arange(n) % 6)
    for copy in (X.astype(float), sparse.csr_array(X), sparse.csr_array(X.astype(float))):
        assert_array_equal(fit(copy, 6, effort).labels_, expected)


def test_auto_does_not_search_once_max_iter_cuts_the_descent_short(random):
    steps = []
    model = fit(random.random((500, 3)), 12, "auto", max_iter=2, callback=steps.append)
    assert model.n_iter_ == len(steps) == 2
    assert_array_equal(np.sort(model.cluster_centers_, axis=0), np.sort(steps[-1].centers, axis=0))
