"""`k_means_batch`: exact labels, the quality of each effort, and errors that name the group."""

import sys
import warnings

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from keenmeans import k_means, k_means_batch
from keenmeans._algorithms import batch

EFFORTS = ["quick", "plain", "auto", "thorough"]


def assert_exact(groups, found, weights=None):
    for index, (X, centers, labels, inertia) in enumerate(zip(groups, *found, strict=True)):
        expected, distances = oracle.nearest(X, centers)
        assert_array_equal(labels, expected)
        costs = distances if weights is None else distances * weights[index]
        assert inertia == pytest.approx(costs.sum(), rel=1e-12, abs=0)


def one_by_one(groups, k, weights=None, **options):
    weights = [None] * len(groups) if weights is None else weights
    pairs = zip(groups, weights, strict=True)
    return np.array(
        [k_means(X, k, sample_weight=w, random_state=0, **options)[2] for X, w in pairs]
    )


@pytest.fixture
def whole_fits(monkeypatch):
    """The rows of each group that the kernel did not finish."""
    seen, fit_alone = [], batch.fit_alone
    monkeypatch.setattr(
        batch, "fit_alone", lambda rows, *rest: seen.append(rows) or fit_alone(rows, *rest)
    )
    return seen


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("d", [1, 3, 19])
def test_hostile_groups_get_exact_labels_and_a_whole_fits_inertia(hostile, random, d):
    for X in hostile((150, d), (23, d)):
        try:
            k_means(X, 6, effort="plain")
        except ValueError:
            with pytest.raises(ValueError, match=r"Group 0: .*varies by only"):
                k_means_batch([X], 6)
            continue
        weights = [random.lognormal(0, 2, len(X)) * (random.random(len(X)) < 0.9)]
        for given in (None, weights):
            for effort in ("plain", "auto"):
                found = k_means_batch([X], 6, sample_weight=given, effort=effort, random_state=0)
                assert_exact([X], found, given)
            assert found[2][0] <= 1.1 * one_by_one([X], 6, given, effort="plain")[0]


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize(("d", "k"), [(1, 7), (2, 12), (16, 5)])
def test_each_effort_is_as_good_as_a_loop(make_groups, random, whole_fits, effort, d, k):
    X = np.stack([make_groups(200, d, k + 3, apart=3) for _ in range(20)])
    for weights in (None, random.lognormal(0, 1, X.shape[:2])):
        found = k_means_batch(X, k, sample_weight=weights, effort=effort, random_state=0)
        assert_exact(X, found, weights)
        assert found[2].sum() <= 1.02 * one_by_one(X, k, weights, effort=effort).sum()
    assert not whole_fits


@pytest.mark.parametrize("d", [1, 4])
def test_centres_are_the_means_of_their_rows(random, d):
    X, weights = random.normal(size=(9, 90, d)) + 1e9, random.random((9, 90))
    centers, labels, _ = k_means_batch(X, 5, sample_weight=weights, random_state=0)
    for rows, w, found, own in zip(X, weights, centers, labels, strict=True):
        sums, totals = oracle.totals(rows - 1e9, own, 5, w)
        assert_allclose(found - 1e9, sums / totals[:, None], atol=3e-7)


@pytest.mark.parametrize("n", [9, 60, 3000])
def test_one_column_reaches_the_optimum(random, whole_fits, n):
    X = np.concatenate([random.standard_t(2, (6, n, 1)), np.arange(n)[None, :, None] % 11])
    for weights in (None, random.integers(1, 4, (7, n))):
        best = one_by_one(X, 8, weights)
        assert_allclose(k_means_batch(X, 8, sample_weight=weights)[2], best, rtol=1e-9)
        rough = k_means_batch(X, 8, sample_weight=weights, effort="plain")[2]
        assert (rough <= 1.1 * best).all()
    assert not whole_fits


def test_an_outlier_does_not_blur_a_column(random):
    X = random.normal(size=(3, 2000, 1))
    X[:, 0, 0] = 1e2, 1e4, 1e12
    assert_allclose(k_means_batch(X, 8, effort="plain")[2], one_by_one(X, 8), rtol=0.02)


