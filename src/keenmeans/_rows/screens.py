"""Which screen labels dense rows, and when to sort them and keep bounds.

Every choice here is about time and memory; none changes a result. Costs are in CPU cycles for a
panel of rows, fitted to per-pass timings on AVX2 with 2 to 784 columns.
"""

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Labels
from .checks import Floats

_LANES = kernels.PANEL_ROWS
_UNSCREENED_ROWS = 6  # fewer do not repay packing the centres
# Up to the first, int16 saves nothing. Past the second, float32's error bound does not hold.
_FLOAT32_COLUMNS = (4, 16)
# int8 saves little on fewer columns. Past either upper limit, a dot product could overflow 32 bits.
_INT8_COLUMNS = range(48, 16384)
_INT16_COLUMNS = 1 << 19
_PROBE_ROWS = 192
_BOUNDED_PASS = 2e5  # a cheaper pass, over all panels, is not worth the bounds' set-up
# A block of panels shares its bounds. It should cost enough to hide reading them, and not so much
# that Ctrl-C goes unheard.
_BLOCK_COST = (2400, 1e8)


class Screens:
    def __init__(self, data: kernels.Data, values: NDArray[Any], scales: Floats | None) -> None:
        self._data, self._values, self._scales = data, values, scales
        self._n, self._d = values.shape
        self._unscreened = self._n < _UNSCREENED_ROWS or self._d > _INT16_COLUMNS
        self._fine = kernels.FLOAT32 if self._d <= _FLOAT32_COLUMNS[0] else kernels.INT16
        # Bytes a row that the promise on memory leaves after labels, distances and headers.
        self._spare = 0.6 * self._d * values.itemsize + 32
        self._packed: kernels.PackedRows | None = None
        self._labeller: kernels.Labeller | None = None
        self._n_clusters = 0
        self._schedule: _Schedule | None = None

    def release(self) -> None:
        self._packed = self._labeller = self._schedule = None

    def seeder(self, n_trials: int, n_clusters: int) -> kernels.Seeder:
        if self._unscreened or n_clusters == 1:
            return kernels.Seeder(self._data, n_trials)
        if self._packed and self._packed.is_sorted:
            self.release()
        return kernels.DenseSeeder(self._for_many_passes(), n_trials)

    def for_one_pass(self, centers: Floats) -> kernels.Labeller:
        if self._unscreened or len(centers) == 1:
            return kernels.Labeller(self._data, len(centers))
        packed = self._packed or kernels.PackedRows(self._data, self._one_off(centers), False)
        return kernels.DenseLabeller(packed, len(centers))

    def label(self, centers: Floats, distances: Floats | None, descending: bool) -> Labels:
        labeller = self._labeller
        if labeller is None or self._n_clusters != len(centers):
            del labeller
            labeller = self._begin(centers) if descending else self.for_one_pass(centers)
        elif self._schedule and descending:
            self._schedule.prepare()
        labeller.label(kernels.Centers(self._data, centers), distances)
        return labeller.labels

    def _begin(self, centers: Floats) -> kernels.Labeller:
        k = self._n_clusters = len(centers)
        self._labeller = self._schedule = None  # free the old bounds first
        if self._unscreened or k == 1:
            self._labeller = self.for_one_pass(centers)
            return self._labeller
        packed, cost = self._for_many_passes(), self._screen_cost(self._fine, k)
        spare = self._spare - self._kept_bytes() + 512 * k / self._n
        block_panels = ceil(max(4 * (k + _LANES) / _LANES / spare, _BLOCK_COST[0] / cost))
        if cost * self._n / _LANES < _BOUNDED_PASS or cost * block_panels > _BLOCK_COST[1]:
            block_panels = 0
        self._labeller = labeller = kernels.DenseLabeller(packed, k, block_panels)
        if block_panels:
            sort = _LANES * (85 + 0.3 * self._d * self._values.itemsize)
            self._schedule = _Schedule(labeller, cost, cost + 3 * k, sort, packed.is_sorted)
        return labeller

    def _kept_bytes(self) -> int:
        """A packed row's size; zero if it would not fit, and rows are packed anew in each pass."""
        size = 4 * ceil(self._d / self._fine)
        return size if size < self._spare - 8 else 0

    def _for_many_passes(self) -> kernels.PackedRows:
        """Never int8: it brackets gains and gaps loosely, and rereads rows in every pass."""
        if self._packed is None:
            self._packed = kernels.PackedRows(self._data, self._fine, self._kept_bytes() > 0)
        return self._packed

    def _screen_cost(self, encoding: int, k: int) -> float:
        n_words = ceil(self._d / encoding)
        each = 1.7 + n_words if encoding == kernels.FLOAT32 else 2.5 + 0.66 * n_words
        return 45 + 3 * n_words + k * each

    def _one_off(self, centers: Floats) -> int:
        """The encoding for a single pass, which must repay its own rounding to integers."""
        k, d = centers.shape
        unrounded = self._screen_cost(kernels.FLOAT32, k) - self._screen_cost(self._fine, k)
        if d <= _FLOAT32_COLUMNS[1] and unrounded < 50 + d:
            return kernels.FLOAT32
        saved = d * (k / (8 * _LANES) - 0.15)  # by int8, for a row
        exact = 120 + 0.4 * d
        may_pay = d in _INT8_COLUMNS and self._n >= 16 * _PROBE_ROWS and saved > exact / 4
        if kernels.HAS_INT8 and may_pay and self._left_open_by_int8(centers) * exact < saved:
            return kernels.INT8
        return self._fine

    def _left_open_by_int8(self, centers: Floats) -> float:
        """Reference distances a row, in a trial on a few rows."""
        step = self._n // _PROBE_ROWS
        few = np.ascontiguousarray(self._values[::step])
        scales = None if self._scales is None else self._scales[::step].copy()
        data = kernels.Data(few, few.shape, self._data.n_threads, None, scales)
        trial = kernels.DenseLabeller(kernels.PackedRows(data, kernels.INT8, False), len(centers))
        trial.label(kernels.Centers(data, centers))
        return trial.decided_per_row


