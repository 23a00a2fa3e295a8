"""Dense rows."""

import mmap
import sys
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Indices, Labels
from .checks import FLOAT32, Floats
from .memory import MemoryRows
from .prepared import FEW_ROWS, Prepared
from .screens import DenseTracker, Screens, Tracker

_UNDERFLOWED = 2.0**-50  # a float32 distance below this may have lost some of its squares
_MAPPED_BYTES = 8 << 20  # below this, mapping pages costs more time than it returns memory


def _returnable(shape: tuple[int, int], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Room for a sample. malloc would keep a large one resident while all rows are packed."""
    size = shape[0] * shape[1] * dtype.itemsize
    if size >= _MAPPED_BYTES and sys.platform == "linux":
        with suppress(OSError):
            pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
            pages.madvise(mmap.MADV_HUGEPAGE)
            return np.ndarray(shape, dtype, pages)
    return np.empty(shape, dtype)


class DenseRows(MemoryRows):
    def _describe(self) -> kernels.Data:
        data = kernels.Data(self.source, self.shape, self.n_threads, self.weights, self._scales)
        self.screens = Screens(data, self.source, self._scales)
        return data

    def release(self) -> None:
        self.screens.release()

    def subset(self, rows: Indices | None, weights: Floats | None, alone: bool = False) -> Self:
        part = super().subset(rows, weights, alone)
        self.screens.lend_room(part.screens)
        return part

    def _gather(self, rows: Indices, n_threads: int) -> Any:
        out = _returnable((len(rows), self.shape[1]), self.source.dtype)
        return kernels.copy_matrix(self.source, rows, out, n_threads)

    def tracker(self, brief: bool) -> Tracker:
        return DenseTracker(self.screens, brief)

    def labeller(self, centers: Floats) -> kernels.Labeller:
        return self.screens.for_one_pass(centers)

    def serve(self, prepared: Prepared) -> Labels:
        n = self.shape[0]
        if n > prepared.most_rows or (
            n > FEW_ROWS and self.screens.goes_by_pivots(prepared.centers)
        ):
            return self.predict(prepared.centers)
        labels = self._neighbours(prepared, 1)[0].reshape(-1)
        self.check()
        return self.settle_blanks(labels)

    def _neighbours(self, prepared: Prepared, count: int) -> tuple[Labels, Floats]:
        if prepared.screened:
            return prepared.search.nearest(self.data, count)[:2]
        centers = kernels.Centers(self.data, prepared.centers)
        return kernels.listed_neighbours(self.data, centers, count, False)

    def seeder(self, n_trials: int, n_clusters: int) -> kernels.Seeder:
        return self.screens.seeder(n_trials, n_clusters)

    def suits_float32(self, points: NDArray[Any]) -> bool:
        """Whether distances from the rows to these points may be worked out in float32."""
        return bool(
            self.dtype == FLOAT32
            and not self.spherical
            and kernels.are_narrow(kernels.Data(points, points.shape, 1))
        )

    def _euclidean(self, centers: Floats) -> NDArray[Any]:
        if self.suits_float32(centers):
            found = kernels.dense_distances(self.data, centers, False)
            if not self.data.suspect:
                # Only a centre's zero can be very near to a row's value without equalling it.
                if not centers.all() and found.min() < _UNDERFLOWED:
                    near = np.flatnonzero(found.min(axis=1) < _UNDERFLOWED)
                    found[near] = kernels.dense_distances(
                        self.subset(near, None).data, centers, True
                    )
                return found
        return kernels.dense_distances(self.data, centers, True)