def test_structure_too_fine_for_float32_is_still_found(make_grid, whole_fits):
    rows, means = make_grid(2, 30)
    X = np.concatenate([rows, rows + 1e11])
    centers = k_means_batch([X], 8, random_state=0)[0][0]
    assert oracle.n_missed(centers, np.concatenate([means, means + 1e11])) == 0
    assert len(whole_fits) == 1


@pytest.mark.parametrize("d", [1, 5])
def test_ragged_groups_come_back_in_order(random, d):
    sizes = [4, 700, 5, 33, 4, 40_000, 17, 16, 5000, 31]
    groups = [random.normal(size=(n, d)) + 100 * i for i, n in enumerate(sizes)]
    weights = [random.random(n) for n in sizes]
    found = k_means_batch(groups, 4, sample_weight=weights, effort="plain", random_state=0)
    assert found[0].shape == (10, 4, d)
    assert isinstance(found[1], list)
    assert_exact(groups, found, weights)
    assert_array_equal(found[2][[0, 4]], 0)


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("effort", ["plain", "auto"])
def test_threads_and_the_form_of_the_input_change_nothing(random, monkeypatch, effort, d):
    X, weights = random.normal(size=(40, 70, d)), random.random((40, 70))
    options = {"effort": effort, "random_state": 3}
    expected = k_means_batch(X, 6, sample_weight=weights, n_threads=1, **options)
    monkeypatch.setattr(batch, "_CELLS_A_THREAD", 500)
    spaced = np.repeat(X, 2, axis=2)[:, :, ::2]
    for form in (X, list(X), X.tolist(), np.asfortranarray(X), spaced):
        found = k_means_batch(form, 6, sample_weight=weights.tolist(), n_threads=3, **options)
        for ours, theirs in zip(found, expected, strict=True):
            assert_array_equal(ours, theirs)


def test_large_groups_do_not_depend_on_the_thread_count(random):
    X = random.normal(size=(3, 5000, 2))
    first, second = (k_means_batch(X, 4, random_state=0, n_threads=n) for n in (1, 2))
    assert_exact(X, first)
    assert_array_equal(first[0], second[0])


@pytest.mark.parametrize("d", [1, 3])
def test_centres_are_float32_only_if_every_group_is(random, d):
    X = random.random((50, d)) * 200
    kinds = [np.float32, np.float16, np.uint8, np.int64, np.float64, ">f8"]
    for dtypes in (*([kind] for kind in kinds), kinds, [np.float32, np.uint8]):
        groups = [X.astype(dtype) for dtype in dtypes]
        found = k_means_batch(groups, 3, random_state=0)
        assert found[0].dtype == (np.float32 if dtypes == [np.float32] else np.float64)
        assert_exact(groups, found)


@pytest.mark.parametrize("d", [1, 2])
def test_rows_without_weight_are_labelled_and_move_nothing(random, d):
    X, weights = random.normal(size=(4, 60, d)), np.ones((4, 60))
    X[:, ::3] += 1e3
    weights[:, ::3] = 0
    found = k_means_batch(X, 3, sample_weight=weights, random_state=0)
    assert_exact(X, found, weights)
    assert abs(found[0]).max() < 5


@pytest.mark.parametrize("d", [1, 2])
def test_too_few_distinct_rows_give_one_warning(random, d):
    X = random.normal(size=(5, 20, d))
    X[1], X[3] = X[1, np.arange(20) % 2], 7
    with pytest.warns(ConvergenceWarning, match=r"\(2\).*\(3\) in group 1 and 1 more") as caught:
        found = k_means_batch(X, 3, random_state=0)
    assert [warning.filename for warning in caught] == [__file__]
    assert_exact(X, found)
    assert_allclose(found[2][[1, 3]], 0, atol=1e-28)


@pytest.mark.parametrize("shape", [(30, 1), (30, 3), (5000, 2)])
@pytest.mark.parametrize("effort", ["plain", "auto"])
def test_a_bad_value_names_its_group(random, shape, effort):
    for value, words in [(np.nan, "NaN"), (-np.inf, "infinity"), (1e200, "too large")]:
        X, weights = random.normal(size=(4, *shape)), np.ones((4, shape[0]))
        X[2, 7, 0] = X[3, 0, 0] = value
        weights[2, 7] = 0
        for given in (None, weights):
            with pytest.raises(ValueError, match=rf"Group 2: Input X .*{words}.*row 7, column 0"):
                k_means_batch(X, 3, sample_weight=given, effort=effort)


