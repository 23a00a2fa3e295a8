"""The silhouette, against scikit-learn and the definition."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import metrics, neighbors

from keenmeans import silhouette_samples, silhouette_score


@pytest.fixture
def X(make_groups):
    return make_groups(150, 6, 4, apart=1)


@pytest.fixture
def labels():
    return np.append(np.arange(149) % 4, 9)  # the last is alone


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array, np.asfortranarray])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_equals_scikit_learn(X, labels, form, metric):
    X[5] = 0
    expected = metrics.silhouette_samples(X, labels, metric=metric)
    assert_allclose(silhouette_samples(form(X), labels, metric=metric), expected, atol=1e-6)
    assert silhouette_score(form(X), labels, metric=metric) == pytest.approx(expected.mean(), 1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "minkowski", "p": 3},
        {"metric": "seuclidean"},
        {"metric": "mahalanobis"},
        {"metric": lambda a, b: abs(a[0] - b[0])},
    ],
    ids=["keywords", "seuclidean", "mahalanobis", "callable"],
)
def test_other_metrics_equal_scikit_learn(X, labels, options):
    expected = metrics.silhouette_samples(X, labels, **options)
    assert_allclose(silhouette_samples(X, labels, **options), expected, atol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_bytes_are_scored_as_their_values(random, labels, metric):
    X = random.integers(0, 256, (150, 5), np.uint8)
    expected = metrics.silhouette_samples(X.astype(float), labels, metric=metric)
    assert_allclose(silhouette_samples(X, labels, metric=metric), expected, atol=1e-6)


def test_precomputed_distances_are_used_and_left_alone(X, labels):
    distances = metrics.pairwise_distances(X)
    distances.flags.writeable = False
    found = silhouette_samples(distances, labels, metric="precomputed")
    assert_allclose(found, oracle.silhouettes(X, labels), atol=1e-9)


@pytest.mark.parametrize(
    ("distances", "message"),
    [(np.ones((4, 3)), "square"), (np.ones((4, 4)), "diagonal"), (np.eye(4) - 1, "Negative")],
)
def test_bad_precomputed_distances(distances, message):
    with pytest.raises(ValueError, match=message):
        silhouette_score(distances, [0, 0, 1, 1], metric="precomputed")


@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e4), (np.float64, 1e12)])
def test_a_huge_offset_costs_no_accuracy(X, labels, dtype, offset):
    X = (X + offset).astype(dtype)
    assert_allclose(silhouette_samples(X, labels), oracle.silhouettes(X, labels), atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_weights_equal_repeats(X, labels, random, form, metric):
    weights = random.integers(0, 4, len(X))
    repeated = X.repeat(weights, axis=0), labels.repeat(weights)
    expected = metrics.silhouette_samples(*repeated, metric=metric)
    options = {"metric": metric, "sample_weight": weights}
    found = silhouette_samples(form(X), labels, **options)
    assert_allclose(found.repeat(weights), expected, atol=1e-6)
    assert silhouette_score(form(X), labels, **options) == pytest.approx(expected.mean(), 1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_sampled_rows_are_scored_against_all_rows(X, labels, metric):
    each = silhouette_samples(X, labels, metric=metric)
    for size in (1, 40, 150, 999):
        rows = np.random.RandomState(3).permutation(150)[:size]
        found = silhouette_score(X, labels, metric=metric, sample_size=size, random_state=3)
        assert found == pytest.approx(each[rows].mean())


def test_a_sample_holds_only_rows_with_weight(X, labels):
    weights = 2.0 * (np.arange(150) < 20)
    found = silhouette_score(X, labels, sample_weight=weights, sample_size=20, random_state=0)
    assert found == pytest.approx(silhouette_score(X, labels, sample_weight=weights))


def test_identical_rows_score_zero():
    assert silhouette_score(np.ones((6, 2)), [0, 0, 0, 1, 1, 1]) == 0


def test_memory_is_linear_in_the_rows(peak_memory, make_groups):
    X, labels = make_groups(8000, 3, 4), np.arange(8000) % 1000
    peak = peak_memory(lambda: silhouette_score(X, labels))
    assert peak < 500 * len(X)  # a float per row and cluster would be 4000 bytes a row


@pytest.mark.parametrize(
    "graph",
    [
        lambda X: neighbors.kneighbors_graph(X, 100, mode="distance"),
        lambda X: neighbors.radius_neighbors_graph(X, 1, mode="distance"),
        lambda X: sparse.csr_array(np.triu(metrics.pairwise_distances(X))),
    ],
    ids=["nearest", "radius", "triangle"],
)
def test_a_sparse_matrix_with_missing_pairs_is_refused(X, labels, graph):
    with pytest.raises(ValueError, match="missing the distance from row"):
        silhouette_score(graph(X), labels, metric="precomputed")


def test_a_sparse_matrix_may_leave_out_the_zeros_between_equal_rows(X, labels):
    X = X[np.arange(len(X)) // 2]
    distances = sparse.csr_array(metrics.pairwise_distances(X, metric="manhattan"))
    expected = metrics.silhouette_samples(X, labels, metric="manhattan")
    assert_allclose(silhouette_samples(distances, labels, metric="precomputed"), expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_very_sparse_rows_match_dense_ones(random, labels, metric, dtype):
    X = random.normal(size=(150, 60)) * (random.random((150, 60)) < 0.05)
    X[:4], X[4:8] = 0, X[8]
    X[10:20, 0] = 1e6  # Dot products would lose the distances among these.
    X = X.astype(dtype)
    wide = sparse.csr_array(X)
    wide.resize(150, 2**30)
    options = {"metric": metric, "sample_weight": random.integers(0, 4, 150)}
    expected = silhouette_samples(X.astype(float), labels, **options)
    assert_allclose(silhouette_samples(wide, labels, **options), expected, atol=1e-6)
    options |= {"sample_size": 30, "random_state": 0}
    expected = silhouette_score(X, labels, **options)
    assert silhouette_score(wide, labels, **options) == pytest.approx(expected, abs=1e-6)
