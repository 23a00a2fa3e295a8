"""Running a function on the in-memory rows of every chunk of a Dask array.

Tasks keep no state, so a lost worker costs only the tasks it held.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from math import isnan
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import uuid4

import dask.array as da
import dask.core
import dask.local
import dask.threaded
import numpy as np
from dask.base import get_scheduler
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef

from ..._kernels import thread_count
from ..checks import Matrix, as_matrix, as_weights, check_values, is_dask, result_dtype
from ..in_memory import rows_of
from ..memory import MemoryRows

_FAN_IN = 16  # a constant, not Dask's setting, since it fixes the order of additions


class Job(NamedTuple):
    """A call of `work(rows, first_row)` on one chunk."""

    work: Callable[[MemoryRows, int], Any]
    first_row: int
    dtype: np.dtype[Any]
    spherical: bool
    n_threads: int

    def run(self, block: Any, weights: Any = None) -> Any:
        values, dtype = as_matrix(block)
        if dtype != self.dtype:  # a Dask array's dtype is only a declaration
            values = values.astype(self.dtype)
        weights = as_weights(weights, values.shape[0], may_be_zero=True, first_row=self.first_row)
        explain = partial(check_values, values, first_row=self.first_row)
        rows = rows_of(Matrix(values, self.dtype), weights, self.spherical, self.n_threads, explain)
        return self.work(rows, self.first_row)

    def attempt(self, block: Any, weights: Any = None) -> Any:
        """Return a refusal as a value, so that the first bad row wins and not the quickest."""
        try:
            return self.run(block, weights)
        except ValueError as refusal:
            return refusal.with_traceback(None)


def _merge[T](combine: Callable[[Sequence[T]], T], *parts: Any) -> T | ValueError:
    return next((part for part in parts if isinstance(part, ValueError)), None) or combine(parts)


class Chunks:
    """A Dask array cut into whole rows, with its weights cut the same way."""

    def __init__(self, X: Any, sample_weight: Any, spherical: bool, n_threads: int | None) -> None:
        self.array = _as_row_blocks(X)
        self.dtype = result_dtype(self.array.dtype)
        self._sizes = self.array.chunks[0]
        self._starts = np.cumsum((0, *self._sizes)).tolist()
        self._filled = [index for index, size in enumerate(self._sizes) if size]
        self._weights = _as_weight_blocks(sample_weight, self._sizes)
        self._spherical, self._n_threads = spherical, n_threads
        self._get: Any = get_scheduler(cls=da.Array)

    def reduce[T](self, work: Callable[[MemoryRows, int], T], combine: Callable[..., T]) -> T:
        """One pass: `work` on each chunk that has rows, and `combine` on lists of results."""
        return self.reduce_each([work] * len(self._filled), combine)

    def first[T](self, work: Callable[[MemoryRows, int], T]) -> T:
        """`work` on the first chunk that has rows, without reading the others."""
        return self.reduce_each([work] + [None] * (len(self._filled) - 1), itemgetter(0))

    def reduce_each[T](
        self, works: Sequence[Callable[..., T] | None], combine: Callable[..., T]
    ) -> T:
        """As `reduce`, with its own work for each chunk. A chunk with None is not read."""
        sources, inputs = self._sources
        graph, token, n_threads = dict(sources), uuid4().hex, self._threads_per_task()
        keys: list[Any] = []
        for index, work in zip(self._filled, works, strict=True):
            if work is not None:
                key = (f"{_name_of(work)}-{token}", index)
                job = self._job(work, index, n_threads)
                graph[key] = Task(key, job.attempt, *(blocks[index] for blocks in inputs))
                keys.append(key)
        while len(keys) > 1:
            groups = [keys[at : at + _FAN_IN] for at in range(0, len(keys), _FAN_IN)]
            keys = [(f"keenmeans_merge-{token}", len(keys), at) for at in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                graph[key] = Task(key, _merge, combine, *map(TaskRef, group))
        (result,) = self._get(_needed(graph, keys), keys)
        if isinstance(result, ValueError):
            raise result
        return result

    def map(self, work: Callable[[MemoryRows, int], Any], dtype: Any, *width: int) -> da.Array:
        """The lazy array of what `work` gives for each row, without weights."""
        name, empty = f"{_name_of(work)}-{uuid4().hex}", np.empty((0, *width), dtype)
        layer: dict[Any, Any] = {}
        for index, size in enumerate(self._sizes):
            key = (name, index, *(0 for _ in width))
            # The scheduler that will run this is not known yet, so assume it fills the cores.
            job = self._job(work, index, self._n_threads or 1)
            layer[key] = Task(key, job.run, TaskRef((self.array.name, index, 0))) if size else empty
        source: Any = self.array  # Dask's own annotations refuse an array here
        graph = HighLevelGraph.from_collections(name, layer, [source])
        return da.Array(graph, name, (self._sizes, *((size,) for size in width)), meta=empty)

    def _job(self, work: Callable[[MemoryRows, int], Any], index: int, n_threads: int) -> Job:
        return Job(work, self._starts[index], self.dtype, self._spherical, n_threads)

    def _threads_per_task(self) -> int:
        """Dask runs a task on every core; only cores that it leaves idle are shared out."""
        if self._n_threads or self._get is dask.local.get_sync:
            return thread_count(self._n_threads)
        if self._get is dask.threaded.get:
            return max(1, thread_count(None) // len(self._filled))
        return 1

    @cached_property
    def _sources(self) -> tuple[dict[Any, Any], list[list[Any]]]:
        """The graph of the input, optimised once for all passes, and each array's blocks."""
        client = getattr(self._get, "__self__", None)  # of a distributed cluster
        self._uploads: list[Any] = []
        graph: dict[Any, Any] = {}
        inputs = []
        for array in [self.array] if self._weights is None else [self.array, self._weights]:
            if client is not None:
                array = _upload(array, client, self._uploads)
            blocks = array.to_delayed().ravel()
            own = dict(blocks[0].dask)
            graph |= own
            # A block that is read inside the task that uses it is never stored or sent.
            inputs.append([_inlined(own, block.key) for block in blocks])
        return graph, inputs