@pytest.mark.parametrize("d", [1, 2])
def test_a_bad_weight_names_its_group(random, d):
    X = random.normal(size=(3, 10, d))
    for value, words in [(np.nan, "NaN"), (-1, "Negative"), (np.inf, "infinity"), (0, "non-zero")]:
        weights = np.ones((3, 10))
        weights[1] = value
        with pytest.raises(ValueError, match=f"Group 1: .*{words}"):
            k_means_batch(X, 2, sample_weight=weights)


_GOOD = np.arange(12.0).reshape(6, 2)


@pytest.mark.parametrize(
    ("X", "weights", "words"),
    [
        ([_GOOD, _GOOD[:1]], None, "Group 1: n_samples=1 should be >= n_clusters=2"),
        ([_GOOD, _GOOD[:0]], None, "Group 1: .*0 sample"),
        ([_GOOD, _GOOD[:, :1]], None, "Group 1 has 1 columns, but group 0 has 2"),
        ([_GOOD, _GOOD[0]], None, "Group 1: Expected 2D"),
        ([_GOOD, [["a", "b"]] * 3], None, "Group 1: could not convert"),
        ([_GOOD, sparse.csr_array(_GOOD)], None, "Group 1: Sparse"),
        (np.ma.masked_equal([_GOOD, _GOOD + 20], 25), None, "Group 1: .*masked"),
        (_GOOD, None, r"not of shape \(6, 2\)"),
        ({"a": _GOOD}, None, "not a dict"),
        ([_GOOD, _GOOD], [np.ones(6)], "sample_weight has 1 groups, but X has 2"),
        ([_GOOD, _GOOD], [np.ones(6), np.ones(5)], "Group 1: sample_weight.shape"),
        ([_GOOD, _GOOD], 2.0, "weights for each group"),
        ([_GOOD, _GOOD], np.ones(2), "Group 0: .*a weight for each row"),
    ],
)
def test_a_bad_shape_is_refused(X, weights, words):
    with pytest.raises((ValueError, TypeError), match=words):
        k_means_batch(X, 2, sample_weight=weights)


def test_options_are_checked():
    with pytest.raises(ValueError, match="'effort' parameter of k_means_batch"):
        k_means_batch([_GOOD], 2, effort="best")


def test_no_groups_give_empty_results():
    shapes = [part.shape for part in k_means_batch(np.empty((0, 9, 3)), 2)]
    assert shapes == [(0, 2, 3), (0, 9), (0,)]
    assert [len(part) for part in k_means_batch([], 2)] == [0, 0, 0]


@pytest.mark.parametrize("d", [1, 2])
def test_one_cluster_is_the_mean(random, d):
    X = random.normal(size=(3, 11, d))
    with warnings.catch_warnings(action="error"):
        assert_allclose(k_means_batch(X, 1)[0][:, 0], X.mean(axis=1))
        assert_array_equal(k_means_batch(X[:, :1], 1)[0], X[:, :1])


def test_many_groups_are_not_copied_whole(peak_memory, random):
    X = random.random((40_000, 8, 16), np.float32)
    X.flags.writeable = False
    for form in (X, list(X)):
        peak = peak_memory(lambda form=form: k_means_batch(form, 2, effort="plain", n_threads=2))
        assert peak < X.nbytes


@pytest.mark.skipif(sys.platform != "linux", reason="limits CPU time")
def test_ctrl_c_ends_a_long_batch(run_python):
    # Left alone, each call would outlast the limit on CPU time, which kills the process.
    code = """
        import os, resource, signal, threading
        import numpy as np
        from keenmeans import k_means_batch

        signal.signal(signal.SIGINT, signal.default_int_handler)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        for shape in [(300, 8), (2000, 1), (50_000, 8)]:
            X = np.random.default_rng(0).random(shape)
            try:
                threading.Timer(0.25, os.kill, (os.getpid(), signal.SIGINT)).start()
                k_means_batch(np.broadcast_to(X, (10**8 // len(X), *shape)), 50, effort="thorough")
            except KeyboardInterrupt:
                print("heard")
    """
    assert run_python(code).split() == ["heard"] * 3
