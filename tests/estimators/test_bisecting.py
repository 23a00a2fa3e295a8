"""BisectingKMeans: scikit-learn's interface, exact steps down the tree, and the promises."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from keenmeans import BisectingKMeans
from keenmeans._algorithms import bisecting
from keenmeans._kernels import kernels

STRATEGIES = ["biggest_inertia", "largest_cluster"]
# scikit-learn's own class fails these too: the checks shuffle the rows, which changes the draws.
_SHUFFLED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "seeds depend on the order of rows"
    for kind in ("dense", "sparse")
}


def walk(model, X):
    """Each row's leaf, by the oracle's distances, and the rows that pass each fork."""
    labels, passing, waiting = np.empty(len(X), int), [], []
    waiting.append((0 if len(model._fork_targets) else ~0, np.arange(len(X))))
    while waiting:
        target, members = waiting.pop()
        if target < 0:
            labels[members] = ~target
            continue
        passing.append(members)
        sides = oracle.nearest(X[members], model._fork_centers[target : target + 2])[0]
        waiting += [(model._fork_targets[target + side], members[sides == side]) for side in (0, 1)]
    return labels, passing


def first_rows(X, n_clusters, random_state):
    return X[:n_clusters].copy()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([BisectingKMeans(2)], expected_failed_checks=lambda _: _SHUFFLED)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_parameters_are_scikit_learns():
    theirs = cluster.BisectingKMeans().get_params()
    assert BisectingKMeans().get_params() == theirs | {"n_threads": None}


@pytest.mark.parametrize(
    "bad", [{"init": np.eye(2)}, {"n_init": "auto"}, {"bisecting_strategy": "x"}, {"n_threads": 0}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=f"'{next(iter(bad))}' parameter of BisectingKMeans"):
        BisectingKMeans(2, **bad).fit(np.eye(2))


@pytest.mark.parametrize("k", [1, 5])
def test_bad_input_is_refused(make_groups, k):
    X = make_groups(50, 2, 3)
    with pytest.raises(NotFittedError):
        BisectingKMeans(k).predict(X)
    model = BisectingKMeans(k).fit(X)
    with pytest.raises(ValueError, match="n_samples=50 should be >= n_clusters=51"):
        BisectingKMeans(51).fit(X)
    X[7, 1] = np.nan
    for method in (model.fit, model.predict):
        with pytest.raises(ValueError, match="NaN, first at row 7, column 1"):
            method(X)


def test_dask_input_is_refused():
    X = pytest.importorskip("dask.array").ones((9, 2))
    with pytest.raises(TypeError, match="in memory"):
        BisectingKMeans(2).fit(X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_labels_take_the_nearer_centre_at_each_fork(hostile, strategy):
    for X in hostile((60, 1), (2500, 3), (200, 20)):
        if X.dtype == np.float64 and np.ptp(X, axis=0).max() < 1e-100:
            with pytest.raises(ValueError, match="Rescale"):
                BisectingKMeans(12, bisecting_strategy=strategy, random_state=0).fit(X)
            continue
        model = BisectingKMeans(12, bisecting_strategy=strategy, random_state=0).fit(X)
        assert_array_equal(model.labels_, walk(model, X)[0])
        assert_array_equal(model.predict(X), model.labels_, strict=True)
        assert len(set(model.labels_)) == min(12, len(np.unique(X, axis=0)))


@pytest.mark.parametrize("options", [{}, {"tol": 0}, {"init": "k-means++", "n_init": 2}], ids=str)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_centres_are_weighted_means_and_inertia_is_their_sse(random, form, options):
    X = random.random((3000, 30)) * (random.random((3000, 30)) < 0.1)
    weights = random.integers(3, size=len(X)) * random.lognormal(0, 2, len(X))
    model = BisectingKMeans(40, random_state=0, **options).fit(form(X), sample_weight=weights)
    sums, totals = oracle.totals(X, model.labels_, 40, weights)
    assert_allclose(model.cluster_centers_, sums / totals[:, None], atol=1e-12)
    errors = ((X - model.cluster_centers_[model.labels_]) ** 2).sum(axis=1)
    assert model.inertia_ == pytest.approx(errors @ weights)
    assert_array_equal(model.predict(form(X)), model.labels_)
    assert_array_equal(model.predict(form(X[:2])), model.labels_[:2])


def test_sparse_rows_are_split_as_dense_ones_are(random):
    X = random.random((300, 40)) * (random.random((300, 40)) < 0.3)
    dense, thin = (BisectingKMeans(9, random_state=0).fit(x) for x in (X, sparse.csr_array(X)))
    assert_array_equal(thin.labels_, dense.labels_)


def test_the_largest_cluster_is_split_first(random):
    X = random.lognormal(size=(3000, 2))
    model = BisectingKMeans(50, bisecting_strategy="largest_cluster", random_state=0).fit(X)
    assert min(map(len, walk(model, X)[1])) >= np.bincount(model.labels_).max()


def test_the_biggest_inertia_is_split_first(random):
    X = random.lognormal(size=(3000, 2))
    model = BisectingKMeans(50, random_state=0).fit(X)
    split = [len(members) * X[members].var(axis=0).sum() for members in walk(model, X)[1]]
    left = np.bincount(model.labels_, ((X - model.cluster_centers_[model.labels_]) ** 2).sum(1))
    assert min(split) >= 0.95 * left.max()  # ranks are by the fork's centres, which trail the means


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_callable_start_gives_scikit_learns_result(make_groups, strategy):
    X, options = make_groups(401, 3, 5), {"init": first_rows, "bisecting_strategy": strategy}
    ours = BisectingKMeans(7, tol=0, **options).fit(X)
    theirs = cluster.BisectingKMeans(7, tol=0, **options).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_, strict=True)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.score(X) == pytest.approx(theirs.score(X))


def test_rare_far_groups_cost_no_more_than_in_scikit_learn(random):
    shapes = [(8000, 3), (3000, 3)] + [(4, 150)] * 6
    X = np.vstack([random.normal(size=(n, 4)) + far * random.normal(size=4) for n, far in shapes])
    ours, theirs = (
        np.mean([kind(8, random_state=seed).fit(X).inertia_ for seed in range(8)])
        for kind in (BisectingKMeans, cluster.BisectingKMeans)
    )
    assert ours <= 1.01 * theirs


def test_a_split_finds_rare_rows_that_random_seeds_would_miss(random):
    X = random.normal(size=(6000, 32))
    X[:3000, 0] += 12
    X[:4, 1] += 600  # parting these four saves six times as much as parting the two large groups
    for seed in range(10):
        labels = BisectingKMeans(2, random_state=seed).fit(X).labels_
        assert_array_equal(np.flatnonzero(labels == labels[0]), np.arange(4))


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("options", [{}, {"tol": 0}, {"init": first_rows}], ids=list)
def test_repeated_rows_stay_together_and_the_shortfall_is_reported(strategy, options):
    X = np.repeat([[0.1, 0.7], [0.3, 0.1], [0.3, 0.2], [9.0, 9.0]], [5000, 3, 1, 2], axis=0)
    weights = np.where(X[:, 0] == 9, 0.0, 1.0)
    model = BisectingKMeans(5, bisecting_strategy=strategy, random_state=0, **options)
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        model.fit(X, sample_weight=weights)
    assert model.cluster_centers_.shape == (5, 2)
    assert_allclose(model.cluster_centers_[model.labels_[:-2]], X[:-2])


def test_every_row_can_have_a_cluster(random):
    X, weights = random.normal(size=(300, 2)), 10 ** random.uniform(-60, 60, 300)
    model = BisectingKMeans(300, random_state=0).fit(X, sample_weight=weights)
    assert_array_equal(np.sort(model.labels_), np.arange(300))


def test_a_deep_tree_needs_no_recursion_and_pickles_as_arrays():
    X = 4.0 ** np.arange(-150, 150)[:, None]
    model, limit = BisectingKMeans(300, random_state=0), sys.getrecursionlimit()
    sys.setrecursionlimit(150)
    try:
        stored = pickle.dumps(model.fit(X))
        labels = pickle.loads(stored).predict(X)
    finally:
        sys.setrecursionlimit(limit)
    assert sum(0 in members for members in walk(model, X)[1]) > 150
    assert_array_equal(labels, model.labels_)
    assert stored.count(b"keenmeans") == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_threads_change_no_bit(make_groups, form):
    X = form(make_groups(8000, 8, 20))
    one, three = (BisectingKMeans(100, random_state=0, n_threads=n).fit(X) for n in (1, 3))
    assert_array_equal(one._fork_centers, three._fork_centers)
    assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    assert one.inertia_ == three.inertia_


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
def test_neither_the_room_for_copies_nor_the_stored_type_changes_a_fork(random, monkeypatch, dtype):
    X = random.integers(200, size=(2000, 21)).astype(float)
    roomy = BisectingKMeans(20, random_state=0).fit(X)
    for name in ("_ROOM_SHARE", "_ROOM_A_ROW", "_LEAST_ROOM"):
        monkeypatch.setattr(bisecting, name, 0)
    tight = BisectingKMeans(20, random_state=0).fit(X.astype(dtype))
    assert_array_equal(tight._fork_centers, roomy._fork_centers)


def test_more_clusters_take_no_more_python_calls(random):
    X, calls = random.random((3000, 2)), []
    BisectingKMeans(3, random_state=0).fit(X)
    for k in (3, 1000):
        model, events = BisectingKMeans(k, random_state=0), []
        sys.setprofile(lambda _frame, event, _arg, events=events: events.append(event))
        try:
            model.fit(X)
        finally:
            sys.setprofile(None)
        calls.append(events.count("call") + events.count("c_call"))
    assert calls[1] <= calls[0] < 300


@pytest.mark.parametrize(
    ("n", "d", "k"), [(100_000, 2, 20), (30_000, 128, 3), (30_000, 128, 60), (1500, 4000, 4)]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_memory_stays_within_the_promise(make_groups, peak_memory, random, n, d, k, weighted):
    X, model = make_groups(n, d, 7, dtype=np.float32), BisectingKMeans(k, random_state=0)
    X.flags.writeable = False
    weights = random.random(n) if weighted else None
    allowed = 0.6 * X.nbytes + 100 * n + 64 * k * d
    assert peak_memory(lambda: model.fit(X, sample_weight=weights)) < allowed
    assert peak_memory(lambda: model.predict(X)) < allowed


def test_verbose_prints_each_split(make_groups, capsys):
    BisectingKMeans(4, verbose=1).fit(make_groups(50, 2, 4))
    assert capsys.readouterr().out.count("New centroids from bisection") == 3


@pytest.mark.parametrize("options", [{"n_clusters": 3000}, {"n_init": 10**9}], ids=list)
def test_an_interrupted_fit_leaves_the_model_as_it_was(make_groups, options):
    X = make_groups(100_000, 8, 20)
    model = BisectingKMeans(3, random_state=0, n_threads=2).fit(X)
    labels, answers = model.labels_, iter([False])
    kernels.halt_when(SimpleNamespace(is_set=lambda: next(answers, True)))
    try:
        with pytest.raises(KeyboardInterrupt):
            model.set_params(**options).fit(X)
    finally:
        kernels.halt_when(None)
    assert_array_equal(model.predict(X), labels)
