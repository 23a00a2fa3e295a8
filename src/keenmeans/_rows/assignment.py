"""Labels, distances and totals of rows in memory."""

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Assignment, Indices, Labelling, Labels, Outliers, Totals
from .checks import Floats
from .memory import MemoryRows

type Marks = NDArray[np.bool_]


class MemoryAssignment(Assignment):
    """Keep one through related descents: it holds the bounds that make later passes cheap."""

    rows: MemoryRows
    labels: Labels  # overwritten by the next centres

    def __init__(self, rows: MemoryRows, trim: float = 0.0) -> None:
        self.rows, self.trim = rows, trim
        self.trimmed: Marks | None = None  # rows that totals, inertia and refills pass over
        self._tracker = rows.tracker()
        self._centers: Floats | None = None
        self._distances: Floats | None = None
        self._totals: kernels.Totals | None = None

    def label(self, centers: Floats, measured: bool = False, descending: bool = False) -> Labels:
        """`measured` finds `distances` on the way; `descending` foretells nearby centres."""
        if centers is not self._centers:
            self._centers = self.trimmed = None
            self._distances = np.empty(self.rows.shape[0]) if measured else None
            labeller = self._tracker.labeller(centers, descending)
            labeller.label(kernels.Centers(self.rows.data, centers), self._distances)
            self.rows.check()
            self._centers, self.labels = centers, labeller.labels
        return self.labels

    def distances(self) -> Floats:
        """Each row's squared distance to its centre."""
        if self._distances is None:
            assert self._centers is not None
            self._distances = self.rows.distances_to(self._centers, self.labels)
        return self._distances

    def runner_up_distances(self) -> Floats:
        """Each row's squared distance to its second-nearest centre."""
        assert self._centers is not None
        found = np.empty(self.rows.shape[0])
        labeller = self.rows.labeller(self._centers)
        labeller.label(kernels.Centers(self.rows.data, self._centers), found, self.labels)
        return found

    def restart(self) -> None:
        self._totals = None

    def update(self, centers: Floats) -> Totals:
        self.label(centers, descending=True)
        self._trim()
        return self.totals()

    def _trim(self) -> None:
        if self.trim:
            self.trimmed = self.farthest_share(self.distances())

    def farthest_share(self, distances: Floats) -> Marks:
        """Mark the farthest rows, as many as weigh at most the allowance."""
        n, weights, allowance = len(distances), self.rows.weights, self.allowance()
        count = int(self.trim * n) + 2
        while True:
            rows = _largest(distances, count)
            carried = np.cumsum(np.ones(len(rows)) if weights is None else weights[rows])
            if carried[-1] > allowance or count >= n:
                break
            count *= 4
        marked = np.zeros(n, bool)
        marked[rows[carried <= allowance]] = True
        return marked

    def totals(self) -> Totals:
        assert self._centers is not None
        if self._totals is None or len(self._totals.weights) != len(self._centers):
            self._totals = kernels.Totals(self.rows.data, len(self._centers), self.rows.origin)
        trimmed = self.trimmed
        self._totals.update(self.labels if trimmed is None else np.where(trimmed, -1, self.labels))
        return Totals(self._totals.sums, self._totals.weights)

    def _costs(self) -> Floats:
        distances = self.distances()
        return distances if self.trimmed is None else np.where(self.trimmed, 0.0, distances)

    def inertia(self) -> float:
        total = self.rows.total(self._costs())
        return total / 2 + self.rows.blank_weight if self.rows.spherical else total

    def cost_of(self, centers: Floats) -> float:
        """The untrimmed SSE of these centres, which may be the next step of a descent."""
        self.label(centers, measured=True, descending=True)
        return self.rows.total(self.distances())

    def farthest(self, count: int) -> Outliers:
        weights = self.rows.weights
        costs = self._costs() if weights is None else self._costs() * (weights > 0)
        rows = _largest(costs, count)
        rows = rows[costs[rows] > 0]
        weights = np.ones(len(rows)) if weights is None else weights[rows]
        return Outliers(self.rows.take(rows), weights, self.labels[rows], costs[rows])

    def labelling(self, centers: Floats) -> Labelling:
        labels = self.rows.settle_blanks(self.label(centers, measured=True).copy())
        self._trim()
        n_filled = kernels.count_distinct(labels, len(centers))
        return Labelling(labels, self.inertia(), self.trimmed, n_filled)


def assigned(rows: MemoryRows, centers: Floats) -> MemoryAssignment:
    """The rows labelled and measured in one pass."""
    assignment = MemoryAssignment(rows)
    assignment.label(centers, measured=True)
    return assignment


def _largest(values: Floats, count: int) -> Indices:
    """Where the `count` largest values are, largest first, then by position."""
    rest = max(len(values) - count, 0)
    cutoff = np.partition(values, rest)[rest]
    above = np.flatnonzero(values > cutoff)
    level = np.flatnonzero(values == cutoff)[: count - len(above)]
    return np.concatenate([above[np.argsort(-values[above], kind="stable")], level])
