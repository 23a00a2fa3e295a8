"""`trim` leaves the farthest share of the weight out of the means and the inertia."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from keenmeans import KMeans


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_given_start_descends_as_the_oracle_does(make_groups, random, form, metric, weighted):
    X, weights = make_groups(300, 4, 4, apart=2), random.random(300) ** 3 if weighted else None
    model = KMeans(4, init=X[:4], tol=0, trim=0.1, metric=metric).fit(form(X), None, weights)
    centers, labels, inertia, _ = oracle.lloyd(X, X[:4], weights, 300, 0.1, metric == "cosine")
    assert_allclose(model.cluster_centers_, centers)
    assert_array_equal(model.labels_, labels)
    assert model.inertia_ == pytest.approx(inertia)
    assert model.score(form(X), sample_weight=weights) == -model.inertia_


@pytest.mark.parametrize(("trim", "count"), [(0, 0), (0.001, 0), (0.07, 7), (0.29, 29), (0.5, 50)])
def test_the_farthest_rows_are_marked_and_keep_their_label(make_groups, trim, count):
    X = make_groups(100, 3, 3)
    model = KMeans(3, trim=trim, random_state=0).fit(X)
    labels, squares = oracle.nearest(X, model.cluster_centers_)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(np.flatnonzero(model.trimmed_), np.sort(np.argsort(-squares)[:count]))
    assert model.inertia_ == pytest.approx(squares[~model.trimmed_].sum())


@pytest.mark.parametrize(
    ("effort", "side", "size"),
    [
        ("plain", 2, 200),
        ("quick", 2, 5000),
        ("auto", 4, 100),
        ("auto", 4, 1500),
        ("thorough", 4, 60),
    ],
)
def test_far_outliers_capture_no_centre(make_grid, random, effort, side, size):
    inliers, means = make_grid(side, size, apart=30)
    X = np.vstack([inliers, random.uniform(-1e4, 1e4, (len(inliers) // 100, 2))])
    for seed in range(3):
        model = KMeans(side**2, trim=0.02, effort=effort, random_state=seed).fit(X)
        assert oracle.nearest(means, model.cluster_centers_)[1].max() < 1
        assert model.trimmed_[len(inliers) :].all()
    assert oracle.n_missed(model.set_params(trim=0).fit(X).cluster_centers_, means) > 0
