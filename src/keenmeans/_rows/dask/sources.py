"""The tasks that make the blocks of the input, prepared once for all the passes of a fit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import uuid4

import dask.array as da
import dask.core
import numpy as np
from dask._task_spec import convert_legacy_graph
from dask.blockwise import optimize_blockwise
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef
from dask.utils import key_split

type Graph = dict[Any, Any]


class Sources:
    """Arrays with the same row blocks. They share one graph, so a common step runs once a pass."""

    def __init__(self, arrays: Sequence[da.Array], client: Any) -> None:
        keys = [list(dask.core.flatten(array.__dask_keys__())) for array in arrays]
        wanted = [key for own in keys for key in own]
        layered = HighLevelGraph.merge(*(array.dask for array in arrays))
        self._uploads: list[Any] = []  # the cluster drops the data with these futures
        # A cluster finds the tasks of a peer-to-peer exchange by their keys, which must then stay.
        if client is not None and not any(map(_is_exchange, layered.layers.values())):
            layered = self._uploaded(layered, wanted, client)
        self._graph, self._annotated = _optimized(layered, wanted)
        if self._uploads:
            names = self._rename()
            keys = [[names.get(key, key) for key in own] for own in keys]
        self.blocks = self._inlined(keys)  # for each array, task arguments that give its blocks

    def with_tasks(self, tasks: Graph, keys: Sequence[Any]) -> Mapping[Any, Any]:
        """All that a scheduler needs to compute `keys`, which are among `tasks`."""
        graph = _needed(self._graph | tasks, keys)
        if not self._annotated:
            return graph
        layers = {
            f"annotated-{index}": MaterializedLayer(
                {key: graph.pop(key) for key in own if key in graph}, annotations=annotations
            )
            for index, (own, annotations) in enumerate(self._annotated)
        }
        layers["plain"] = MaterializedLayer(graph)
        return HighLevelGraph(layers, {name: set() for name in layers})

    def _uploaded(self, graph: HighLevelGraph, wanted: list[Any], client: Any) -> HighLevelGraph:
        """Send NumPy data held in the graph to the cluster once, or every pass would carry it.

        It goes as tasks, which unlike scattered data survive the loss of a worker.
        """
        # Only the keys are taken from the culled graph, since culling renames its layers.
        used = set(graph.cull(set(wanted)))
        layers = dict(graph.layers)
        for name, layer in graph.layers.items():
            if not isinstance(layer, MaterializedLayer):
                continue
            held = {k: v for k, v in layer.items() if k in used and isinstance(v, np.ndarray)}
            if held:
                token = uuid4().hex
                tasks = {(f"keenmeans_input-{token}", i): v for i, v in enumerate(held.values())}
                sent = client.get(tasks, list(tasks), sync=False)
                self._uploads += sent
                layers[name] = MaterializedLayer(
                    {**layer, **dict(zip(held, sent, strict=True))}, annotations=layer.annotations
                )
        return HighLevelGraph(layers, graph.dependencies)

    def _rename(self) -> dict[Any, Any]:
        """After an upload the tasks differ from the caller's, and so must their keys."""
        token = uuid4().hex
        names = {key: (f"{key_split(key)}-{token}", i) for i, key in enumerate(self._graph)}
        self._graph = {
            names[key]: node.substitute(
                {old: names[old] for old in node.dependencies if old in names}, key=names[key]
            )
            for key, node in self._graph.items()
        }
        originals = {new: old for old, new in names.items()}
        self._annotated = [
            (
                [names[key] for key in own if key in names],
                {kind: _by_original_key(value, originals) for kind, value in annotations.items()},
            )
            for own, annotations in self._annotated
        ]
        return names

    def _inlined(self, keys: list[list[Any]]) -> list[list[Any]]:
        """A block that is read inside the one task that uses it is never stored or sent."""
        graph = self._graph
        uses = Counter(key for node in graph.values() for key in node.dependencies)
        uses.update(key for own in keys for key in own)
        uses.update(key for own, _ in self._annotated for key in own)  # these keep their own task

        def argument(key: Any) -> Any:
            if uses[key] == 1:  # fusion and uploads leave an alias behind
                key = getattr(graph.get(key), "target", key)
            node = graph.get(key)  # missing if the cluster holds the block
            return node if isinstance(node, Task) and uses[key] == 1 else TaskRef(key)

        return [list(map(argument, own)) for own in keys]


def check_same_order(rows: da.Array, weights: da.Array | None) -> None:
    """Refuse weights that may not meet their rows. None stands for weights held in memory.

    A shuffle on disk or between workers leaves the rows of a partition in their order of arrival.
    """
    if set(_shuffles(rows)) != (set() if weights is None else set(_shuffles(weights))):
        raise ValueError(
            "X and sample_weight do not come from one shuffle (a merge, sort or set_index), and "
            "each run of a shuffle orders the rows anew. Call persist() on the frame first, and "
            "take both from the result."
        )


def _shuffles(array: da.Array) -> Iterator[Any]:
    for layer in array.dask.layers.values():
        if isinstance(layer, MaterializedLayer):
            for key, node in layer.items():
                on_disk = isinstance(key, tuple) and str(key[0]).startswith("zpartd-")
                if on_disk or type(getattr(node, "spec", None)).__name__ == "DataFrameShuffleSpec":
                    yield key


def _is_exchange(layer: Any) -> bool:
    return isinstance(layer, MaterializedLayer) and any(
        isinstance(key, str) and key.startswith("shuffle-barrier-") for key in layer
    )


def _by_original_key(value: Any, originals: Mapping[Any, Any]) -> Any:
    """An annotation may be a function of the task's key."""
    return (lambda key: value(originals[key])) if callable(value) else value


def _optimized(
    graph: HighLevelGraph, wanted: list[Any]
) -> tuple[Graph, list[tuple[list[Any], Mapping[str, Any]]]]:
    """The tasks, and the keys and annotations (retries, resources) of each layer that has some."""
    if not any(layer.annotations for layer in graph.layers.values()):
        return convert_legacy_graph(dict(da.optimize(graph, wanted))), []
    # Dask's further steps fuse single tasks, which drops their annotations.
    graph = optimize_blockwise(graph, keys=wanted).cull(set(wanted))
    annotated = [(list(own), own.annotations) for own in graph.layers.values() if own.annotations]
    return convert_legacy_graph(dict(graph)), annotated


def _needed(graph: Mapping[Any, Any], keys: Sequence[Any]) -> Graph:
    """The tasks behind `keys`. Dask's `cull` fails on references to data that a cluster holds."""
    found, waiting = {}, list(keys)
    while waiting:
        key = waiting.pop()
        if key in graph and key not in found:
            found[key] = graph[key]
            waiting += graph[key].dependencies
    return found
