"""Labels, distances and totals of rows in memory."""

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Assignment, Indices, Labelling, Labels, Outliers, Totals
from .checks import Floats
from .memory import MemoryRows

type Marks = NDArray[np.bool_]

_RIGHT_ANGLE = 2.0  # the squared distance between unit vectors whose cosine is 0


class MemoryAssignment(Assignment):
    """Keep one through related descents: it holds the bounds that make later passes cheap."""

    rows: MemoryRows
    labels: Labels  # overwritten by the next centres

    def __init__(self, rows: MemoryRows, trim: float = 0.0, brief: bool = False) -> None:
        """`brief` foretells too few iterations to repay sorting the rows."""
        self.rows, self.trim = rows, trim
        self.trimmed: Marks | None = None  # rows that totals, inertia and refills pass over
        self._tracker = rows.tracker(brief)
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

    def release(self) -> None:
        """Free the bounds and the packed rows, before another assignment takes the room."""
        self._tracker, self._centers = self.rows.tracker(False), None
        self.rows.release()

    def restart(self) -> None:
        self._totals = None

    def update(self, centers: Floats) -> Totals:
        self.label(centers, descending=True)
        self._trim()
        return self.totals()

    def _trim(self) -> None:
        if self.trim:
            self.trimmed = self.farthest_share(self.ranked_distances())

    def ranked_distances(self) -> Floats:
        """The distances that trimming goes by: a zero row's is what its cost of 1 - cos means."""
        distances = self.distances()
        if self.rows.blank is not None:
            distances = distances.copy()
            distances[self.rows.blank] = _RIGHT_ANGLE
        return distances

    def trimmable_weight(self) -> float:
        weights = self.rows.given_weights
        return float(self.rows.shape[0] if weights is None else weights.sum())

    def farthest_share(self, distances: Floats) -> Marks:
        """Mark the farthest rows, as many as weigh at most the allowance."""
        return kernels.farthest_share(distances, self.rows.given_weights, self.allowance())

    def totals(self) -> Totals:
        assert self._centers is not None
        if self._totals is None or len(self._totals.weights) != len(self._centers):
            self._totals = kernels.Totals(self.rows.data, len(self._centers), self.rows.origin)
        self._counted = self.counted_labels()
        self._totals.update(self._counted)
        return Totals(self._totals.sums, self._totals.weights)

    def counted_labels(self) -> Labels:
        """The labels, with -1 for the trimmed rows."""
        return self.labels if self.trimmed is None else np.where(self.trimmed, -1, self.labels)

    def _gives_up(self, totals: Totals) -> bool:
        # Wide centres outweigh sparse rows, which are summed afresh for less than a copy costs.
        if self.rows.source.size >= totals.sums.size or not (totals.weights > 0).all():
            return False
        self._totals = None
        return True

    def mended(self, means: Floats, weights: Floats) -> Floats:
        return self.rows.mended(means, weights, self._counted)

    def _costs(self) -> Floats:
        distances = self.distances()
        return distances if self.trimmed is None else np.where(self.trimmed, 0.0, distances)

    def inertia(self) -> float:
        rows, total = self.rows, self.rows.total(self._costs())
        if rows.blank is not None:  # they weigh nothing in `total`
            kept = rows.blank if self.trimmed is None else rows.blank[~self.trimmed[rows.blank]]
            weights = rows.given_weights
            total += _RIGHT_ANGLE * float(len(kept) if weights is None else weights[kept].sum())
        return total / 2 if rows.spherical else total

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
        labels = kernels.copy_labels(self.label(centers, measured=True), self.rows.n_threads)
        self.rows.settle_blanks(labels)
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
