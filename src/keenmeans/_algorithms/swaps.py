"""Swap search with single-row moves (Fränti 2018; Hartigan and Wong 1979), for small data."""

import numpy as np

from .._kernels import kernels
from .._rows.assignment import MemoryAssignment
from .._rows.checks import Floats
from .._rows.memory import MemoryRows

_MOST_CELLS = 1 << 20  # of the float32 working copy: 4 MB
_MOST_TERMS = 5e8  # in a sweep over all rows and centres, within which Ctrl-C is not heard


def trial_work(shape: tuple[int, int], n_clusters: int) -> float:
    """Cycles for a typical swap: a few sweeps over all rows, and a few clusters' worth of moves."""
    n, d = shape
    if n * d > _MOST_CELLS or n * n_clusters * (3 + d) > _MOST_TERMS:
        return np.inf
    return 0.7 * n * (10 + 3.5 * d) + 4 * n / n_clusters * (70 + 4 * d + n_clusters * (8 + d) / 16)


def swap_search(
    rows: MemoryRows, centers: Floats, work: float, patience: int, random: np.random.RandomState
) -> Floats:
    """The best centres found in `work` cycles, or before `patience` swaps in a row fail.

    Every row must have weight.
    """
    k = len(centers)
    labels = MemoryAssignment(rows).label(centers)
    if kernels.count_distinct(labels, k) < k:
        return centers
    search = kernels.SwapSearch(rows.data, k, int(random.randint(2**62, dtype=np.int64)))
    labels = search.improve(labels, work, trial_work(rows.shape, k), patience)
    return rows.means(rows.totals_of(labels, k), centers)[0]
