"""The optimal clustering of one column, in linear space.

The least error is convex in the number of clusters, so some penalty per cluster makes K clusters
the best choice of all, and a search for it costs about the same for any K (Grønlund, Larsen,
Mathiasen, Nielsen, Schneider and Song 2017, "Fast exact k-means, k-medians and Bregman divergence
clustering in 1D").
"""

import math
from typing import NamedTuple

import numpy as np

from .._kernels import intervals

# Values and weights are scaled to these powers of two, which leaves the most room below them for
# small errors while no sum can overflow.
_VALUE_EXPONENT = 440
_WEIGHT_EXPONENT = 50
_LEAST_WEIGHT = 2.0**-960
# A penalty this many times the error would round away the digits that rank partitions.
_DROWNING = 1024
# A summary this many times smaller finds the penalty for a fraction of one pass over the values.
_SHRINK = 32
# NumPy's sort is deaf to Ctrl-C, so it gets no more values than it sorts in a fraction of a second.
_SORTED_AT_ONCE = 1 << 20


class _Partition(NamedTuple):
    edges: np.ndarray
    error: float
    penalty: float

    @property
    def size(self) -> int:
        return len(self.edges) - 1


def optimal_centers(values: np.ndarray, weights: np.ndarray | None, n_clusters: int) -> np.ndarray:
    """The centres of least inertia, ascending, as a column.

    The last is repeated if fewer than `n_clusters` distinct values have weight.
    """
    values, weights = _distinct(values, weights)
    if len(values) > n_clusters:
        shift = _VALUE_EXPONENT - math.frexp(max(-values[0], values[-1]))[1]
        np.ldexp(values, shift, out=values)
        edges = _best_partition(values, weights, n_clusters).edges
        values = np.ldexp(_means(values, weights, edges)[0], -shift)
    return np.pad(values, (0, n_clusters - len(values)), mode="edge")[:, None]


def work(n_rows: int, n_clusters: int) -> float:
    """An estimate of the CPU cycles that `optimal_centers` takes on distinct values."""
    return 300_000.0 + 400.0 * n_rows


def _distinct(values: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values that have weight, and their total weights, scaled."""
    if weights is not None:
        weights = weights.astype(np.float64, copy=False)
        exponent = _WEIGHT_EXPONENT - math.frexp(weights.max())[1]

    def between(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        if stop - start > _SORTED_AT_ONCE:
            middle = (start + stop) // 2
            return intervals.merge(*between(start, middle), *between(middle, stop))
        some = np.add(values[start:stop], 0.0, dtype=np.float64)  # the sum turns -0.0 into 0.0
        if weights is None:
            some, counts = np.unique(some, return_counts=True)
            return some, counts.astype(np.float64)
        present = weights[start:stop] > 0
        some, places = np.unique(some[present], return_inverse=True)
        # Summed in the order of the rows: how a sort leaves equal values depends on the CPU.
        totals = np.bincount(places, np.ldexp(weights[start:stop][present], exponent))
        return some, np.maximum(totals, _LEAST_WEIGHT)

    return between(0, len(values))


def _means(
    values: np.ndarray, weights: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the weight of each interval."""
    firsts, lengths = edges[:-1], np.diff(edges)
    totals = np.add.reduceat(weights, firsts)
    means = values[firsts]
    # The second round mends the digits lost where the first value lies far from the mean.
    for _ in range(2):
        means += np.add.reduceat((values - means.repeat(lengths)) * weights, firsts) / totals
    return means, totals


def _best_partition(values: np.ndarray, weights: np.ndarray, size: int) -> _Partition:
    """Close in on the penalty from a partition with too few intervals and one with too many."""

    def partition(edges: np.ndarray, penalty: float) -> _Partition:
        return _Partition(edges, intervals.squared_error(values, weights, edges), penalty)

    few = partition(np.array([0, len(values)], dtype=np.intp), math.inf)
    if size == 1:
        return few
    penalty = _summary_penalty(values, weights, size) or 2 * few.error / size**3
    many = _Partition(np.arange(len(values) + 1), 0.0, 0.0)
    on_chord = False
    while True:
        found = partition(intervals.penalized_edges(values, weights, penalty), penalty)
        if found.size <= size and found.error == 0:
            return found
        if found.size <= size and penalty > _DROWNING * found.error:
            # One more interval gains at most the whole error, so twice that rules out even a tie.
            penalty, on_chord = 2 * found.error, False
            continue
        if found.size == size:
            return found
        is_closer = few.size < found.size < many.size
        if on_chord and not is_closer:
            return partition(_splice(few.edges, many.edges, size), penalty)
        few, many = (found, many) if found.size < size else (few, found)
        # On smooth data the error falls as 1 / K², and so its slope as 1 / K³. Where that guess
        # fails, the slope of the chord finds a closer partition or proves that there is none.
        penalty *= (found.size / size) ** 3
        on_chord = not (is_closer and many.penalty < penalty < few.penalty)
        if on_chord:
            penalty = max(few.error - many.error, 0.0) / (many.size - few.size)


def _summary_penalty(values: np.ndarray, weights: np.ndarray, size: int) -> float | None:
    """The penalty that suits the means of short runs of values, if those are enough to tell."""
    n_runs = len(values) // _SHRINK
    if n_runs < 4 * size:
        return None
    gaps = np.diff(values)
    is_edge = np.concatenate([[True], gaps > np.partition(gaps, -n_runs)[-n_runs], [True]])
    is_edge[::_SHRINK] = True
    return _best_partition(*_means(values, weights, np.flatnonzero(is_edge)), size).penalty


def _splice(few: np.ndarray, many: np.ndarray, size: int) -> np.ndarray:
    """Cross over from `many` to `few` where an interval of one lies inside one of the other.

    If both are best for one penalty, the quadrangle inequality makes the result best for it too.
    """
    extra = size + 1 - len(few)
    crossing = int(np.argmax(many[extra + 1 : size + 1] <= few[1:]))
    return np.concatenate([many[: crossing + extra + 1], few[crossing + 1 :]])
