"""Dense rows."""

import mmap
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Indices, Labels
from .checks import CELLS_PER_SCAN, FLOAT32, Floats
from .memory import MemoryRows
from .prepared import Prepared
from .screens import DenseTracker, Screens, Tracker

# A float32 value in this range differs from any other by 2^-60 or more, whose square does not
# underflow; and squared differences within the range do not overflow.
_NARROW_RANGE = (2.0**-36, 2.0**50)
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


def _is_narrow(points: NDArray[Any]) -> bool:
    sizes = np.abs(points)
    return bool(
        ((sizes < _NARROW_RANGE[1]) & ((sizes > _NARROW_RANGE[0]) | (sizes == 0))).all()
        and (points.dtype == FLOAT32 or np.array_equal(points.astype(FLOAT32), points))
    )


class DenseRows(MemoryRows):
    def _describe(self) -> kernels.Data:
        data = kernels.Data(self.source, self.shape, self.n_threads, self.weights, self._scales)
        self.screens = Screens(data, self.source, self._scales)
        return data

    def release(self) -> None:
        self.screens.release()

    def _gather(self, rows: Indices) -> Any:
        if not self.source.flags.c_contiguous:  # `take` would first copy all of it
            return np.ascontiguousarray(self.source[rows])
        out = _returnable((len(rows), self.shape[1]), self.source.dtype)
        return self.source.take(rows, axis=0, out=out, mode="clip")  # "raise" would buffer `out`

    def tracker(self) -> Tracker:
        return DenseTracker(self.screens)

    def labeller(self, centers: Floats) -> kernels.Labeller:
        return self.screens.for_one_pass(centers)

    def serve(self, prepared: Prepared) -> Labels:
        if self.shape[0] > prepared.most_rows:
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
            and all(map(_is_narrow, np.array_split(points, 1 + points.size // CELLS_PER_SCAN)))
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
