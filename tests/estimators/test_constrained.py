"""KMeansConstrained: limits, optimal labels, predict, and the library's promises."""

import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from seats import assert_optimal, costs_of
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from keenmeans import KMeans, KMeansConstrained

_SHUFFLED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "seeds depend on the order of rows"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [KMeansConstrained(2), KMeansConstrained(2, size_min=1)],
    expected_failed_checks=lambda _: _SHUFFLED,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def assert_sound(model, X, weights=None):
    costs = costs_of(X, model.cluster_centers_, weights)
    assert_optimal(model.labels_, costs, model.size_min or 0, model.size_max or len(X))
    assert model.inertia_ == pytest.approx(costs[np.arange(len(X)), model.labels_].sum(), 1e-9, 0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("limits", [(12, 12), (10, None), (None, 14)], ids=str)
def test_labels_are_optimal_for_the_returned_centres(hostile, limits):
    for X in hostile((60, 3)):
        if np.ptp(X) < 1e-100:
            continue  # refused, as by KMeans
        model = KMeansConstrained(5, *limits, random_state=0).fit(X)
        assert_sound(model, X)
        assert_array_equal(model.predict(X), model.labels_, strict=True)
        assert model.cluster_centers_.dtype == (np.float32 if X.dtype == np.float32 else float)


@pytest.mark.parametrize(
    "options",
    [{"init": "random"}, {"max_iter": 1}, {"n_init": 3}, {"init": lambda X, k, **_: X[:k] + 99}],
)
def test_limits_hold_from_any_start_and_at_any_stop(random, options):
    X = random.lognormal(size=(90, 2))
    assert_sound(KMeansConstrained(4, 20, 25, random_state=0, **options).fit(X), X)


def test_converged_centres_are_their_clusters_means(random):
    X = random.lognormal(size=(6000, 2))  # enough for a sample
    model = KMeansConstrained(4, 1500, 1500, tol=0, random_state=0).fit(X)
    assert_allclose(model.cluster_centers_, [X[model.labels_ == j].mean(0) for j in range(4)])


def test_one_cluster_and_one_row_in_each(random):
    X = random.normal(size=(150, 2))
    assert_allclose(KMeansConstrained(1, 150, 150).fit(X).cluster_centers_, [X.mean(0)])
    for init in ("k-means++", np.zeros((150, 2))):
        model = KMeansConstrained(150, size_max=1, init=init).fit(X)
        assert_allclose(model.cluster_centers_[model.labels_], X)


def test_equal_rows_are_shared_out():
    model = KMeansConstrained(7, 1000, 1000).fit(np.full((7000, 2), 3.0))
    assert (np.bincount(model.labels_) == 1000).all() and model.inertia_ == 0
    with pytest.warns(ConvergenceWarning):
        KMeansConstrained(3, size_max=9).fit(np.ones((9, 2)))


@pytest.mark.parametrize("limits", [(None, None), (1, 10**30)], ids=str)
def test_slack_limits_give_the_result_of_kmeans(make_groups, limits):
    X = make_groups(300, 4, 5)
    ours, free = KMeansConstrained(5, *limits, random_state=1), KMeans(5, random_state=1)
    assert_array_equal(ours.fit(X).cluster_centers_, free.fit(X).cluster_centers_)


def test_a_rare_far_group_keeps_its_centre_under_an_upper_limit(random):
    X = random.normal(size=(30_000, 2))
    X[:3] += 1e4
    X[3:9000] += 50
    model = KMeansConstrained(5, size_max=9000, random_state=0).fit(X)
    assert np.bincount(model.labels_).min() == 3


def test_the_search_beats_plain_iterations_on_islands(random):
    X = random.normal(size=(1500, 2)) + 12 * random.normal(size=(9, 2))[random.zipf(1.5, 1500) % 9]
    searched = plain = 0
    for seed in range(4):
        start = KMeans(15, random_state=seed).fit(X).cluster_centers_
        plain += KMeansConstrained(15, 60, 140, init=start).fit(X).inertia_
        searched += KMeansConstrained(15, 60, 140, random_state=seed).fit(X).inertia_
    assert searched < plain


def test_weights_scale_costs_while_sizes_count_rows(random):
    X, weights = random.lognormal(size=(80, 2)), random.choice([0, 1, 50.0], 80)
    model = KMeansConstrained(4, 20, 20, tol=0, random_state=0).fit(X, sample_weight=weights)
    assert_sound(model, X, weights)
    for j in np.unique(model.labels_[weights > 0]):
        own = model.labels_ == j
        assert_allclose(model.cluster_centers_[j], np.average(X[own], 0, weights[own]))


def test_a_few_weighted_rows_among_many_are_not_sampled_away(random):
    X, weights = random.normal(size=(9000, 2)), np.zeros(9000)
    weights[:3] = 1
    model = KMeansConstrained(3, 3000, 3000, random_state=0).fit(X, sample_weight=weights)
    assert model.inertia_ < 1e-20 and (np.bincount(model.labels_) == 3000).all()


def test_sparse_rows(random):
    X = sparse.random_array((90, 30), density=0.2, rng=random)
    assert_sound(KMeansConstrained(6, 15, 15, random_state=0).fit(X), X.toarray())


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ((26, None), r"4 \* 26 = 104 rows are needed, but X has only 101. .* at most 25\."),
        ((None, 25), r"4 \* 25 = 100 rows fit, but X has 101. .* at least 26\."),
        ((np.uint8(200), None), r"4 \* 200 = 800"),
        ((30, 20), "size_min=30 is above size_max=20"),
        ((0.2, None), "'size_min' parameter of KMeansConstrained must be None or an int"),
        ((None, 0), "'size_max' parameter"),
    ],
)
def test_impossible_limits_are_refused_with_the_arithmetic(random, limits, message):
    with pytest.raises(ValueError, match=message):
        KMeansConstrained(4, *limits).fit(random.normal(size=(101, 2)))


