"""Scores from the spread of rows around their cluster's mean. A weight counts as repeats."""

from typing import Any, NamedTuple

import numpy as np

from .._rows.checks import FLOAT64, SMALLEST, Floats, Matrix, check_spread
from .._rows.dense import DenseRows
from .._rows.in_memory import open_in_memory
from .._rows.memory import MemoryRows
from .labels import Partition, as_partition

_PAIRS_AT_ONCE = 1 << 20  # of centres


class _Spread(NamedTuple):
    rows: MemoryRows
    partition: Partition
    means: Floats
    distances: Floats  # squared, from each row to its mean


def _spread(X: Any, labels: Any, sample_weight: Any) -> _Spread:
    rows = open_in_memory(X, sample_weight)
    partition = as_partition(labels, rows.shape[0], rows.weights)
    means, _ = rows.means_of(partition.labels, len(partition.weights))
    distances = rows.distances_to(means, partition.labels)
    if np.abs(means).max() < SMALLEST:
        check_spread(rows.source)
    return _Spread(rows, partition, means, distances)


def calinski_harabasz_score(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """Variance between clusters over variance within them (Calinski and Harabasz 1974).

    Higher is better. It is 1 where every row lies on its cluster's mean.

    `labels` gives the cluster of each row of X. A `sample_weight` counts as repeats of its row.
    """
    rows, partition, means, distances = _spread(X, labels, sample_weight)
    weights = partition.weights
    total, n_clusters = weights.sum(), np.count_nonzero(weights)
    if total <= n_clusters:
        raise ValueError(
            f"Weights count as repeats of a row, so their sum ({total:g}) must exceed the "
            f"number of clusters ({n_clusters}). Scale them up."
        )
    within = rows.total(distances)
    offsets = rows.offsets(means)
    offsets = offsets - np.average(offsets, axis=0, weights=weights)
    between = (weights * (offsets**2).sum(axis=1)).sum()
    return float(between / within * (total - n_clusters) / (n_clusters - 1)) if within else 1.0


def davies_bouldin_score(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """Mean over clusters of the worst ratio of spread to separation (Davies and Bouldin 1979).

    Lower is better. As in scikit-learn, clusters with the same mean are not compared.

    `labels` gives the cluster of each row of X. A `sample_weight` counts as repeats of its row.
    """
    rows, partition, means, distances = _spread(X, labels, sample_weight)
    np.sqrt(distances, out=distances)
    column = DenseRows(Matrix(distances[:, None], FLOAT64), rows.weights, False, rows.n_threads)
    radii, weights = column.means_of(partition.labels, len(means))
    filled = weights > 0
    radii, means = radii[filled, 0], means[filled]
    step = max(1, _PAIRS_AT_ONCE // len(means))
    worst = []
    for start in range(0, len(means), step):
        some = DenseRows(Matrix(means[start : start + step], FLOAT64), n_threads=rows.n_threads)
        apart = some.transform(means)
        apart[apart == 0] = np.inf
        worst.append(((radii[start : start + step, None] + radii) / apart).max(axis=1))
    return float(np.concatenate(worst).mean())
