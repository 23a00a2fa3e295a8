"""metric="cosine": k-means on unit rows with unit centres."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from keenmeans import KMeans

FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@FORMS
def test_a_given_start_descends_as_the_oracle_does(make_groups, random, form):
    X, weights = make_groups(300, 6, 4, apart=1), random.random(300)
    model = KMeans(5, init=X[:5], tol=0, metric="cosine").fit(form(X), sample_weight=weights)
    centers, labels, inertia, _ = oracle.lloyd(X, X[:5], weights, spherical=True)
    assert_allclose(model.cluster_centers_, centers)
    assert_array_equal(model.labels_, labels)
    assert model.inertia_ == pytest.approx(inertia)
    assert_allclose(model.transform(form(X)), 1 - oracle.unit_rows(X) @ centers.T, atol=1e-9)


@FORMS
@pytest.mark.parametrize("effort", ["quick", "plain", "auto", "thorough"])
def test_only_directions_count(make_groups, random, form, effort):
    X = make_groups(300, 12, 5, apart=30) * 10.0 ** random.uniform(-50, 50, (300, 1))
    model = KMeans(5, metric="cosine", effort=effort, random_state=0).fit(form(X))
    assert oracle.same_partition(model.labels_, np.arange(300) % 5)
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
    assert_array_equal(model.predict(form(oracle.unit_rows(X))), model.labels_)


@FORMS
def test_a_zero_row_gets_label_0_costs_1_and_moves_no_centre(make_groups, form):
    X = make_groups(100, 4, 3)
    padded = form(np.vstack([X, np.zeros((2, 4))]))
    without, model = (KMeans(3, init=X[:3], metric="cosine").fit(rows) for rows in (X, padded))
    assert_allclose(model.cluster_centers_, without.cluster_centers_)
    assert model.inertia_ == pytest.approx(without.inertia_ + 2)
    assert_array_equal(model.labels_[-2:], 0)
    assert_array_equal(model.predict(padded), model.labels_)
    assert_array_equal(model.transform(padded)[-2:], 1)


def test_rows_that_cancel_leave_a_unit_centre():
    model = KMeans(1, metric="cosine", random_state=0).fit([[2.0, 0], [-3.0, 0]])
    assert np.linalg.norm(model.cluster_centers_) == pytest.approx(1)
    assert model.inertia_ == pytest.approx(2)


def test_from_centers_keeps_only_their_directions():
    model = KMeans.from_centers([[100.0, 0], [0, 0.1]], metric="cosine")
    assert_allclose(model.cluster_centers_, np.eye(2))
    assert_array_equal(model.predict([[0.2, 0.1], [50, 60]]), [0, 1])


def test_input_without_a_direction_is_refused():
    with pytest.raises(ValueError, match="must be non-zero"):
        KMeans(2, metric="cosine").fit(np.zeros((5, 2)))
    with pytest.raises(ValueError, match="no initial center may be zero"):
        KMeans(2, metric="cosine", init=[[0, 0], [1, 1]]).fit(np.eye(2))


@FORMS
@pytest.mark.parametrize("trim", [0.03, 0.2])
@pytest.mark.parametrize("weighted", [False, True])
def test_zero_rows_are_trimmed_as_any_row_that_costs_1(make_groups, random, form, trim, weighted):
    X, weights = make_groups(200, 4, 3), random.random(200) if weighted else np.ones(200)
    X[::10] = 0
    model = KMeans(3, metric="cosine", trim=trim, random_state=0)
    costs = model.fit_transform(form(X), sample_weight=weights if weighted else None).min(axis=1)
    assert_array_equal(model.trimmed_, oracle.farthest_share(costs, weights, trim))
    assert model.inertia_ == pytest.approx((weights * costs)[~model.trimmed_].sum())
