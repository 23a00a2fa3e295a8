"""Bad input is refused with a message that names the cause and the place."""

import numpy as np
import pytest
from scipy import sparse

import keenmeans
from keenmeans import KMeans


def halves(X):
    return np.arange(X.shape[0]) % 2


CALLS = {
    "auto": lambda X: KMeans(3).fit(X),
    "plain": lambda X: KMeans(3, effort="plain").fit(X),
    "quick": lambda X: KMeans(3, effort="quick").fit(X),
    "one cluster": lambda X: KMeans(1).fit(X),
    "random start": lambda X: KMeans(3, init="random").fit(X),
    "given start": lambda X: KMeans(3, init=np.eye(3, 5), tol=0).fit(X),
    "cosine": lambda X: KMeans(3, metric="cosine").fit(X),
    "trim": lambda X: KMeans(3, trim=0.1).fit(X),
    "no weight": lambda X: KMeans(3).fit(X, sample_weight=halves(X)),
    "predict": lambda X: KMeans.from_centers(np.eye(3, 5)).predict(X),
    "transform": lambda X: KMeans.from_centers(np.eye(3, 5)).transform(X),
    "score": lambda X: KMeans.from_centers(np.eye(3, 5)).score(X),
    "seeds": lambda X: keenmeans.kmeans_plusplus(X, 3),
    "silhouette": lambda X: keenmeans.silhouette_score(X, halves(X)),
    "Davies-Bouldin": lambda X: keenmeans.davies_bouldin_score(X, halves(X)),
    "Calinski-Harabasz": lambda X: keenmeans.calinski_harabasz_score(X, halves(X)),
}


@pytest.fixture
def X(make_groups):
    return make_groups(40, 5, 3)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("value", "dtype", "cause"),
    [(np.nan, "f4", "NaN"), (-np.inf, "f8", "infinity"), (1e200, "f8", "too large")],
)
def test_the_first_bad_value_is_placed(make_groups, call, value, dtype, cause):
    for n in (40, 30_000):  # the larger is sampled
        X = make_groups(n, 5, 3, dtype=dtype)
        X[n - 18, 3] = X[n - 2, 1] = value
        for given in (X, sparse.csr_array(X)):
            with pytest.raises(ValueError, match=f"{cause}.*row {n - 18}, column 3"):
                CALLS[call](given)


def test_nan_in_a_single_column_is_placed(X):
    X[9, 0] = np.nan
    with pytest.raises(ValueError, match=r"NaN.*row 9, column 0"):
        KMeans(3).fit(X[:, :1])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.empty((0, 3)), "0 sample"),
        (np.empty((5, 0)), "0 feature"),
        (np.arange(9.0), "Expected 2D array"),
        (np.ones((4, 3, 2)), "dim 3"),
        (np.eye(2), "n_samples=2 should be >= n_clusters=3"),
        (np.eye(4) * 1j, "Complex data"),
        ([["a", "b"]] * 4, "could not convert string"),
        ([[1, 2], [3], [4, 5]], "inhomogeneous"),
        (np.ma.masked_equal(np.eye(4), 1), "masked values"),
        (np.eye(4) * 1e-200, "underflow"),
    ],
)
def test_rows_that_cannot_be_clustered(given, message):
    with pytest.raises(ValueError, match=message):
        KMeans(3).fit(given)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -2, 1], "Negative.*row 2"),
        ([1, np.nan, 1, 1], "NaN.*row 1"),
        ([1, 1, 1, np.inf], "infinity.*row 3"),
        ([1e200, 1, 1, 1], "too large.*row 0"),
        ([0, 0, 0, 0], "non-zero"),
        ([1e-200] * 4, "rescale"),
        ([1, 1, 1], r"expected \(4,\)"),
        (np.ones((4, 2)), "1D array"),
        ([1j] * 4, "Complex"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        KMeans(2).fit(np.eye(4), sample_weight=weights)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("n_clusters", value) for value in (0, 2.0, "3", None)],
        *[("tol", value) for value in (-1, np.nan)],
        *[("trim", value) for value in (-0.1, 1)],
        *[("random_state", value) for value in (-1, "seed")],
        *[(name, 0) for name in ("n_init", "max_iter", "n_threads", "callback")],
        *[(name, "other") for name in ("init", "algorithm", "effort", "metric", "copy_x")],
    ],
)
def test_a_bad_parameter_is_named(X, name, value):
    with pytest.raises(ValueError, match=f"The '{name}' parameter of KMeans must be"):
        KMeans(**{name: value}).fit(X)


@pytest.mark.parametrize(
    ("init", "message"),
    [
        (np.eye(2, 5), "number of clusters 3"),
        (np.eye(3, 4), "number of features of the data 5"),
        (np.full((3, 5), np.nan), "init contains NaN"),
        (np.eye(3, 5) * 1e60, "too large for float32"),
        (lambda X, k, random_state: X[:2], "number of clusters 3"),
    ],
)
def test_bad_starting_centres(X, init, message):
    with pytest.raises(ValueError, match=message):
        KMeans(3, init=init).fit(X.astype(np.float32))


@pytest.mark.parametrize("method", ["predict", "transform", "score"])
def test_rows_of_another_width(X, method):
    with pytest.raises(ValueError, match="X has 4 features, but KMeans is expecting 5"):
        getattr(KMeans(3).fit(X), method)(X[:, :4])


def test_centres_with_nan_are_refused(X):
    model = KMeans(3).fit(X)
    model.cluster_centers_[1, 2] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        KMeans.from_centers(model.cluster_centers_)
    with pytest.raises(ValueError, match="NaN"):
        model.predict(X)


def test_float32_values_whose_squares_overflow_get_the_right_answer(X):
    X = X.astype(np.float32)
    small, large = (KMeans(3, init=rows[:3]).fit(rows) for rows in (X, X * np.float32(2.0**100)))
    np.testing.assert_array_equal(large.labels_, small.labels_)
    assert large.inertia_ == pytest.approx(small.inertia_ * 2.0**200)
