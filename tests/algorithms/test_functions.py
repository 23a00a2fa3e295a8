"""k_means and kmeans_plusplus."""

from inspect import signature

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import cluster

from keenmeans import KMeans, k_means, kmeans_plusplus


@pytest.mark.parametrize(
    "options", [{}, {"effort": "plain", "n_init": 2}, {"metric": "cosine", "trim": 0.1}], ids=str
)
def test_k_means_gives_the_estimators_result(make_groups, random, options):
    X, weights = make_groups(200, 3, 4), random.random(200)
    model = KMeans(6, random_state=0, **options).fit(X, sample_weight=weights)
    expected = model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_
    for return_n_iter in (False, True):
        found = k_means(
            X, 6, sample_weight=weights, random_state=0, return_n_iter=return_n_iter, **options
        )
        np.testing.assert_equal(found, expected[: 3 + return_n_iter])


@pytest.mark.parametrize("function", [k_means, kmeans_plusplus])
def test_signatures_extend_scikit_learns(function):
    ours = signature(function).parameters
    for name, theirs in signature(getattr(cluster, function.__name__)).parameters.items():
        assert (ours[name].kind, ours[name].default) == (theirs.kind, theirs.default)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_local_trials", [None, 1, 9])
def test_seeds_are_scikit_learns(make_groups, random, form, n_local_trials):
    for seed, weights in enumerate([None, random.random(600)]):
        X = form(make_groups(600, 9, 5))
        options = {"sample_weight": weights, "random_state": seed, "n_local_trials": n_local_trials}
        np.testing.assert_equal(
            kmeans_plusplus(X, 12, **options), cluster.kmeans_plusplus(X, 12, **options)
        )


def test_seeds_are_distinct_rows_with_weight(make_groups):
    X, weights = make_groups(300, 2, 3, dtype=np.float32), np.arange(300) % 30 == 7
    centers, rows = kmeans_plusplus(X, 10, sample_weight=weights, random_state=0)
    assert_array_equal(centers, X[rows], strict=True)
    assert_array_equal(np.sort(rows), np.flatnonzero(weights))


def test_bad_arguments_name_the_function():
    with pytest.raises(ValueError, match="'max_iter' parameter of k_means"):
        k_means(np.eye(3), 2, max_iter=0)
    with pytest.raises(ValueError, match="'n_local_trials' parameter of kmeans_plusplus"):
        kmeans_plusplus(np.eye(3), 2, n_local_trials=0)
    with pytest.raises(ValueError, match="length of x_squared_norms 2"):
        kmeans_plusplus(np.eye(3), 2, x_squared_norms=np.ones(2))
    with pytest.raises(ValueError, match="n_samples=3 should be >= n_clusters=4"):
        kmeans_plusplus(np.eye(3), 4)
