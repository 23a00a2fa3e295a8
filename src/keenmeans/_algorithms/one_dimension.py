"""The optimal clustering of one column, in linear space. `intervals` holds the search."""

import math

import numpy as np

from .._kernels import intervals

# Values and weights are scaled to these powers of two, which leaves the most room below them for
# small errors while no sum can overflow.
_VALUE_EXPONENT = 440
_WEIGHT_EXPONENT = 50
_LEAST_WEIGHT = 2.0**-960
# A summary this many times smaller finds the penalty for a fraction of one pass over the values.
_SHRINK = 32
# NumPy's sort is deaf to Ctrl-C, so it gets no more values than it sorts in a fraction of a second.
_SORTED_AT_ONCE = 1 << 20


def optimal_centers(values: np.ndarray, weights: np.ndarray | None, n_clusters: int) -> np.ndarray:
    """The centres of least inertia, ascending, as a column.

    The last is repeated if fewer than `n_clusters` distinct values have weight.
    """
    values, weights = _distinct(values, weights)
    if len(values) > n_clusters:
        shift = _VALUE_EXPONENT - math.frexp(max(-values[0], values[-1]))[1]
        np.ldexp(values, shift, out=values)
        edges = _best_edges(values, weights, n_clusters)[0]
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


def _best_edges(values: np.ndarray, weights: np.ndarray, size: int) -> tuple[np.ndarray, float]:
    """The edges of the best intervals, and a penalty an interval for which they are best of all."""
    return intervals.best_edges(values, weights, size, _summary_penalty(values, weights, size))


def _summary_penalty(values: np.ndarray, weights: np.ndarray, size: int) -> float:
    """The penalty that suits the means of short runs of values, or zero if those cannot tell."""
    n_runs = len(values) // _SHRINK
    if size == 1 or n_runs < 4 * size:
        return 0.0
    gaps = np.diff(values)
    is_edge = np.concatenate([[True], gaps > np.partition(gaps, -n_runs)[-n_runs], [True]])
    is_edge[::_SHRINK] = True
    return _best_edges(*_means(values, weights, np.flatnonzero(is_edge)), size)[1]
