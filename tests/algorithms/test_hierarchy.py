"""Fits with thousands of centres. All data are synthetic."""

import dask.array as da
import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from keenmeans import KMeans
from keenmeans._algorithms.hierarchy import _anchored
from keenmeans._algorithms.merging import merge_down
from keenmeans._kernels import kernels
from keenmeans._rows.opening import open_rows

K = 2048


def fit(X, weights=None, **options):
    usual = {"n_clusters": K, "effort": "quick", "random_state": 0}
    return KMeans(**usual | options).fit(X, None, weights)


@pytest.mark.parametrize(("effort", "slack"), [("quick", 1.15), ("auto", 1.01)])
@pytest.mark.parametrize("kind", ["plane", "tight", "skewed", "flags"])
def test_it_is_about_as_good_as_plain(random, make_groups, kind, effort, slack):
    X = {
        "plane": lambda: random.normal(size=(20_000, 2)),
        "tight": lambda: make_groups(8 * K, 24, K),
        "flags": lambda: random.random((20_000, 30)) < 0.1,
        "skewed": lambda: random.lognormal(0, 2, (20_000, 5)),
    }[kind]()
    model = fit(X, effort=effort)
    assert model.inertia_ < slack * fit(X, effort="plain").inertia_
    assert len(np.unique(model.labels_)) == K
    assert_array_equal(model.labels_[:300], oracle.nearest(X[:300], model.cluster_centers_)[0])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: da.from_array(X, 20_000)])
def test_rare_far_clusters_get_a_centre_each(random, form):
    rare = random.normal(size=(150, 12)) * 1000
    X = np.concatenate([np.zeros((40_000, 12)), rare, rare]) + random.normal(size=(40_300, 12))
    centers = fit(form(random.permutation(X))).cluster_centers_
    assert oracle.nearest(rare, centers)[1].max() < 60
    assert (np.linalg.norm(centers, axis=1) > 100).sum() <= 300


def test_weights_draw_the_centres_and_rows_without_are_absent(random):
    X = random.random((30_000, 3))
    weights = np.select([X[:, 0] < 0.2, X[:, 0] < 0.6], [0, 1], 100)
    firsts = fit(X, weights).cluster_centers_[:, 0]
    assert firsts.min() >= 0.2
    assert (firsts > 0.6).mean() > 0.8


def test_cosine_gives_unit_centres_whatever_the_lengths(random):
    X = random.normal(size=(12_000, 8))
    X[:50] = 0
    model = fit(X * 2.0 ** random.integers(-9, 9, (len(X), 1)), metric="cosine")
    assert np.allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
    assert_array_equal(model.labels_, fit(X, metric="cosine").labels_)


def test_trimmed_outliers_take_few_centres(random):
    X = random.normal(size=(30_000, 3))
    X[:300] *= 1000
    assert (np.abs(fit(X, trim=0.02).cluster_centers_).max(axis=1) > 10).sum() < 10


@pytest.mark.parametrize("options", [{}, {"even_sizes": True}, {"effort": "auto"}], ids=str)
@pytest.mark.parametrize("n_distinct", [1, 1500, K, 2500])
def test_repeated_rows_fill_as_many_clusters_as_they_can(random, n_distinct, options):
    picks = np.append(np.arange(n_distinct), np.minimum(random.zipf(1.3, 30_000), n_distinct) - 1)
    X = random.normal(size=(n_distinct, 4))[picks]
    if n_distinct < K:
        with pytest.warns(ConvergenceWarning, match=rf"\({n_distinct}\)"):
            fit(X, **options)
    else:
        assert len(np.unique(fit(X, **options).labels_)) == K


@pytest.mark.parametrize("options", [{}, {"effort": "auto"}, {"even_sizes": True}], ids=str)
def test_neither_threads_nor_labels_change_the_centres(random, options):
    X = random.normal(size=(12_000, 6)).astype(np.float32)
    alone = fit(X, n_threads=1, **options)
    together = fit(X, n_threads=3, compute_labels=False, **options)
    assert_array_equal(alone.cluster_centers_, together.cluster_centers_)
    assert not hasattr(together, "labels_")


def test_a_bad_value_is_named_without_labels_too(random):
    X = random.normal(size=(12_000, 6))
    X[7777, 3] = np.nan
    for k in (5, K):
        for even in (False, True):
            with pytest.raises(ValueError, match="row 7777, column 3"):
                KMeans(k, effort="quick", compute_labels=False, even_sizes=even).fit(X)


@pytest.mark.parametrize(
    ("effort", "k"),
    [("quick", 12), ("auto", 12), ("quick", 200), ("plain", 200), ("thorough", 200)],
)
def test_even_sizes_spends_centres_by_rows(random, effort, k):
    X = random.normal(size=(30_000, 8)) * np.repeat([[1], [30]], [24_000, 6000], axis=0)

    def largest(even):
        model = KMeans(k, effort=effort, even_sizes=even, random_state=0).fit(X)
        assert_array_equal(model.labels_, model.predict(X))
        return np.bincount(model.labels_).max()

    assert largest(True) < largest(False) * (0.7 if k < 100 else 0.3)


def test_a_centre_whose_rows_would_all_leave_is_put_on_one():
    rows = open_rows(np.array([[-1.0], [1.1], [-1.3], [1.3]]))
    centers = _anchored(rows, np.array([[0.05], [-1.3], [1.3]]), np.array([0, 0, 1, 2], np.int32))
    assert len(set(rows.predict(centers))) == 3


def test_merging_joins_the_pieces_of_each_cluster(random):
    means = random.normal(size=(40, 5)) * 100
    owners = np.append(np.arange(40), random.integers(40, size=60))
    pieces, weights = means[owners] + random.normal(size=(100, 5)), random.random(100) + 0.1
    centers, homes = merge_down(pieces.copy(), weights, 40, 1)
    assert oracle.same_partition(homes, owners)
    sums, totals = oracle.totals(pieces, homes, 40, weights)
    assert np.allclose(centers, sums / totals[:, None])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_many_centres_in_few_columns_are_shortlisted_and_labels_stay_exact(random, metric):
    X = random.integers(1, 200, (60_000, 3)).astype(np.float32)
    model = KMeans.from_centers(X[:4000], metric=metric)
    rows = open_rows(X, spherical=metric == "cosine")
    centers = model.cluster_centers_.astype(float)
    labeller = rows.labeller(centers)
    labeller.label(kernels.Centers(rows.data, centers))
    assert labeller.screened_share < 0.2
    assert_array_equal(labeller.labels[::50], model.nearest(X[::50])[0][:, 0])


@pytest.mark.parametrize("seed", [31, 32, 33])
def test_no_cluster_is_empty_with_nearly_a_centre_a_row(seed):
    random = np.random.default_rng(seed)
    X, weights = random.normal(size=(3000, 16)), random.integers(1, 3, 3000)
    model = fit(X, weights, n_clusters=2100, even_sizes=True, random_state=seed)
    assert len(np.unique(model.labels_)) == 2100
