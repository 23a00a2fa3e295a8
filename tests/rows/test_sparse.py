"""Sparse input gives the dense result, without becoming dense."""

import pickle

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from keenmeans import KMeans


def with_wide_indices(dense):
    X = sparse.csr_array(dense)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def with_repeats(dense):
    """Each entry stored as two halves, with the columns out of order."""
    X = sparse.csr_array(np.hstack([dense, dense]) / 2)
    return sparse.csr_array((X.data, X.indices % dense.shape[1], X.indptr), dense.shape)


def with_stored_zeros(dense):
    X = sparse.csr_array(np.ones_like(dense))
    X.data[:] = dense.ravel()
    return X


FORMS = [
    *[
        getattr(sparse, f"{name}_array")
        for name in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
    ],
    sparse.csr_matrix,
    sparse.coo_matrix,
    with_wide_indices,
    with_repeats,
    with_stored_zeros,
]


@pytest.fixture
def dense(make_groups, random):
    X = make_groups(70, 20, 4) * (random.random((70, 20)) < 0.4)
    X[11] = X[:, 3] = 0
    return X


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.__name__)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_format_gives_the_dense_result(dense, random, form, dtype):
    dense, weights = dense.astype(dtype), random.random(len(dense))
    X = form(dense)
    model = KMeans(4, effort="plain", random_state=0).fit(X, sample_weight=weights)
    expected = KMeans(4, effort="plain", random_state=0).fit(dense, sample_weight=weights)
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(model.predict(X), expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, 1e-6, 1e-14, strict=True)
    assert_allclose(model.transform(X), expected.transform(dense), 1e-5, strict=True)
    assert model.inertia_ == pytest.approx(expected.inertia_)


def test_counts_are_clustered_as_floats(random):
    counts = random.poisson(0.5, (80, 12))
    model = KMeans(3, init=sparse.csr_array(counts[:3] + 0.1), tol=0).fit(sparse.csr_array(counts))
    assert_allclose(model.cluster_centers_, oracle.lloyd(counts, counts[:3] + 0.1)[0])


def test_repeated_entries_are_summed_in_a_copy(dense):
    X = with_repeats(dense)
    before = pickle.dumps((X.data, X.indices, X.indptr))
    KMeans(4, random_state=0).fit(X)
    assert pickle.dumps((X.data, X.indices, X.indptr)) == before


@pytest.mark.parametrize("effort", ["quick", "plain", "auto", "thorough"])
def test_labels_are_nearest_beside_a_huge_shared_column(dense, effort):
    dense[:, 5] = 1e8
    X = sparse.csr_array(dense)
    model = KMeans(4, effort=effort, random_state=0).fit(X)
    squares = oracle.sparse_squared_distances(X, model.cluster_centers_)
    assert_array_equal(model.labels_, squares.argmin(axis=1))
    assert model.inertia_ == pytest.approx(squares.min(axis=1).sum(), rel=1e-10)


@pytest.mark.parametrize(
    "options",
    [{}, {"effort": "quick"}, {"effort": "thorough"}, {"metric": "cosine"}, {"trim": 0.05}],
    ids=str,
)
def test_it_is_never_densified(peak_memory, random, options):
    n, d = 1500, 20_000
    X = sparse.random_array((n, d), density=4e-4, format="csr", random_state=random)
    model = KMeans(3, random_state=0, **options)
    peak = peak_memory(lambda: model.fit(X).transform(X))
    assert peak < n * d  # an eighth of the dense matrix


def test_a_column_index_outside_the_shape_is_refused(dense):
    X = sparse.csr_array(dense)
    X.indices[-1] = 20
    with pytest.raises(ValueError, match="outside its shape"):
        KMeans(4).fit(X)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_wide_descent_holds_two_sets_of_centres_and_their_screen(peak_memory, metric):
    X = sparse.random_array((600, 2**14), density=2e-3, format="csr", rng=0)
    model = KMeans(32, effort="plain", metric=metric, max_iter=4, tol=0, random_state=0)
    model.fit(X)  # loads the code
    assert peak_memory(lambda: model.fit(X)) < 2.7 * model.cluster_centers_.nbytes
