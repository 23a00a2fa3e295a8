"""Centres that stay put. All data are synthetic."""

import dask.array as da
import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from keenmeans import KMeans

EFFORTS = ["quick", "plain", "auto", "thorough"]
FORMS = {"dense": np.asarray, "sparse": sparse.csr_array, "dask": lambda X: da.from_array(X, 5000)}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("effort", EFFORTS)
def test_the_others_go_where_the_fixed_are_not(make_grid, effort, form):
    X, means = make_grid(3, 1800, apart=60)
    fixed = means[[8, 0, 4]] + 0.3
    model = KMeans(9, fixed_centers=fixed, effort=effort, random_state=0).fit(FORMS[form](X))
    assert_array_equal(model.cluster_centers_[:3], fixed)
    assert oracle.n_missed(model.cluster_centers_, means) == 0
    assert_array_equal(model.labels_, oracle.nearest(X, model.cluster_centers_)[0])


@pytest.mark.parametrize("options", [{}, {"trim": 0.05}, {"init": "random"}, {"even_sizes": True}])
@pytest.mark.parametrize("d", [1, 3])
def test_free_centres_are_means_and_an_unused_fixed_one_stays(random, d, options):
    X, fixed = random.normal(size=(500, d)), np.array([[1e3] * d, [0.1] * d])
    model = KMeans(7, fixed_centers=fixed, tol=0, random_state=0, **options).fit(X)
    assert_array_equal(model.cluster_centers_[:2], fixed)
    for j in range(2, 7):
        members = X[(model.labels_ == j) & ~model.trimmed_]
        assert_allclose(model.cluster_centers_[j], members.mean(axis=0))


def test_the_search_improves_on_plain(make_grid):
    X, means = make_grid(6, 30)
    for seed in range(3):
        model = KMeans(36, fixed_centers=means[::7], random_state=seed).fit(X)
        assert oracle.n_missed(model.cluster_centers_, means) == 0


def test_float32_rows_do_not_round_them(random):
    X = random.normal(size=(300, 2)).astype(np.float32)
    model = KMeans(4, fixed_centers=[[0.1, 0.7]], random_state=0).fit(X)
    assert model.cluster_centers_[0].tolist() == [0.1, 0.7]
    assert_array_equal(model.labels_, model.predict(X))
    assert KMeans(4, fixed_centers=X[:1]).fit(X).cluster_centers_.dtype == np.float32


@pytest.mark.parametrize("effort", EFFORTS)
def test_all_may_be_fixed_and_they_may_outnumber_the_rows(random, effort):
    X, fixed = random.normal(size=(3, 2)), random.normal(size=(5, 2))
    model = KMeans(5, fixed_centers=fixed, effort=effort).fit(X)
    assert_array_equal(model.cluster_centers_, fixed)
    assert KMeans(8, fixed_centers=fixed, effort=effort).fit(X).inertia_ == 0


def test_a_given_start_is_for_the_free_centres_or_for_all(random):
    X = random.normal(size=(300, 2))
    some, every = (
        KMeans(5, init=start, fixed_centers=X[:2]).fit(X) for start in (X[7:10], X[5:10])
    )
    assert_array_equal(some.cluster_centers_, every.cluster_centers_)


@pytest.mark.parametrize(
    ("fixed", "options", "message"),
    [
        (np.ones((4, 2)), {}, "4 fixed_centers, but n_clusters=3"),
        (np.ones((1, 5)), {}, "fixed centers .* features of the data 2"),
        ([[0, np.nan]], {}, "fixed_centers contains NaN"),
        ([[3, 4]], {"metric": "cosine"}, "normalize"),
        ("left", {}, "'fixed_centers' parameter"),
    ],
)
def test_bad_ones_are_refused(random, fixed, options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(3, fixed_centers=fixed, **options).fit(random.normal(size=(30, 2)))
