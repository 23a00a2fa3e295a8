"""MiniBatchKMeans on synthetic data."""

import inspect
import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from keenmeans import KMeans, MiniBatchKMeans

# scikit-learn's MiniBatchKMeans fails these too.
_DRAWN = {
    f"check_sample_weight_equivalence_on_{kind}_data": "batches depend on the order of rows"
    for kind in ("dense", "sparse")
}


def stream(model, X, sample_weight=None, size=500):
    for at in range(0, X.shape[0], size):
        weights = None if sample_weight is None else sample_weight[at : at + size]
        model.partial_fit(X[at : at + size], sample_weight=weights)
    return model


def fit(model, X, sample_weight=None):
    return model.fit(X, sample_weight=sample_weight)


def fit_then_stream(model, X):
    return stream(model.fit(X), X)


both_ways = pytest.mark.parametrize("learn", [fit, stream])


def worst_miss(means, model):
    """How far the worst served true mean is from a centre."""
    return model.transform(means).min(axis=1).max()


@parametrize_with_checks([MiniBatchKMeans(2)], expected_failed_checks=lambda _: _DRAWN)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_parameters_and_attributes_are_scikit_learns(make_groups):
    X, found = make_groups(300, 3, 8), []
    for kind in (MiniBatchKMeans, cluster.MiniBatchKMeans):
        parameters = inspect.signature(kind).parameters.values()
        fitted = vars(kind(random_state=0).fit(X))
        public = {name for name in fitted if not name.startswith("_")}
        found.append(([(p.name, p.kind, p.default) for p in parameters], public))
    assert found[0] == found[1]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_labels_and_inertia_are_those_of_the_returned_centres(make_groups, method, dtype):
    X = make_groups(3000, 5, 6, dtype=dtype)
    X.flags.writeable = False
    model = getattr(MiniBatchKMeans(6, random_state=0), method)(X)
    squares = ((X[:, None].astype(float) - model.cluster_centers_) ** 2).sum(axis=2)
    assert model.cluster_centers_.dtype == dtype
    assert_array_equal(model.labels_, squares.argmin(axis=1))
    assert model.inertia_ == pytest.approx(squares.min(axis=1).sum(), rel=1e-12)


def test_without_reassignment_a_stream_takes_scikit_learns_steps(make_groups):
    X = make_groups(3000, 5, 6, apart=1)
    ours, theirs = (
        stream(kind(6, init=X[:6], reassignment_ratio=0), X)
        for kind in (MiniBatchKMeans, cluster.MiniBatchKMeans)
    )
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.n_steps_ == theirs.n_steps_ == 6


@both_ways
def test_the_error_is_no_higher_than_scikit_learns(make_groups, random, learn):
    X = random.permutation(make_groups(6000, 8, 30, apart=2))
    ours, theirs = (
        sum(-learn(kind(30, random_state=seed), X).score(X) for seed in range(3))
        for kind in (MiniBatchKMeans, cluster.MiniBatchKMeans)
    )
    assert ours <= theirs


@both_ways
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_distant_cluster_keeps_a_centre(make_grid, random, learn, seed):
    X, means = make_grid(2, 10_000)
    X[20_000:20_010] = 1000 + random.normal(size=(10, 2))
    model = learn(MiniBatchKMeans(5, random_state=seed), X)
    assert worst_miss(np.vstack([means, [1000, 1000]]), model) < 2


@pytest.mark.parametrize("size", [200, 500, 1500])
def test_a_stream_sorted_by_cluster_finds_them_all(make_grid, size):
    X, means = make_grid(3, 1000, apart=20)
    X = X[np.argsort(np.arange(len(X)) % 9, kind="stable")]
    assert worst_miss(means, stream(MiniBatchKMeans(9, random_state=0), X, size=size)) < 1


@both_ways
def test_sparse_rows_give_the_centres_of_dense_ones(make_groups, learn):
    X = np.maximum(make_groups(4000, 20, 5), 0)
    dense, thin = (learn(MiniBatchKMeans(5, random_state=0), A) for A in (X, sparse.csr_array(X)))
    assert_allclose(thin.cluster_centers_, dense.cluster_centers_, atol=1e-9)
    assert_array_equal(thin.labels_, dense.labels_)


@both_ways
def test_weights_pull_the_centre_and_weightless_rows_are_absent(learn):
    X, weights = np.tile([[0.0], [1.0], [1e6]], (2000, 1)), np.tile([1.0, 3.0, 0.0], 2000)
    model = learn(MiniBatchKMeans(1, random_state=0), X, weights)
    assert model.cluster_centers_[0, 0] == pytest.approx(0.75, abs=0.02)


@both_ways
def test_the_scale_of_the_weights_changes_no_centre(make_groups, random, learn):
    X, weights = make_groups(4000, 4, 6), random.uniform(0, 2, 4000)
    a, b = (learn(MiniBatchKMeans(6, random_state=0), X, weights * by) for by in (1, 2.0**-20))
    assert_array_equal(a.cluster_centers_, b.cluster_centers_)