def _name_of(work: Any) -> str:
    """Dask learns how long tasks take by name, and shows it on its dashboard."""
    return f"keenmeans_{getattr(work, 'func', work).__name__.lstrip('_')}"


def _needed(graph: Mapping[Any, Any], keys: Sequence[Any]) -> dict[Any, Any]:
    """The tasks behind `keys`. Dask's `cull` fails on references to data that a cluster holds."""
    found, waiting = {}, list(keys)
    while waiting:
        key = waiting.pop()
        if key in graph and key not in found:
            found[key] = graph[key]
            waiting += dask.core.get_dependencies(graph, key)
    return found


def _inlined(graph: Mapping[Any, Any], key: Any) -> Any:
    key = getattr(graph.get(key), "target", key)  # fusion and uploads leave an alias behind
    node = graph.get(key)  # missing if the cluster holds the block
    return node if isinstance(node, Task) else TaskRef(key)


def _upload(array: da.Array, client: Any, futures: list[Any]) -> da.Array:
    """Send NumPy data held in the graph to the cluster once, or every pass would carry it.

    It goes as tasks, which unlike scattered data survive the loss of a worker.
    """
    graph = array.dask
    # Only the keys are taken from the culled graph, since culling renames its layers.
    used = set(graph.cull(set(dask.core.flatten(array.__dask_keys__()))))
    layers = dict(graph.layers)
    for name, layer in graph.layers.items():
        if not isinstance(layer, MaterializedLayer):
            continue
        held = {k: v for k, v in layer.items() if k in used and isinstance(v, np.ndarray)}
        if held:
            token = uuid4().hex
            tasks = {(f"keenmeans_input-{token}", i): v for i, v in enumerate(held.values())}
            sent = client.get(tasks, list(tasks), sync=False)
            futures += sent
            layers[name] = MaterializedLayer({**layer, **dict(zip(held, sent, strict=True))})
    return da.Array(
        HighLevelGraph(layers, graph.dependencies), array.name, array.chunks, meta=array
    )


def _with_known_sizes(collection: Any) -> da.Array:
    array = collection if isinstance(collection, da.Array) else collection.to_dask_array()
    # On a copy, since counting writes the sizes into the array.
    return array.copy().compute_chunk_sizes() if any(map(isnan, array.shape)) else array


def _as_row_blocks(X: Any) -> da.Array:
    if X.ndim != 2:
        raise ValueError(f"Expected 2D array, got {X.ndim}D Dask array instead. Reshape your data.")
    array = _with_known_sizes(X)
    if not array.size:
        raise ValueError(f"X needs at least one sample and one feature, not shape {array.shape}.")
    return array.rechunk({1: -1}, method="tasks")


def _as_weight_blocks(sample_weight: Any, sizes: tuple[int, ...]) -> da.Array | None:
    n_rows = sum(sizes)
    if sample_weight is None:
        return None
    if is_dask(sample_weight) and sample_weight.ndim:
        weights = _with_known_sizes(sample_weight)
        if weights.shape != (n_rows,):
            raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(n_rows,)}!")
        return weights.rechunk((sizes,), method="tasks")
    given = np.asarray(sample_weight)
    checked: Any = as_weights(given, n_rows if given.ndim else 1)
    if not given.ndim:
        return da.full(n_rows, checked[0], chunks=(sizes,))
    return da.from_array(checked, chunks=(sizes,), name=False)
