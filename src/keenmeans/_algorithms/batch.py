"""Many fits in one call. Small ones run whole in a kernel, and the others as `KMeans` runs them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels, thread_count
from .._rows.base import Indices
from .._rows.checks import FLOAT32
from . import one_dimension
from .budgets import BUDGETS
from .groups import Groups, naming
from .parameters import check_parameters
from .side_by_side import draw_seeds, fit_alone, share_threads, warn_of_shortfalls

# A small group has at most so many rows, and so many terms in a pass over all rows and centres.
# Beyond these, by estimate, the screens and samples of a whole fit repay its Python.
_MOST_ROWS = 4096
_MOST_TERMS = 1e6
_MOST_COLUMN_ROWS = 1 << 15
_MOST_COLUMN_TERMS = 3e7
_CYCLES_A_TERM = 8  # of a first descent, from counts of instructions
# Of the budget of a whole fit. On groups of 200 to 1,024 rows at K = 5 to 30, an eighth
# left the SSE within 0.4% of that fit's.
_SWAP_SHARES = {"quick": 0.125, "auto": 0.125, "thorough": 0.5}
_CELLS_A_THREAD = 1 << 18  # joined for one kernel call: copies stay small, and calls rare


def k_means_batch(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    effort: str = "auto",
    random_state: Any = None,
    n_threads: int | None = None,
) -> tuple[NDArray[Any], Any, NDArray[np.float64]]:
    """Cluster each of many groups of rows by itself; return (centers, labels, inertia).

    Parameters
    ----------
    X : array of shape (groups, rows, columns), or a list of 2-D arrays of one width
        The groups. Those in a list may differ in length.
    n_clusters : int
        The number of centres in each group.
    sample_weight : array of shape (groups, rows), a list of 1-D arrays, or None
        A weight of zero or more for each row.
    effort, random_state, n_threads
        As for `KMeans`. Threads run across groups, and change no result.

    Returns
    -------
    centers : ndarray of shape (groups, n_clusters, columns); float32 if every group is
    labels : ndarray of shape (groups, rows), or for a list a list of arrays
        Each row's nearest centre in its group; ties go to the lowest.
    inertia : ndarray of shape (groups,)
    """
    options = {"effort": effort, "random_state": random_state, "n_threads": n_threads}
    check_parameters("k_means_batch", {"n_clusters": n_clusters, **options})
    groups = Groups(X, sample_weight)
    if (too_few := groups.sizes < n_clusters).any():
        index = too_few.argmax()
        raise ValueError(
            f"Group {index}: n_samples={groups.sizes[index]} should be >= n_clusters={n_clusters}."
        )
    batch = _Batch(groups, int(n_clusters), effort, draw_seeds(random_state, len(groups)))
    batch.fit(thread_count(n_threads))
    if groups.is_stacked:
        return batch.centers, batch.labels.reshape(np.shape(X)[:2]), batch.inertia
    return batch.centers, [batch.labels_of(index) for index in range(len(groups))], batch.inertia


class _Batch:
    def __init__(self, groups: Groups, k: int, effort: str, seeds: NDArray[np.int64]) -> None:
        self.groups, self.k, self.effort, self.seeds = groups, k, effort, seeds
        self.edges = _edges(groups.sizes)
        self.centers = np.empty((len(groups), k, groups.n_columns), groups.dtype)
        self.labels = np.empty(self.edges[-1], np.int32)
        self.inertia = np.full(len(groups), -1.0)  # until a group is done

    def labels_of(self, index: int) -> NDArray[np.int32]:
        return self.labels[self.edges[index] : self.edges[index + 1]]

    def fit(self, n_threads: int) -> None:
        for indices in self.small_groups(n_threads * _CELLS_A_THREAD):
            self.fit_small(indices, n_threads)
        rest = np.flatnonzero(self.inertia < 0).tolist()
        n_filled = share_threads(self.fit_whole, rest, n_threads)
        warn_of_shortfalls(dict(zip(rest, n_filled, strict=True)), self.k, "group")

    def small_groups(self, n_cells: int) -> Iterator[Indices]:
        """A few at a time, within a factor of two in size, so that the tasks of a call are even."""
        sizes, d = self.groups.sizes, self.groups.n_columns
        most = min(_MOST_ROWS, _MOST_TERMS / self.k / (d + 3))
        if d == 1:
            most = min(_MOST_COLUMN_ROWS, _MOST_COLUMN_TERMS / self.k)
        bits = np.where(sizes <= most, np.frexp(sizes)[1], 0)
        for width in np.flatnonzero(np.bincount(bits)[1:]) + 1:
            alike = np.flatnonzero(bits == width)
            step = max(1, n_cells // (int(sizes[alike].max()) * (d + 2)))
            for start in range(0, len(alike), step):
                yield alike[start : start + step]

    def fit_small(self, indices: Indices, n_threads: int) -> None:
        """A group that the kernel hands back keeps a negative inertia."""
        values, weights = self.groups.joined(indices)
        sizes, k, d = self.groups.sizes[indices], self.k, self.groups.n_columns
        edges, budget = _edges(sizes), BUDGETS.get(self.effort)
        data = kernels.Data(values, values.shape, n_threads, weights)
        job = kernels.GroupFits(data, edges, k, self.groups.dtype == FLOAT32)
        if d == 1:
            optimal = self.effort in ("auto", "thorough")
            found = job.solve(optimal, one_dimension.work(len(values), k))
        else:
            work, patience = np.zeros(len(sizes)), 0
            if budget:
                distinct, places = np.unique(sizes, return_inverse=True)
                work = np.array([budget.swap_work((n, d), k) for n in distinct.tolist()])[places]
                work *= _SWAP_SHARES[self.effort]
                patience = budget.patience * (k + 2)
            cycles = _CYCLES_A_TERM * len(values) * (k + 8) * (d + 3) + work.sum()
            found = job.search(self.seeds[indices], work, patience, cycles)
        self.centers[indices], labels, self.inertia[indices] = found
        first, last = self.edges[indices[0]], self.edges[indices[-1] + 1]
        if last - first == len(labels):
            self.labels[first:last] = labels
        else:
            shifts = (self.edges[indices] - edges[:-1]).repeat(sizes)
            self.labels[np.arange(len(labels)) + shifts] = labels

    def fit_whole(self, index: int, n_threads: int) -> int:
        """Return the number of clusters in use."""
        with naming(index):
            rows = self.groups.rows(index, n_threads)
            found = fit_alone(rows, self.k, self.effort, int(self.seeds[index]))
        self.centers[index], self.inertia[index] = found.centers, found.labelling.inertia
        self.labels_of(index)[:] = found.labelling.labels
        return found.labelling.n_filled


def _edges(sizes: Indices) -> Indices:
    return np.cumulative_sum(sizes, include_initial=True)