@pytest.mark.parametrize("learn", [fit, stream, fit_then_stream])
@pytest.mark.parametrize("offset", [[1.7e18, 0, 0], [1e14] * 3], ids=["timestamp", "everywhere"])
def test_a_huge_offset_changes_no_label(make_grid, learn, offset):
    far = np.insert(make_grid(3, 1000, apart=20)[0], 0, 0, axis=1) + offset
    near = far - offset
    found, wanted = (learn(MiniBatchKMeans(9, random_state=0), A) for A in (far, near))
    assert_array_equal(found.predict(far), wanted.predict(near))
    assert_allclose(found.cluster_centers_ - offset, wanted.cluster_centers_, atol=np.spacing(1e14))


def test_a_sorted_stream_with_a_huge_offset_finds_every_cluster(make_grid):
    X, means = (np.insert(A, 0, 1.7e18, axis=1) for A in make_grid(3, 1000, apart=20))
    X = X[np.argsort(np.arange(len(X)) % 9, kind="stable")]
    model = stream(MiniBatchKMeans(9, random_state=0), X[:4000])
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert worst_miss(means, stream(model, X[4000:])) < 1


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
def test_a_far_first_batch_costs_later_ones_no_precision(form):
    model = MiniBatchKMeans(2, init=[[1e18], [0]]).partial_fit(np.full((4, 1), 1e18))
    model.partial_fit(form(np.array([[1.0], [2.0]])))
    assert_array_equal(model.cluster_centers_, [[1e18], [1.5]])


def test_any_thread_count_gives_the_same_bits(make_groups):
    X, found = make_groups(16_000, 64, 40, apart=0.5), []
    for n_threads in (1, 2, 3):
        with threadpool_limits(n_threads, "openmp"):
            model = MiniBatchKMeans(40, batch_size=4000, max_iter=2, random_state=0).fit(X)
            stream(model, X, size=8000)
        found.append((model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_))
    assert found[0] == found[1] == found[2]


def test_a_pickled_stream_goes_on_as_the_original(make_groups):
    X = make_groups(3000, 4, 6)
    model = stream(MiniBatchKMeans(6, random_state=0), X[:1000])
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(*(stream(m, X[1000:]).cluster_centers_ for m in (model, copy)))


def test_a_refused_batch_leaves_the_stream_as_it_was(make_groups):
    X = make_groups(2000, 4, 6)
    model, wanted = (stream(MiniBatchKMeans(6, random_state=0), X[:1000]) for _ in range(2))
    bad = X[:100].copy()
    bad[7, 2] = np.nan
    with pytest.raises(ValueError, match="row 7, column 2"):
        model.partial_fit(bad)
    assert_array_equal(*(stream(m, X[1000:]).cluster_centers_ for m in (model, wanted)))


def test_renumbered_centres_keep_their_weights(make_groups):
    X = make_groups(2000, 4, 6)
    model, wanted = (stream(MiniBatchKMeans(6, random_state=0), X[:1000]) for _ in range(2))
    model.cluster_centers_ = model.cluster_centers_[::-1]
    found, expected = (stream(m, X[1000:]).cluster_centers_ for m in (model, wanted))
    assert_allclose(found[::-1], expected)


def test_later_batches_may_be_single_rows(make_grid):
    X, means = make_grid(2, 100)
    model = MiniBatchKMeans(4, random_state=0).partial_fit(X[:20])
    assert worst_miss(means, stream(model, X[20:], size=1)) < 0.5


def test_without_labels_the_inertia_is_estimated(make_groups):
    X = make_groups(8000, 4, 6)
    model = MiniBatchKMeans(6, compute_labels=False, random_state=0).fit(X)
    assert not hasattr(model, "labels_")
    assert model.inertia_ == pytest.approx(KMeans(6, random_state=0).fit(X).inertia_, rel=0.1)


def test_fit_stops_at_max_iter_or_for_the_reason_it_prints(make_groups, capsys):
    X = make_groups(2000, 4, 6)
    model = MiniBatchKMeans(6, batch_size=100, max_iter=3, max_no_improvement=None, random_state=0)
    assert (model.fit(X).n_steps_, model.n_iter_) == (60, 3)
    assert model.set_params(tol=0.01, verbose=1).fit(X).n_steps_ < 60
    assert "Converged (small centers change)" in capsys.readouterr().out


def test_a_parameter_changed_between_batches_is_checked():
    model = MiniBatchKMeans(2).partial_fit(np.eye(3))
    with pytest.raises(ValueError, match="reassignment_ratio"):
        model.set_params(reassignment_ratio=-1).partial_fit(np.eye(3))


def test_a_fit_of_little_data_ends_at_exact_means(make_grid):
    X = make_grid(2, 1000, apart=20)[0]
    model = MiniBatchKMeans(4, random_state=0).fit(X)
    means = [X[model.labels_ == label].mean(axis=0) for label in range(4)]
    assert_allclose(model.cluster_centers_, means)


def test_a_dask_array_is_refused_with_advice():
    with pytest.raises(TypeError, match="Use KMeans"):
        MiniBatchKMeans(2).fit(da.ones((10, 2)))


def test_a_small_init_size_warns_at_the_callers_line(make_groups):
    with pytest.warns(RuntimeWarning, match="init_size=3 should be larger") as caught:
        MiniBatchKMeans(6, init_size=3, random_state=0).fit(make_groups(200, 2, 6))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "bad",
    [{"batch_size": 0}, {"init_size": 0}, {"reassignment_ratio": -1}, {"max_no_improvement": -1}],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        MiniBatchKMeans(2, **bad).partial_fit(np.eye(3))
