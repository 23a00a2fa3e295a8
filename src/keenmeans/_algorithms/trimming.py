"""Keeping outliers out of seeding and search, both of which would seek them out."""

import numpy as np
from numpy.typing import NDArray

from .._rows.memory import MemoryRows

_GUESSES = 3  # an outlier hides only if it, or a close neighbour, is drawn in every one
_FEWEST_LANDMARKS = 16


def likely_inliers(
    rows: MemoryRows, n_clusters: int, trim: float, random: np.random.RandomState
) -> MemoryRows:
    """The rows without the share `trim` that lies farthest from randomly drawn ones."""
    cumulative = np.cumsum(rows.all_weights())
    remoteness = np.zeros(rows.shape[0])
    for _ in range(_GUESSES):
        targets = random.random_sample(max(n_clusters, _FEWEST_LANDMARKS)) * cumulative[-1]
        rows.label(rows.take(np.searchsorted(cumulative, targets)), measured=True)
        remoteness += rows.distances()
    return without(rows, rows.farthest_share(remoteness, trim))


def without(rows: MemoryRows, trimmed: NDArray[np.bool_]) -> MemoryRows:
    """The same rows, uncopied, with no weight on those trimmed."""
    rows.release()
    return rows.subset(None, np.where(trimmed, 0.0, rows.all_weights()))
