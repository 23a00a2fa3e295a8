"""`nearest`, and centres that are prepared once but are never stale."""

import copy
import pickle
import sysconfig
import weakref
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

from keenmeans import KMeans, MiniBatchKMeans

SEALS = not sysconfig.get_config_var("Py_GIL_DISABLED")  # else every call compares the centres


@pytest.fixture
def X(make_groups):
    return make_groups(90, 20, 6)


@pytest.fixture
def model(X):
    return KMeans.from_centers(X[:30])


def assert_current(model, X):
    """Twice, so that the model is left with nothing more to check."""
    expected = oracle.nearest(X, np.array(model.cluster_centers_))[0]
    for _ in range(2):
        assert_array_equal(model.predict(X), expected)


def is_sealed(model):
    return not vars(model)["cluster_centers_"].flags.writeable


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: da.from_array(X, 40)])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nearest_is_the_start_of_the_sorted_transform(X, form, metric, dtype):
    X = X.astype(dtype)
    model = KMeans.from_centers(X[:30], metric=metric)
    X[40] = 0
    everything = model.transform(X)
    for count in (1, 4, 30):
        indices, distances = map(np.asarray, model.nearest(form(X), count))
        assert (indices.dtype, distances.dtype) == (np.int32, dtype)
        assert_array_equal(indices[:, 0], model.predict(X))
        assert_allclose(distances, np.sort(everything)[:, :count], 1e-6, 1e-12)
        assert_allclose(distances, np.take_along_axis(everything, indices, 1), 1e-6, 1e-12)
        assert_allclose(model.nearest(X[:9], np.int8(count))[1], distances[:9], 1e-6, 1e-12)
    assert metric != "cosine" or list(indices[40]) == list(range(30))


def test_nearest_holds_no_matrix_of_all_distances(random, peak_memory):
    X = random.normal(size=(5000, 8))
    model = KMeans.from_centers(X[:1000]).set_params(n_threads=2)
    assert peak_memory(lambda: model.nearest(X, 3)) < 5000 * 1000 / 4


@pytest.mark.parametrize("count", [0, -1, 31, 2.0, None, True, "2"])
def test_a_bad_count_is_refused(model, X, count):
    with pytest.raises(ValueError, match=r"count must be .* 1 to .* 30"):
        model.nearest(X, count)


