"""Fitted centres, with what repeated calls would otherwise work out again.

Nothing here changes a result. Costs are in CPU cycles, estimated from the instructions that AVX2
needs and not fitted to timings.
"""

from functools import cached_property
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .checks import FLOAT32, FLOAT64, LARGEST, Floats, check_values, for_kernels
from .screens import INT8_COLUMNS, INT16_COLUMNS, Cost

FEW_ROWS = 4096  # too few for pivots; with more, the checks of a call take no share worth saving
_FEWEST_INT8_COLUMNS = 16  # with fewer, the floors cost more than the dot products
_PROBE_ROWS = 16  # centres that stand in for rows, in the trial of an encoding
_SET_UP = Cost(1e5, 4)  # of a labeller that starts from nothing, by the centres' cells
# What a search spends on a row and a labeller does not.
_ROW = Cost(200, 0.8)  # by columns
_PICKING = 0.15  # for a centre
_REFERENCE = Cost(50, 0.4)  # for one distance, by columns
_INT8_SAVING = 1 / 125  # over int16, for a cell of the centres
_SPARE_REFERENCES = 2  # a row may take this many more, as int8 also halves the bytes to read


class Prepared:
    """Never changes its centres, so any number of threads may share it."""

    def __init__(self, centers: NDArray[Any], n_threads: int = 1) -> None:
        """Nobody may write to `centers` from now on."""
        self._values = for_kernels(centers, FLOAT32 if centers.dtype == FLOAT32 else FLOAT64)
        if centers.ndim != 2 or not centers.size:
            raise ValueError(f"cluster_centers_ must be a matrix, not of shape {centers.shape}.")
        if not max(float(self._values.max()), -float(self._values.min())) <= LARGEST:
            check_values(self._values, "cluster_centers_")
        self.shape, self._n_threads = centers.shape, n_threads
        self._for_sparse: kernels.Centers | None = None
        self.screened = self.shape[1] <= INT16_COLUMNS
        self._encodings = [kernels.INT16]
        if kernels.HAS_INT8 and _FEWEST_INT8_COLUMNS <= self.shape[1] < INT8_COLUMNS.stop:
            self._encodings.insert(0, kernels.INT8)
        # More rows than this repay a labeller's set-up. It falls if the trial goes badly.
        self.most_rows = self._break_even(self._encodings[0], 0) if self.screened else 0

    @cached_property
    def centers(self) -> Floats:
        return for_kernels(self._values, FLOAT64)

    @cached_property
    def search(self) -> kernels.PreparedCenters:
        """In the coarsest encoding that leaves the reference little to decide."""
        k, d = self.shape
        data = kernels.Data(self._values, self.shape, self._n_threads)
        few, count = self._values[:: max(k // _PROBE_ROWS, 1)], min(k, 2)  # each finds itself too
        for encoding in self._encodings:
            search = kernels.PreparedCenters(data, encoding)
            wasted = search.nearest(kernels.Data(few, few.shape, 1), count)[2] - count
            if (wasted - _SPARE_REFERENCES) * _REFERENCE.of(d) <= _INT8_SAVING * k * d:
                break
        self.most_rows = self._break_even(encoding, wasted)
        return search

    def for_sparse(self, data: kernels.Data) -> kernels.Centers:
        """With their lengths, which serve any sparse rows."""
        if self._for_sparse is None:
            self._for_sparse = kernels.Centers(data, self.centers)
        return self._for_sparse

    def _break_even(self, encoding: int, wasted: float) -> float:
        k, d = self.shape
        extra = _ROW.of(d) + _PICKING * k + (1 + wasted) * _REFERENCE.of(d)
        if encoding == kernels.INT8:
            extra -= _INT8_SAVING * k * d
        return _SET_UP.of(k * d) / extra if extra > 0 else inf


def prepare_copy(centers: Any, watch: kernels.Watch, n_threads: int) -> Prepared:
    """Prepare a copy of the centres, for the watch to keep while they stay as they are."""
    copy = np.array(centers, order="A")
    # The watch cannot compare a list or a strided view, but can its copy.
    prepared: Prepared | None = watch.made_from(copy)
    if prepared is None:
        prepared = Prepared(copy, n_threads)
        watch.keep(copy, prepared)
    return prepared
