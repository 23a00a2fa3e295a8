"""Dask arrays on the local schedulers, against the same synthetic data in memory."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

from keenmeans import KMeans
from keenmeans._algorithms.sampling import draw_sample
from keenmeans._rows.dask import graphs
from keenmeans._rows.opening import assignment_of, open_rows

X = make_blobs(1200, 5, centers=6, cluster_std=2.5, random_state=0)[0]
WEIGHTS = np.random.default_rng(0).uniform(0, 3, len(X)) * (np.arange(len(X)) % 7 > 0)
WEIGHTS[:300] = 0  # a whole chunk without weight
WEIGHTS.flags.writeable = X.flags.writeable = False


def chunked(values, rows=300):
    return da.from_array(values, chunks=(rows, -1))


def unknown_sizes(array):
    return array[da.ones(array.shape[0], chunks=array.chunks[:1], dtype=bool)]


def assert_fits_as_in_memory(lazy, values, lazy_weights=None, weights=None, **options):
    options.setdefault("init", X[:6])
    found = KMeans(len(options["init"]), **options).fit(lazy, sample_weight=lazy_weights)
    wanted = KMeans(len(options["init"]), **options).fit(values, sample_weight=weights)
    assert_array_equal(found.labels_.compute(), wanted.labels_, strict=True)
    assert_array_equal(found.trimmed_.compute(), wanted.trimmed_, strict=True)
    assert found.cluster_centers_.dtype == wanted.cluster_centers_.dtype
    assert_allclose(found.cluster_centers_, wanted.cluster_centers_, rtol=1e-6, atol=1e-12)
    assert found.inertia_ == pytest.approx(wanted.inertia_)
    assert found.n_iter_ == wanted.n_iter_
    assert found.score(lazy, sample_weight=lazy_weights) == pytest.approx(-wanted.inertia_)
    distances = found.transform(lazy)
    assert distances.dtype == distances.compute().dtype == wanted.cluster_centers_.dtype
    assert_allclose(distances.compute(), wanted.transform(values), rtol=1e-5, atol=1e-9)


class Passes(Callback):
    count = 0

    def _start(self, graph):
        self.count += 1


LAYOUTS = {
    "one chunk": lambda: chunked(X, -1),
    "a tree of several levels": lambda: chunked(X, 33),
    "split columns": lambda: da.from_array(X, chunks=(500, 2)),
    "empty chunks": lambda: da.from_array(X, chunks=((0, 1, 700, 0, 499, 0), (3, 2))),
    "unknown sizes": lambda: unknown_sizes(da.from_array(X, chunks=(500, 2))),
    "column order": lambda: da.from_array(X.T, chunks=(-1, 400)).T,
    "sparse chunks": lambda: chunked(X).map_blocks(sparse.csr_matrix),
    "data frame": lambda: dd.from_pandas(pd.DataFrame(X), npartitions=3),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_fits_as_in_memory(layout):
    assert_fits_as_in_memory(LAYOUTS[layout](), X)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_small_data_is_seeded_as_in_memory(layout):
    model = KMeans(6, effort="plain", random_state=0)
    assert_array_equal(model.fit_predict(LAYOUTS[layout]()).compute(), model.fit_predict(X))


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "int64", "bool", ">f8", "O"])
def test_any_dtype_fits_as_in_memory(dtype):
    values = (X > 0 if dtype == "bool" else X * 4).astype(dtype)
    start = np.unique(values.astype(float), axis=0)[::4][:4]
    assert_fits_as_in_memory(chunked(values), values, init=start)


@pytest.mark.parametrize("layout", ["empty chunks", "unknown sizes", "sparse chunks"])
@pytest.mark.parametrize(
    "weights",
    [
        WEIGHTS,
        list(WEIGHTS),
        da.from_array(WEIGHTS, chunks=((7, 0, 1000, 193),)),
        unknown_sizes(da.from_array(WEIGHTS, chunks=450)),
        dd.from_pandas(pd.Series(WEIGHTS), npartitions=2),
    ],
)
def test_weights_may_have_any_chunks(layout, weights):
    assert_fits_as_in_memory(LAYOUTS[layout](), X, weights, WEIGHTS)


def test_one_weight_stands_for_all():
    assert_fits_as_in_memory(chunked(X), X, 2.5, 2.5)


@pytest.mark.parametrize("trim", [0, 0.1])
def test_cosine_with_zero_rows_fits_as_in_memory(trim):
    values = X.copy()
    values[600:950] = 0
    assert_fits_as_in_memory(chunked(values), values, WEIGHTS, WEIGHTS, metric="cosine", trim=trim)


@pytest.mark.parametrize("trim", [1e-9, 0.01, 0.25, 0.9])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_trimming_fits_as_in_memory(trim, weights):
    assert_fits_as_in_memory(chunked(X), X, weights, weights, trim=trim, max_iter=5)


@pytest.mark.parametrize("seed", range(12))
def test_tied_and_nearly_tied_distances_are_trimmed_as_in_memory(seed):
    random = np.random.default_rng(seed)
    n = 150_000  # more rows than a histogram has buckets
    values = random.integers(0, 3, (n, 1)) + random.integers(0, 2, (n, 1)) * 2.0 ** (-4 * seed)
    weights = random.integers(0, 3, n) if seed % 2 else None
    centers, trim = np.zeros((1, 1)), random.uniform(0, 1)
    found = assignment_of(open_rows(chunked(values, 40_000), weights), trim).labelling(centers)
    wanted = assignment_of(open_rows(values, weights), trim).labelling(centers)
    assert_array_equal(found.trimmed.compute(), wanted.trimmed)
    assert found.inertia == pytest.approx(wanted.inertia)


@pytest.mark.parametrize("trim", [0, 0.05])
def test_empty_clusters_are_refilled_as_in_memory(trim):
    start = np.vstack([X[:3], X[:3] + 1000])
    assert_fits_as_in_memory(chunked(X), X, WEIGHTS, WEIGHTS, init=start, trim=trim)


OFFSETS = {"timestamp": [1.7e18, 0, 0], "everywhere": [1e14] * 3}


@pytest.mark.parametrize("offset", OFFSETS.values(), ids=OFFSETS)
@pytest.mark.parametrize("start", ["seeded", "given", "with an empty cluster"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_huge_offset_changes_no_label(make_grid, offset, start, weighted):
    far = np.insert(make_grid(3, 1000, apart=20)[0], 0, 0, axis=1) + offset
    weights = np.arange(len(far)) % 7 / 3 if weighted else None
    models = []
    for values in (far, far - offset):
        init = values[:9].copy()
        init[8, 1] += 1000 * (start == "with an empty cluster")
        options = {"effort": "plain"} if start == "seeded" else {"init": init, "tol": 0}
        lazy = da.from_array(values, chunks=((0, 1, 2999, 3500, 2500), 3))
        models.append(KMeans(9, random_state=0, **options).fit(lazy, sample_weight=weights))
    found, wanted = models
    assert_array_equal(found.labels_.compute(), wanted.labels_.compute())
    assert_allclose(found.cluster_centers_ - offset, wanted.cluster_centers_, atol=np.spacing(1e14))


def test_a_huge_constant_column_adds_no_variance():
    far, near = (open_rows(chunked(np.insert(X, 0, at, axis=1), 70), WEIGHTS) for at in (1.7e18, 0))
    assert far.variance() == pytest.approx(near.variance())


def test_a_far_first_chunk_costs_the_others_no_precision():
    values = np.array([[1e18], [1e18], [1.0], [2.0]])
    model = KMeans(2, init=values[1:3], tol=0).fit(chunked(values, 2))
    assert_array_equal(model.cluster_centers_, [[1e18], [1.5]])


def test_a_score_takes_one_pass():
    with Passes() as passes:
        KMeans.from_centers(X[:3]).score(chunked(X))
    assert passes.count == 1


@pytest.mark.parametrize("effort", ["quick", "plain", "auto", "thorough"])
def test_every_effort_finds_a_rare_far_cluster_in_sorted_data(effort):
    centers = 30 * np.eye(4)
    centers[3] *= 200
    truth = np.repeat(range(4), [70_000, 70_000, 70_000, 3])
    values = centers[truth] + np.random.default_rng(0).normal(size=(len(truth), 4))
    model = KMeans(4, effort=effort, random_state=0).fit(chunked(values, 50_000))
    labels = model.labels_.compute()
    assert len(set(zip(labels, truth, strict=True))) == len(set(labels)) == 4
    assert model.inertia_ == pytest.approx(((values - model.cluster_centers_[labels]) ** 2).sum())


@pytest.mark.parametrize("size", [5, 200])
def test_a_sample_estimates_the_inertia_without_bias(size):
    rows = open_rows(chunked(X[np.argsort(X[:, 0])], 100), WEIGHTS)
    random, centers = np.random.RandomState(0), X[:3].copy()
    with dask.config.set(scheduler="synchronous"):
        samples = [draw_sample(rows, size, 3, random) for _ in range(150)]
    assert np.mean([sample.shape[0] for sample in samples]) <= size + 1
    estimates = [assignment_of(sample).labelling(centers).inertia for sample in samples]
    error = np.std(estimates) / np.sqrt(len(estimates))
    assert abs(np.mean(estimates) - assignment_of(rows).labelling(centers).inertia) < 4 * error


def test_a_sample_with_fewer_rows_than_clusters_still_fills_them():
    values = np.random.default_rng(0).normal(size=(70_000, 2))
    weights = np.full(len(values), 1e-30)
    weights[:2] = 1
    model = KMeans(5, random_state=0, max_iter=5).fit(chunked(values, 30_000), None, weights)
    assert len(np.unique(model.labels_.compute())) == 5


def test_the_local_schedulers_and_thread_counts_give_the_same_bits():
    lazy = chunked(np.random.default_rng(0).normal(size=(80_000, 3)), 4000)
    results = set()
    for scheduler, n_threads in [("synchronous", None), ("threads", None), ("threads", 3)]:
        with dask.config.set(scheduler=scheduler):
            model = KMeans(4, random_state=0, max_iter=4, n_threads=n_threads).fit(lazy)
        results.add((model.cluster_centers_.tobytes(), model.inertia_))
    assert len(results) == 1


def test_a_plain_fit_reads_the_data_once_an_iteration_and_three_times_more():
    with Passes() as passes:
        model = KMeans(6, effort="plain", random_state=0, callback=lambda _: None).fit(chunked(X))
    assert model.n_iter_ < passes.count <= model.n_iter_ + 3


def test_outputs_are_lazy_and_keep_the_centres_they_were_asked_with():
    model, lazy = KMeans(6, random_state=0).fit(X).set_output(transform="default"), chunked(X)
    with Passes() as passes:
        labels, distances = model.predict(lazy), model.transform(lazy)
    assert passes.count == 0
    assert labels.chunks == lazy.chunks[:1]
    assert distances.chunks == (lazy.chunks[0], (6,))
    wanted = model.transform(X)
    model.cluster_centers_[:] = 0
    assert_array_equal(labels.compute(), model.labels_)
    assert_allclose(distances.compute(), wanted)
    assert isinstance(model.fit_transform(lazy), da.Array)


def test_pandas_output_is_given_when_asked_for():
    model = KMeans(2, random_state=0).set_output(transform="pandas").fit(chunked(X))
    pd.testing.assert_frame_equal(model.transform(chunked(X)), model.transform(X))


def test_unknown_sizes_stay_unknown_in_the_callers_array():
    lazy = unknown_sizes(chunked(X))
    KMeans(2, random_state=0).fit(lazy)
    assert np.isnan(lazy.shape[0])


def test_tasks_take_one_thread_when_chunks_fill_the_cores(monkeypatch):
    monkeypatch.setattr(graphs, "thread_count", lambda n_threads: n_threads or 4)
    for rows, n_threads, wanted in [(100, None, 1), (600, None, 2), (100, 3, 3)]:
        chunks = graphs.Chunks(chunked(X, rows), None, False, n_threads)
        assert chunks.reduce(lambda rows, _: rows.n_threads, max) == wanted


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("bad", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (1e200, "too large")])
def test_the_first_bad_value_is_named_by_its_row_in_the_whole(bad, word, metric):
    values = X.copy()
    values[[731, 1100], 3] = bad
    message = f"{word}.*row 731, column 3"
    for options in [{}, {"init": X[:8], "tol": 0}]:
        with pytest.raises(ValueError, match=message):
            KMeans(metric=metric, **options).fit(da.from_array(values, chunks=(100, 2)))
    model = KMeans.from_centers(X[:3], metric=metric)
    for method in (model.predict, model.transform):
        with pytest.raises(ValueError, match=message):
            method(chunked(values[:1000])).compute()


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.where(np.arange(len(X)) == 901, -1, 1), "Negative.*row 901"),
        (np.where(np.arange(len(X)) == 901, np.nan, 1), "NaN.*row 901"),
        (np.zeros(len(X)), "non-zero"),
        (np.ones(5), "expected"),
        (np.ones((len(X), 2)), "shape"),
    ],
)
@pytest.mark.parametrize("wrap", [np.asarray, da.from_array])
def test_bad_weights_are_refused(weights, message, wrap):
    with pytest.raises(ValueError, match=message):
        KMeans(2).fit(chunked(X), sample_weight=wrap(weights))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (X[:, 0], "2D"),
        (X[:0], "at least one sample"),
        (X[:1], "n_samples=1"),
        (X * 1j, "Complex"),
        (X * 1e-200, "varies by only"),
    ],
)
def test_unusable_arrays_are_refused(values, message):
    with pytest.raises(ValueError, match=message):
        KMeans(2).fit(da.from_array(values, chunks=300))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_identical_rows_warn_of_unused_clusters(form):
    lazy = da.ones((40, 2), chunks=((0, 30, 10), 2), dtype=bool).map_blocks(form)
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(1\)"):
        assert KMeans(3).fit(lazy).inertia_ == 0


def merged_frames(method):
    """Synthetic: only the rows near x = 10 have weight. Also returns their mean."""
    n, random = 600, np.random.default_rng(0)
    left = pd.DataFrame({"id": range(n), "x": random.normal(size=n) + 10 * (np.arange(n) % 2)})
    right = pd.DataFrame({"id": range(n), "w": np.arange(n) % 2 * 1.0})
    frames = (dd.from_pandas(frame, 6) for frame in (left, right))
    return dd.merge(*frames, on="id", shuffle_method=method, broadcast=False), left.x[1::2].mean()


def columns_of_one_array(merged):
    array = merged[["x", "w"]].to_dask_array(lengths=True)
    return array[:, :1], array[:, 1]


def columns_persisted(merged):
    held = merged.persist()
    return held[["x"]].values, held.w.compute().to_numpy()


@pytest.mark.parametrize("method", ["disk", "tasks"])
@pytest.mark.parametrize(
    "split", [lambda merged: (merged[["x"]], merged.w), columns_of_one_array, columns_persisted]
)
def test_weights_stay_with_their_rows_through_a_shuffle(method, split):
    merged, mean = merged_frames(method)
    rows, weights = split(merged)
    with dask.config.set(num_workers=6):  # so that the rows arrive in any order
        model = KMeans(1).fit(rows, sample_weight=weights)
    assert model.cluster_centers_[0, 0] == pytest.approx(mean)


def test_weights_stay_with_their_rows_through_a_shuffle_between_workers():
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, processes=False, **local):
        merged, mean = merged_frames("p2p")
        model = KMeans(1, init=[[0]]).fit(merged[["x"]], sample_weight=merged.w)
        assert model.cluster_centers_[0, 0] == pytest.approx(mean)
        with pytest.raises(ValueError, match="persist"):
            KMeans(1).fit(merged[["x"]], sample_weight=np.ones(600))


@pytest.mark.parametrize("taken", [lambda w: w.values, lambda w: w.compute()])
def test_weights_from_another_run_of_a_shuffle_are_refused(taken):
    merged, _ = merged_frames("disk")
    with pytest.raises(ValueError, match="persist"):
        KMeans(1).fit(merged[["x"]].values, sample_weight=taken(merged.w))


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_a_frame_with_a_series_of_weights_fits_as_in_memory(dtype):
    values = (X * 10).astype(dtype)
    frame = dd.from_pandas(pd.DataFrame(values).add_prefix("x").assign(w=WEIGHTS), 4)
    frame, kept = frame[frame.index.to_series() >= 400], slice(400, None)  # an empty partition
    found = KMeans(6, init=values[:6]).fit(frame.drop(columns="w"), sample_weight=frame.w)
    wanted = KMeans(6, init=values[:6]).fit(values[kept], sample_weight=WEIGHTS[kept])
    assert_array_equal(found.labels_.compute(), wanted.labels_)
    assert found.cluster_centers_.dtype == wanted.cluster_centers_.dtype


def test_a_block_that_gives_both_rows_and_weights_is_read_once_a_pass():
    model, reads = KMeans.from_centers(X[:6]), []

    def read(block):
        reads.append(len(block))
        return block

    both = chunked(np.c_[X, WEIGHTS]).map_blocks(read, meta=X[:0])
    with Passes() as passes:
        score = model.score(both[:, :5], sample_weight=both[:, 5])
    assert score == pytest.approx(model.score(X, sample_weight=WEIGHTS))
    assert sum(reads) == passes.count * len(X)


@pytest.mark.parametrize("trim", [0, 0.1])
def test_a_pickled_fit_holds_no_rows(trim):
    model = KMeans(6, init=chunked(X[-6:] + 1), trim=trim).fit(chunked(X).map_blocks(lambda b: b))
    stored = pickle.dumps(model)
    assert len(stored) < X.nbytes / 20
    assert_array_equal(pickle.loads(stored).predict(X), model.labels_.compute())
