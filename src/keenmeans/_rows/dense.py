"""Dense rows."""

import mmap
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Indices
from .checks import FLOAT32, Floats
from .memory import MemoryRows
from .screens import DenseTracker, Screens, Tracker

# Within this range of the centres' largest magnitude, float32 squares neither vanish nor overflow.
_NARROW_RANGE = (2.0**-30, 2.0**50)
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

    def _gather(self, rows: Indices) -> Any:
        out = _returnable((len(rows), self.shape[1]), self.source.dtype)
        return self.source.take(rows, axis=0, out=out, mode="clip")  # "raise" would buffer `out`

    def tracker(self) -> Tracker:
        return DenseTracker(self.screens)

    def labeller(self, centers: Floats) -> kernels.Labeller:
        return self.screens.for_one_pass(centers)

    def seeder(self, n_trials: int, n_clusters: int) -> kernels.Seeder:
        return self.screens.seeder(n_trials, n_clusters)

    def suits_float32(self, points: NDArray[Any]) -> bool:
        """Whether distances from the rows to these points may be worked out in float32."""
        return bool(
            self.dtype == FLOAT32
            and not self.spherical
            and _NARROW_RANGE[0] < max(points.max(), -points.min()) < _NARROW_RANGE[1]
            and (points.dtype == FLOAT32 or np.array_equal(points.astype(FLOAT32), points))
        )

    def _euclidean(self, centers: Floats) -> NDArray[Any]:
        if self.suits_float32(centers):
            found = kernels.dense_distances(self.data, centers, False)
            if not self.data.suspect:
                return found
        return kernels.dense_distances(self.data, centers, True)
