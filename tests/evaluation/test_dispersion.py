"""Davies-Bouldin and Calinski-Harabasz, and the labels that all scores accept."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics

from keenmeans import calinski_harabasz_score, davies_bouldin_score, silhouette_score

DISPERSIONS = pytest.mark.parametrize("score", [calinski_harabasz_score, davies_bouldin_score])
ALL_SCORES = pytest.mark.parametrize(
    "score", [calinski_harabasz_score, davies_bouldin_score, silhouette_score]
)


def theirs(score, X, labels):
    return pytest.approx(getattr(metrics, score.__name__)(X, labels), rel=1e-6)


@DISPERSIONS
@pytest.mark.parametrize("form", [np.asarray, np.float32, np.uint8, sparse.csr_array])
@pytest.mark.parametrize(("n", "d", "k"), [(5, 1, 2), (300, 7, 5), (1300, 2, 1100)])
def test_equals_scikit_learn(random, score, form, n, d, k):
    X, labels = random.integers(0, 256, (n, d)).astype(float), np.arange(n) % k
    assert score(form(X), labels) == theirs(score, X, labels)


@DISPERSIONS
def test_weights_equal_repeats(make_groups, random, score):
    X, labels = make_groups(200, 4, 5), np.arange(200) % 5
    weights = random.integers(0, 4, 200) * (labels != 2)  # one cluster is absent
    expected = theirs(score, X.repeat(weights, axis=0), labels.repeat(weights))
    assert score(X, labels, sample_weight=weights) == expected


@DISPERSIONS
def test_a_huge_offset_costs_no_accuracy(make_groups, score):
    X, labels = make_groups(200, 4, 5) + 1e8, np.arange(200) % 5
    assert score(X, labels) == theirs(score, X - 1e8, labels)


@DISPERSIONS
@pytest.mark.parametrize("X", [np.ones((4, 2)), [[0], [0], [1], [1]], [[-1], [1], [-2], [2]]])
def test_clusters_without_spread_or_separation(score, X):
    assert score(X, [0, 0, 1, 1]) == theirs(score, X, [0, 0, 1, 1])


def test_calinski_harabasz_refuses_weights_that_sum_to_too_few_rows():
    with pytest.raises(ValueError, match="Scale them up"):
        calinski_harabasz_score(np.eye(4), [0, 0, 1, 1], sample_weight=[0.25] * 4)


@ALL_SCORES
@pytest.mark.parametrize(
    "names", [["b", "a", "c"], [-1, 0, 1], [7, 2, 40], [0, 1, 10**12], [0.5, 1.5, 2.0]], ids=str
)
def test_labels_may_have_any_names(make_groups, score, names):
    X, labels = make_groups(60, 2, 3), np.arange(60) % 3
    assert score(X, [names[label] for label in labels]) == pytest.approx(score(X, labels))


@ALL_SCORES
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0, 0, 0], "Number of labels is 1"),
        ([0, 1, 2, 3], "Number of labels is 4"),
        ([0, 1, 1], "inconsistent numbers of samples"),
        ([0, 1, np.nan, 1], "NaN, first at row 2"),
        (np.eye(4), "1d array"),
    ],
)
def test_bad_labels(score, labels, message):
    with pytest.raises(ValueError, match=message):
        score(np.eye(4), labels)
