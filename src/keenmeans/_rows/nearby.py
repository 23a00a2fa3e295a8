"""An inexact assignment for very many centres, which only serves to propose them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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

    def __init__(self, rows: DenseRows, centers: Floats, labels: Labels, count: int) -> None:
        super().__init__(rows)
        self._tracker = self._nearby = _NearbyTracker(rows, centers, labels, count)

    def runner_up_distances(self) -> Floats:
        assert self._centers is not None
        found, ready = np.empty(self.rows.shape[0]), kernels.Centers(self.rows.data, self._centers)
        self._nearby.again().label(ready, found, self.labels)
        return found


class _NearbyTracker(Tracker):
    def __init__(self, rows: DenseRows, centers: Floats, labels: Labels, count: int) -> None:
        self._rows, self._centers, self._labels, self._count = rows, centers, labels, count
        self._passes = self._due = 0

    def labeller(self, centers: Floats, descending: bool) -> kernels.Labeller:
        k = len(centers)
        self._passes += 1
        is_new = k != len(self._centers)
        # An empty cluster's centre has been moved far, to refill it.
        if is_new or self._passes >= self._due or kernels.count_distinct(self._labels, k) < k:
            narrow = self._narrow(centers)
            search = Prepared(narrow, self._rows.n_threads).search
            if is_new:
                homes = search.nearest(self._data(self._centers), 1)[0][:, 0]
                self._labels = homes[self._labels]
            self._neighbours = search.nearest(self._data(narrow), min(self._count + 1, k))[0]
            self._due = _STALENESS * self._passes + 1
        labeller = self.again()
        self._centers, self._labels = centers, labeller.labels
        return labeller

    def again(self) -> kernels.Labeller:
        return self._rows.screens.among_neighbours(self._labels, self._neighbours)

    def _narrow(self, centers: Floats) -> NDArray[Any]:
        return centers.astype(self._rows.dtype, copy=False)

    def _data(self, centers: Floats) -> kernels.Data:
        return kernels.Data(self._narrow(centers), centers.shape, self._rows.n_threads)
