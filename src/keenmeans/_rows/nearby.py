"""An inexact assignment for very many centres, which only serves to propose them."""

from .._kernels import kernels
from .assignment import MemoryAssignment
from .base import Labels
from .checks import Floats
from .dense import DenseRows
from .prepared import Prepared
from .screens import Tracker

_STALENESS = 4  # neighbours are found again each time the iterations have grown by this factor


class NearbyAssignment(MemoryAssignment):
    """Each row takes the nearest among its last centre and that one's `count` nearest others."""

    def __init__(self, rows: DenseRows, labels: Labels, count: int) -> None:
        super().__init__(rows)
        self._tracker = _NearbyTracker(rows, labels, count)


class _NearbyTracker(Tracker):
    def __init__(self, rows: DenseRows, labels: Labels, count: int) -> None:
        self._rows, self._labels, self._count = rows, labels, count
        self._passes = self._due = 0

    def labeller(self, centers: Floats, descending: bool) -> kernels.Labeller:
        rows, k = self._rows, len(centers)
        self._passes += 1
        # An empty cluster's centre has been moved far, to refill it.
        if self._passes >= self._due or kernels.count_distinct(self._labels, k) < k:
            points = centers.astype(rows.dtype, copy=False)
            data = kernels.Data(points, points.shape, rows.n_threads)
            search = Prepared(points, rows.n_threads).search
            self._neighbours: Labels = search.nearest(data, min(self._count + 1, k))[0]
            self._due = _STALENESS * self._passes + 1
        labeller = rows.screens.among_neighbours(self._labels, self._neighbours)
        self._labels = labeller.labels
        return labeller
