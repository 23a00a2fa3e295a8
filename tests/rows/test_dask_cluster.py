"""Dask arrays of synthetic data on a real cluster: two worker processes on loopback."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, wait
from distributed.diagnostics.plugin import SchedulerPlugin
from distributed.utils_test import captured_logger
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

from keenmeans import KMeans
from keenmeans._rows.dask.graphs import Chunks

MEMORY_LIMIT = 300 * 2**20  # of each worker, half of it taken by Python and its libraries

X = make_blobs(100_000, 16, centers=8, cluster_std=6, random_state=0)[0]
WEIGHTS = np.random.default_rng(0).uniform(0, 2, len(X))
LAZY = da.from_array(X, chunks=(5000, -1))

pytestmark = pytest.mark.filterwarnings("ignore:Sending large graph")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            memory_limit=MEMORY_LIMIT,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def model(**options):
    return KMeans(8, init=X[:8], max_iter=6, tol=0, **options)


def assert_same_bits(found, wanted):
    assert_array_equal(found.cluster_centers_, wanted.cluster_centers_)
    assert found.inertia_ == wanted.inertia_


@pytest.mark.parametrize("options", [{}, {"metric": "cosine", "trim": 0.02}])
def test_labels_equal_the_fit_in_memory(client, options):
    found = model(**options).fit(LAZY, sample_weight=WEIGHTS)
    wanted = model(**options).fit(X, sample_weight=WEIGHTS)
    assert_array_equal(found.labels_.compute(), wanted.labels_)
    assert_array_equal(found.trimmed_.compute(), wanted.trimmed_)
    assert_allclose(found.transform(LAZY).compute(), wanted.transform(X))
    assert found.score(LAZY) == pytest.approx(wanted.score(X))


def test_a_default_fit_has_the_same_bits_as_on_threads(client):
    found = KMeans(8, random_state=0).fit(LAZY.persist())
    with dask.config.set(scheduler="threads"):
        assert_same_bits(found, KMeans(8, random_state=0).fit(LAZY))


def test_a_bad_value_is_named_by_its_row(client):
    values = X[:1000].copy()
    values[[450, 990], 2] = np.nan
    with pytest.raises(ValueError, match="row 450, column 2"):
        model().fit(da.from_array(values, chunks=100))


def test_tasks_take_one_thread(client):
    assert Chunks(LAZY[:10], None, False, None).reduce(lambda rows, _: rows.n_threads, max) == 1


def test_rows_are_sent_once_and_only_totals_come_back(client):
    class Sizes(SchedulerPlugin):
        name = "sizes"

        def __init__(self):
            self.results = []

        def transition(self, key, start, finish, *args, **kwargs):
            if (start, finish) == ("processing", "memory"):
                self.results.append((str(key), kwargs["nbytes"]))

    sizes = Sizes()
    client.cluster.scheduler.add_plugin(sizes)
    model().fit(LAZY * 2, sample_weight=WEIGHTS)
    client.cluster.scheduler.remove_plugin("sizes")
    large = [(key, size) for key, size in sizes.results if size > 10_000]
    assert [(key, size) for key, size in large if "keenmeans_input" not in key] == []
    assert sum(size for _, size in large) == X.nbytes + WEIGHTS.nbytes


def test_an_array_on_disk_four_times_the_memory_of_the_workers_completes(client, tmp_path):
    # Each chunk reads the same file, which spares the disk and hides nothing from the workers.
    block = X.astype(np.float32)
    np.save(tmp_path / "block.npy", block)
    n_chunks = 4 * 2 * MEMORY_LIMIT // block.nbytes + 1
    reads = [dask.delayed(np.load, pure=False)(tmp_path / "block.npy") for _ in range(n_chunks)]
    lazy = da.concatenate([da.from_delayed(read, block.shape, block.dtype) for read in reads])
    workers = client.run(os.getpid)
    found = KMeans(8, random_state=0).fit(lazy)
    assert found.inertia_ == pytest.approx(-n_chunks * found.score(block))
    assert found.inertia_ < 1.01 * n_chunks * KMeans(8, random_state=0).fit(block).inertia_
    assert_array_equal(found.labels_[-len(block) :].compute(), found.predict(block))
    assert client.run(os.getpid) == workers  # none was restarted for its memory


@pytest.mark.parametrize("retries", [1, lambda key: 1 if key[0].startswith("read") else 0])
def test_annotations_reach_the_tasks_that_make_the_blocks(client, tmp_path, retries):
    def read(block):
        if not (mark := tmp_path / str(block[0, 0])).exists():
            mark.touch()
            raise OSError("transient")
        return block

    lazy = da.from_array(X[:600], chunks=(200, -1))
    with dask.annotate(retries=retries):
        flaky = lazy.map_blocks(read, meta=X[:0])
    assert_same_bits(model().fit(flaky), model().fit(lazy))
    assert len(list(tmp_path.iterdir())) == 3


def test_uploads_leave_the_callers_keys_their_meaning(client):
    lazy = da.from_array(X[:600], chunks=(200, 8))
    with captured_logger("distributed.scheduler", level="WARNING") as log:
        for _ in range(2):
            model(callback=lambda _: lazy.sum().compute()).fit(lazy).labels_.compute()
    assert "run_spec" not in log.getvalue()


def test_killing_a_worker_changes_nothing(client):
    lazy = LAZY.persist()
    wait(lazy)
    wanted = model().fit(lazy, sample_weight=WEIGHTS)
    address, pid = min(client.run(os.getpid).items())
    assert client.has_what()[address]

    def kill(progress):
        if progress.iteration == 2:
            os.kill(pid, signal.SIGKILL)

    found = model(callback=kill).fit(lazy, sample_weight=WEIGHTS)
    client.wait_for_workers(2, timeout=60)
    assert pid not in client.run(os.getpid).values()
    assert_same_bits(found, wanted)
    assert_array_equal(found.labels_.compute(), wanted.labels_.compute())