@pytest.mark.parametrize("method", ["predict", "nearest"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_one_row_gets_the_usual_errors(model, X, method, metric):
    call = getattr(model.set_params(metric=metric), method)
    call(X[:1])
    for row, message in [
        (X[0], "Expected 2D"),
        (X[:0], "0 sample"),
        (X[:1, :5], "X has 5 features"),
        (X[:1] * np.nan, "NaN, first at row 0"),
        (X[:1] * 1e120, "too large"),
        (np.ma.masked_less(X[:1], 0), "masked"),
    ]:
        with pytest.raises(ValueError, match=message):
            call(row)
    model.n_threads = 0
    with pytest.raises(ValueError, match="n_threads"):
        call(X[:1])
    with pytest.raises(NotFittedError):
        getattr(KMeans(), method)(X)
    named = KMeans.from_centers(pd.DataFrame(X[:3]).add_prefix("x"))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        getattr(named, method)(X[:1])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("n", "k"), [(5000, 40), (5000, 900), (20_000, 900)])
def test_a_row_has_one_label_alone_or_in_any_batch(make_groups, metric, n, k):
    X = make_groups(n, 64, 60, dtype=np.float32)
    model = KMeans.from_centers(X[-k:], metric=metric)
    X[3] = 0
    together = model.predict(X)
    for size in (1, 7, 100):
        parts = [model.predict(X[at : at + size]) for at in range(0, 700, size)]
        assert_array_equal(np.concatenate(parts), together[:700], strict=True)


@pytest.mark.parametrize(
    "reach", [lambda a: a, lambda a: a[:][::1], memoryview, np.from_dlpack, lambda a: a.T.T]
)
def test_an_edit_through_anything_taken_earlier_takes_effect(model, X, reach):
    assert_current(model, X)
    held = reach(model.cluster_centers_)
    for row in (50, 51):
        model.predict(X), model.predict(X)
        np.asarray(held)[7] = X[row]
        assert model.predict(X[row : row + 1]) == 7
    np.asarray(held)[7] = X[52]
    del held
    assert model.predict(X[52:53]) == 7


def test_edits_and_replacements_take_effect(model, X):
    assert_current(model, X)
    model.cluster_centers_[3] = X[60]
    assert model.predict(X[60:61]) == 3
    model.cluster_centers_ *= -1
    assert_current(model, X)
    owner = np.empty((40, 40))
    for make in (
        lambda: owner[:20].reshape(40, 20),
        lambda: owner[:20].T,
        lambda: owner[:, ::2],
        lambda: np.asarray(memoryview(owner[:20].reshape(40, 20))),
    ):
        owner[:] = X[:80].reshape(40, 40)
        model.cluster_centers_ = make()
        model.predict(X), model.predict(X)
        owner[:] = X[10:].reshape(40, 40)
        assert_array_equal(model.predict(X), oracle.nearest(X, make())[0])
    model.cluster_centers_ = listed = X[:4].tolist()
    assert_current(model, X)
    listed[0] = X[9].tolist()
    assert model.predict(X[9:10]) == 0
    del model.cluster_centers_
    assert not hasattr(model, "cluster_centers_")


def test_going_round_the_attribute_is_refused_or_takes_effect(model, X):
    assert_current(model, X)
    if SEALS:
        with pytest.raises(ValueError, match="read-only"):
            vars(model)["cluster_centers_"][0] = 0
    else:
        vars(model)["cluster_centers_"][0] = X[80]
        assert model.predict(X[80:81]) == 0
    vars(model)["cluster_centers_"] = X[40:50].copy()
    assert model.predict(X[45:46]) == 5


def test_reading_the_centres_neither_prepares_nor_compares_them_for_ever(model, X):
    assert_current(model, X)
    prepared, held = model._prepared(), model.cluster_centers_
    model.predict(X)
    assert held.flags.writeable
    del held
    model.predict(X)
    assert is_sealed(model) == SEALS
    assert model._prepared() is prepared


@pytest.mark.parametrize("protocol", [4, 5])
def test_what_is_prepared_is_not_pickled(model, X, protocol):
    before = pickle.dumps(model, protocol)
    assert_current(model, X)
    assert pickle.dumps(model, protocol) == before
    loaded = pickle.loads(before)
    assert_current(loaded, X)
    assert is_sealed(loaded) == SEALS
    loaded.cluster_centers_[0] = X[77]
    assert loaded.predict(X[77:78]) == 0


def test_a_shallow_copy_shares_edits(model, X):
    assert_current(model, X)
    twin = copy.copy(model)
    for first, second, row in [(model, twin, 70), (twin, model, 71)]:
        assert_current(second, X)
        first.cluster_centers_[2] = X[row]
        assert second.predict(X[row : row + 1]) == 2


def test_refits_and_batches_renew_the_centres_and_free_the_old(X):
    model = MiniBatchKMeans(5, random_state=0)
    for step in (model.partial_fit, model.partial_fit, model.fit, model.partial_fit):
        X = X[::-1] + 3
        step(X)
        assert_current(model, X)
    assert_array_equal(model.nearest(X)[0][:, 0], model.labels_)
    model.predict(X)
    assert is_sealed(model) == SEALS
    old = weakref.ref(model._prepared())
    model.fit(X)
    assert old() is None


@pytest.mark.parametrize("effort", ["quick", "plain", "auto"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_fit_leaves_no_other_way_to_its_centres(X, effort, dtype):
    for rows in (X.astype(dtype), X[:, :1]):
        model = KMeans(4, effort=effort, random_state=0).fit(rows)
        assert_current(model, rows)
        assert is_sealed(model) == SEALS


def test_threads_share_a_model_while_its_centres_are_read(random):
    X = random.normal(size=(1400, 48)).astype("f4")
    model = KMeans.from_centers(X[:1000])
    order = oracle.squared_distances(X[1000:], X[:1000]).argsort(axis=1, kind="stable")

    def ask(at):
        rows, count = slice(at, at + 1 + at % 40), 1 + at % 5
        assert model.cluster_centers_.flags.writeable
        assert_array_equal(model.predict(X[1000:][rows]), order[rows, 0])
        assert_array_equal(model.nearest(X[1000:][rows], count)[0], order[rows, :count])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ask, range(400)))


def test_rows_too_wide_for_any_screen(random):
    X = random.integers(0, 3, (4, 2**19 + 1), np.uint8)
    model = KMeans.from_centers(X[:3])
    order = model.transform(X).argsort(axis=1, kind="stable")
    assert_array_equal(model.nearest(X, 2)[0], order[:, :2])
    assert_array_equal(model.predict(X), order[:, 0])