class _Schedule:
    """Sorts the rows once the time that a sort would have saved outweighs its cost."""

    # A pass over freshly sorted rows costs about this much, plus this share of a full one.
    _PRUNED_COST, _PRUNED_SHARE = 70, 0.25
    # Multiples of a sort's cost to wait for. The first sort gains most; later ones rarely pay.
    _FIRST_PATIENCE, _PATIENCE = 0.5, 3
    _HOPELESS_SHARE = 0.85  # bounds that prune no more than this gain nothing from a new sort
    _SPACING = 3  # times the passes made so far

    def __init__(
        self,
        labeller: kernels.DenseLabeller,
        plain_pass: float,
        bounded_pass: float,
        sort: float,
        is_sorted: bool,
    ) -> None:
        self._labeller = labeller
        self._plain_pass, self._bounded_pass, self._sort = plain_pass, bounded_pass, sort
        labeller.bounded = is_sorted
        self._passes = self._next_sort = 0
        self._missed = 0.0

    def prepare(self) -> None:
        labeller, full = self._labeller, self._bounded_pass
        self._passes += 1
        if labeller.bounded:
            if labeller.screened_share < self._HOPELESS_SHARE:
                self._missed += labeller.screened_share * full
            due = self._PATIENCE * (self._sort + full)
        else:
            self._missed += self._plain_pass - self._PRUNED_COST - self._PRUNED_SHARE * full
            due = self._FIRST_PATIENCE * (self._sort + full - self._plain_pass)
        if self._passes >= self._next_sort and self._missed > due:
            labeller.sort_rows()
            labeller.bounded = True
            self._missed, self._next_sort = 0.0, self._SPACING * self._passes
