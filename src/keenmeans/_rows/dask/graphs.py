"""Running a function on the in-memory rows of every chunk of a Dask array.

Tasks keep no state, so a lost worker costs only the tasks it held.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from math import isnan
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import uuid4

import dask.array as da
import dask.local
import dask.threaded
import numpy as np
from dask.base import get_scheduler
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
lazy from dask.dataframe.dask_expr._expr import are_co_aligned

from ..._kernels import thread_count
from ..checks import Matrix, as_matrix, as_weights, check_values, is_dask, result_dtype
from ..in_memory import rows_of
from ..memory import MemoryRows
from .sources import Sources, check_same_order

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
        X, sample_weight = _side_by_side(X, sample_weight)
        self.array = _as_row_blocks(X)
        self.dtype = result_dtype(self.array.dtype)
        self._sizes = self.array.chunks[0]
        self._starts = np.cumsum((0, *self._sizes)).tolist()
        self._filled = [index for index, size in enumerate(self._sizes) if size]
        self._weights = _as_weight_blocks(sample_weight, self.array)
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
        inputs, token, n_threads = self._sources.blocks, uuid4().hex, self._threads_per_task()
        graph: dict[Any, Any] = {}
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
        (result,) = self._get(self._sources.with_tasks(graph, keys), keys)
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
    def _sources(self) -> Sources:
        arrays = [self.array] if self._weights is None else [self.array, self._weights]
        return Sources(arrays, getattr(self._get, "__self__", None))  # a cluster's client


def _name_of(work: Any) -> str:
    """Dask learns how long tasks take by name, and shows it on its dashboard."""
    return f"keenmeans_{getattr(work, 'func', work).__name__.lstrip('_')}"


def _side_by_side(X: Any, sample_weight: Any) -> tuple[Any, Any]:
    """A frame and its series of weights as arrays of one graph, in which a shuffle runs once."""
    if isinstance(X, da.Array) or isinstance(sample_weight, da.Array) or not is_dask(sample_weight):
        return X, sample_weight
    if X.ndim != 2 or sample_weight.ndim != 1 or not are_co_aligned(X.expr, sample_weight.expr):
        return X, sample_weight
    pairs = X.map_partitions(_paired, sample_weight, meta=np.empty(0, object))
    sizes = tuple(pairs.map_blocks(lambda pair: np.array([len(pair[1])]), dtype=int).compute())
    return (
        pairs.map_blocks(
            itemgetter(0), new_axis=1, chunks=(sizes, X.shape[1:]), meta=X._meta.to_numpy()
        ),
        pairs.map_blocks(itemgetter(1), chunks=(sizes,), meta=np.empty(0)),
    )


def _paired(frame: Any, weights: Any) -> Any:
    return np.fromiter([frame.to_numpy(), weights.to_numpy()], object)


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


def _as_weight_blocks(sample_weight: Any, rows: da.Array) -> da.Array | None:
    n_rows, sizes = rows.shape[0], rows.chunks[0]
    if sample_weight is None:
        return None
    if is_dask(sample_weight) and sample_weight.ndim:
        weights = _with_known_sizes(sample_weight)
        if weights.shape != (n_rows,):
            raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(n_rows,)}!")
        check_same_order(rows, weights)
        return weights.rechunk((sizes,), method="tasks")
    one_for_all = not np.ndim(sample_weight)
    checked: Any = as_weights(sample_weight, 1 if one_for_all else n_rows)
    if one_for_all:
        return da.full(n_rows, checked[0], chunks=(sizes,))
    check_same_order(rows, None)
    return da.from_array(checked, chunks=(sizes,), name=False)
