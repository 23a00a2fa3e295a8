"""Swap search with single-row moves (Fränti 2018; Hartigan and Wong 1979), for small data."""

import numpy as np

from .._kernels import kernels
from .._rows.assignment import MemoryAssignment
from .._rows.checks import Floats
from .._rows.memory import MemoryRows

_CHAINS = 2  # fixed, as the result must not depend on the thread count
_TRIALS_PER_ROUND = 4  # the chains then continue from the better one
_SHORTEST_ROUND = 2e5  # cycles; hides the Python between rounds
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
    """The best centres found in `work` cycles a chain, or before `patience` swaps in a row fail.

    Every row must have weight.
    """
    k = len(centers)
    labels = MemoryAssignment(rows).label(centers)
    if kernels.count_distinct(labels, k) < k:
        return centers
    search = kernels.SwapSearch(rows.data, k, random.randint(2**62, size=_CHAINS, dtype=np.int64))
    for chain in range(_CHAINS):
        search.start(chain, labels)
    step = max(_SHORTEST_ROUND, _TRIALS_PER_ROUND * trial_work(rows.shape, k))
    going = True
    while going:
        going = search.advance(min(step, work), patience // _CHAINS) and work > step
        work -= step
        errors = search.errors()
        best = errors.index(min(errors))
        for chain in range(_CHAINS):
            if errors[chain] > errors[best]:
                search.copy(best, chain)
    return rows.means(rows.totals_of(search.labels(best), k), centers)[0]
