"""The KMeans estimator: its options, its methods and the forms its input takes."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from keenmeans import KMeans

EFFORTS = ["quick", "plain", "auto", "thorough"]


@pytest.fixture
def X(make_groups):
    return make_groups(300, 4, 5, apart=1.5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("max_iter", [1, 3, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_given_start_descends_as_the_oracle_does(X, random, dtype, max_iter, weighted):
    X, weights = X.astype(dtype), random.random(len(X)) if weighted else None
    model = KMeans(7, init=X[:7], tol=0, max_iter=max_iter).fit(X, sample_weight=weights)
    centers, labels, inertia, n_iter = oracle.lloyd(X, X[:7], weights, max_iter)
    assert model.cluster_centers_.dtype == dtype
    assert_allclose(model.cluster_centers_, centers, atol=20 * np.finfo(dtype).eps)
    assert_array_equal(model.labels_, labels)
    assert model.inertia_ == pytest.approx(inertia, rel=1e-7)
    assert model.n_iter_ == n_iter


def test_init_may_be_a_list_or_a_callable(X):
    expected = KMeans(5, init=X[:5]).fit(X).cluster_centers_
    for init in (X[:5].tolist(), np.asfortranarray(X[:5]), lambda X, k, random_state: X[:k]):
        assert_array_equal(KMeans(5, init=init, n_init=1).fit(X).cluster_centers_, expected)


def test_a_callable_init_sees_the_rows_as_given(X):
    calls = []

    def init(rows, n_clusters, random_state):
        calls.append(rows.copy())
        return rows[random_state.permutation(len(rows))[:n_clusters]]

    KMeans(5, init=init, n_init=3, random_state=0).fit(X + 100)
    assert_array_equal(calls, [X + 100] * 3)


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("init", ["k-means++", "random", "array"])
def test_every_start_and_effort_ends_on_the_means(X, init, effort):
    init = X[:5] if init == "array" else init
    model = KMeans(5, init=init, n_init=1, tol=0, effort=effort, random_state=0).fit(X)
    sums, sizes = oracle.totals(X, model.labels_, 5)
    assert_allclose(model.cluster_centers_, sums / sizes[:, None], atol=1e-12)


@pytest.mark.parametrize(
    ("init", "n_init", "n_runs"),
    [("k-means++", "auto", 1), ("random", "auto", 10), ("random", 4, 4)],
)
def test_the_best_of_n_init_runs_is_kept(X, init, n_init, n_runs):
    ends = {}
    model = KMeans(9, init=init, n_init=n_init, tol=0, effort="plain", random_state=0)
    model.set_params(callback=lambda step: ends.update({step.run: step.inertia})).fit(X)
    assert list(ends) == list(range(n_runs))
    assert model.inertia_ == pytest.approx(min(ends.values()))


def test_a_given_start_is_run_once_with_a_warning(X):
    with pytest.warns(RuntimeWarning, match="only one init"):
        KMeans(5, init=X[:5], n_init=3).fit(X)


def test_the_callback_follows_each_iteration(X):
    steps = []
    model = KMeans(7, init=X[:7], tol=0, callback=steps.append).fit(X)
    assert [step.iteration for step in steps] == list(range(1, model.n_iter_ + 1))
    for before, step in zip([X[:7]] + [s.centers for s in steps], steps, strict=False):
        assert step.phase == "final"
        assert step.inertia == pytest.approx(oracle.nearest(X, before)[1].sum())
        assert step.shift == pytest.approx(((step.centers - before) ** 2).sum())
    assert_array_equal(steps[-1].centers, model.cluster_centers_)


@pytest.mark.parametrize("effort", EFFORTS)
def test_watching_a_fit_changes_nothing(X, effort, capsys):
    model = KMeans(9, effort=effort, random_state=0)
    expected = model.fit(X).cluster_centers_
    assert not capsys.readouterr().out
    model.set_params(verbose=1, callback=lambda step: step.centers.fill(0))
    assert_array_equal(model.fit(X).cluster_centers_, expected)
    printed = capsys.readouterr().out
    assert printed.startswith("Initialization complete")
    assert "Iteration 0, inertia" in printed
    assert "Converged at iteration" in printed


def test_an_error_in_the_callback_keeps_the_last_fit(X):
    model = KMeans(5, random_state=0).fit(X)
    with pytest.raises(ZeroDivisionError):
        model.set_params(callback=lambda step: 1 / 0).fit(X[:50, :2])
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_predict_transform_and_score_on_new_rows(X, random, dtype):
    model = KMeans(5, random_state=0).fit(X.astype(dtype))
    new, weights = random.normal(size=(50, 4)).astype(dtype), random.random(50)
    squares = oracle.squared_distances(new, model.cluster_centers_)
    assert_array_equal(model.predict(new), squares.argmin(axis=1))
    assert_array_equal(model.predict(new[:1]), squares[:1].argmin(axis=1))
    assert model.transform(new).dtype == dtype
    assert_allclose(model.transform(new), np.sqrt(squares), 1e-6)
    assert model.score(new, sample_weight=weights) == pytest.approx(-weights @ squares.min(axis=1))


def test_fit_predict_and_fit_transform_pass_on_weights(X, random):
    weights = random.random(len(X)) ** 4
    fitted = KMeans(8, random_state=0).fit(X, sample_weight=weights)
    model = KMeans(8, random_state=0)
    assert_array_equal(model.fit_predict(X, sample_weight=weights), fitted.labels_)
    assert_array_equal(model.fit_transform(X, sample_weight=weights), fitted.transform(X))


def test_from_centers_predicts_without_a_fit_and_refits_from_them(X):
    centers = X[:5].copy()
    model = KMeans.from_centers(centers)
    centers[:] = 0
    assert_array_equal(model.predict(X), oracle.nearest(X, X[:5])[0])
    assert_array_equal(model.fit(X).labels_, KMeans(5, init=X[:5]).fit(X).labels_)


def test_ties_go_to_the_lowest_index():
    model = KMeans.from_centers([[9.0], [1.0], [-1.0], [1.0]])
    assert_array_equal(model.predict([[0.0], [1.0], [5.0]] * 20), [1, 1, 0] * 20)


def test_predict_follows_edited_centres(X):
    model = KMeans(5, random_state=0).fit(X)
    model.predict(X)
    model.cluster_centers_[:] = X[:5]
    assert_array_equal(model.predict(X), oracle.nearest(X, X[:5])[0])


def test_weights_equal_repeats(X, random):
    weights = random.integers(0, 4, len(X))
    weighted = KMeans(7, init=X[:7]).fit(X, sample_weight=weights)
    repeated = KMeans(7, init=X[:7]).fit(X.repeat(weights, axis=0))
    assert_array_equal(weighted.labels_.repeat(weights), repeated.labels_)
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_rows_without_weight_count_as_absent(X, random, effort, init):
    far = random.normal(size=(40, 4)) * 1e6
    model = KMeans(5, init=init, effort=effort, random_state=0)
    expected = model.fit(X).cluster_centers_
    model.fit(np.vstack([X, far]), sample_weight=np.repeat([1, 0], [len(X), 40]))
    assert_allclose(model.cluster_centers_, expected)
    assert_array_equal(model.labels_[len(X) :], model.predict(far))


def test_empty_clusters_are_refilled_from_rows_with_weight(X):
    start = np.vstack([X[:2], np.full((3, 4), 1e3)])
    weights = np.append(np.ones(len(X)), 0)
    model = KMeans(5, init=start, tol=1e9).fit(np.vstack([X, [-500] * 4]), sample_weight=weights)
    assert len(set(model.labels_[:-1])) == 5
    assert model.n_iter_ > 1


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("d", [1, 3])
def test_fewer_distinct_rows_than_clusters_warns(random, effort, d):
    X = np.tile(random.normal(size=(3, d)), (20, 1))
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        model = KMeans(5, effort=effort, random_state=0).fit(X)
    assert_allclose(model.cluster_centers_[model.labels_], X)


@pytest.mark.parametrize("effort", EFFORTS)
def test_one_cluster_and_a_cluster_per_row(X, effort):
    assert_allclose(KMeans(1, effort=effort).fit(X).cluster_centers_[0], X.mean(axis=0))
    model = KMeans(12, effort=effort, random_state=0).fit(X[:12])
    assert_array_equal(model.cluster_centers_[model.labels_], X[:12])


def test_means_keep_their_digits_beside_a_huge_offset(make_groups):
    near = make_groups(20_000, 2, 3, apart=30)
    near[:, 0] = near[:, 0].round()
    far = near + np.array([1e14, 0])
    expected, model = (KMeans(3, init=rows[:3]).fit(rows) for rows in (near, far))
    assert_array_equal(model.labels_, expected.labels_)
    assert model.inertia_ == pytest.approx(expected.inertia_, rel=1e-3)


def test_algorithm_and_copy_x_change_no_result(X):
    model = KMeans(5, random_state=0, algorithm="elkan", copy_x=False).fit(X)
    assert_array_equal(model.cluster_centers_, KMeans(5, random_state=0).fit(X).cluster_centers_)


@pytest.mark.parametrize("weight", [0, 1])
def test_a_huge_filler_value_does_not_swamp_the_other_rows(weight):
    X = np.full((1000, 1), 2.0**60)
    X[1:5, 0] = [1, 2, 11, 12]
    start = [[0.0], [10.0], [2.0**60]][: 2 + weight]
    model = KMeans(len(start), init=start).fit(X, sample_weight=np.where(X[:, 0] > 99, weight, 1))
    assert model.cluster_centers_[:2, 0].tolist() == [1.5, 11.5]