@pytest.mark.parametrize("tol", [0, 1e-4])
def test_a_missing_value_is_placed(random, tol):
    X = random.normal(size=(40, 2))
    model = KMeansConstrained(4, 10, 10, init=X[:4].copy(), tol=tol).fit(X)
    X[17, 1] = np.nan
    for call in (model.fit, model.predict):
        with pytest.raises(ValueError, match="NaN, first at row 17, column 1"):
            call(X)


def test_predict_limits_the_batch_unless_told_otherwise(random):
    X, new = random.lognormal(size=(100, 2)), random.lognormal(size=(20, 2))
    model = KMeansConstrained(4, 25, 25, random_state=0).fit(X)
    costs = costs_of(new, model.cluster_centers_)
    with pytest.raises(ValueError, match=r"only 20.*size_min=None, size_max=None"):
        model.predict(new)
    assert_optimal(model.predict(new, 5, 5), costs, 5, 5)
    assert_array_equal(model.predict(new, size_min=None, size_max=None), costs.argmin(axis=1))
    assert model.score(new) == pytest.approx(-costs.min(axis=1).sum())


def test_dask_is_refused(random):
    X = random.normal(size=(40, 2))
    model, lazy = KMeansConstrained(4, 10, 10).fit(X), pytest.importorskip("dask.array").asarray(X)
    for call in (model.fit, model.predict):
        with pytest.raises(TypeError, match=r"Dask input is not supported. Pass X.compute\(\)"):
            call(lazy)


def test_a_pickle_holds_no_solver_and_predicts_the_same(random):
    X = random.lognormal(size=(100, 2))
    model = KMeansConstrained(4, 25, 25, n_jobs=-1).fit(X)
    stored = pickle.dumps(model)
    assert b"_rows" not in stored and b"_kernels" not in stored
    assert_array_equal(pickle.loads(stored).predict(X), model.labels_)


def test_a_routed_pipeline_passes_weights_unasked(make_groups):
    X, weights = make_groups(90, 2, 3), np.arange(90) % 3 == 0
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), KMeansConstrained(1, 90))
        pipeline.fit(X, sample_weight=weights)
    assert np.abs(pipeline[-1].cluster_centers_).max() < 1e-9


def test_the_thread_count_changes_no_bit(random):
    X = random.lognormal(size=(12_000, 3)).round(1)
    one, many = (KMeansConstrained(12, 990, 1010, random_state=0, n_threads=n) for n in (1, 3))
    assert_array_equal(one.fit_predict(X), many.fit_predict(X))
    assert_array_equal(one.cluster_centers_, many.cluster_centers_)


@pytest.mark.parametrize(("n", "d", "k"), [(20_000, 1, 6), (30_000, 16, 45), (6000, 12, 300)])
def test_extra_memory_is_within_the_promise(peak_memory, random, n, d, k):
    X = random.normal(size=(n, d)).astype(np.float32)
    model = KMeansConstrained(
        k, n // k, n // k + 1, max_iter=2, n_init=2, random_state=0, n_threads=1
    )
    assert peak_memory(lambda: model.fit(X)) <= 0.6 * X.nbytes + 100 * n + 200 * k * d


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_ctrl_c_ends_the_passes_and_the_searches(run_python):
    # Left alone, each call would outlast the limit on CPU time, which kills the process.
    code = """
        import os, resource, signal, threading
        import numpy as np
        from keenmeans._kernels import kernels

        signal.signal(signal.SIGINT, signal.default_int_handler)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        X = np.random.default_rng(0).random((1_000_000, 1))
        solver = lambda k: kernels.Balancer(kernels.Data(X, X.shape, 2), k, 0, len(X) // k, 1, 1)
        wide, crowded = solver(200_000), solver(2)
        crowded.start(np.array([[1.0], [2.0]]), np.zeros(2))
        for call in (lambda: wide.start(X[:200_000], np.zeros(200_000)), crowded.finish):
            try:
                threading.Timer(0.25, os.kill, (os.getpid(), signal.SIGINT)).start()
                call()
            except KeyboardInterrupt:
                print("heard")
    """
    assert run_python(code).split() == ["heard"] * 2
