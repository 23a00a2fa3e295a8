"""Which screen labels dense rows, and when to sort them and keep bounds.

Every choice here is about time and memory; none changes a result. Costs are in CPU cycles.
"""

import os
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Labels
from .checks import Floats

K_ = lambda name, default: float(os.environ.get(name, default))  # noqa

_LANES = kernels.PANEL_ROWS
_FLOAT32_COLUMNS = K_("F32", 6)
_INT8_COLUMNS = (K_("I8", 48), 16384)
_INT16_COLUMNS = 1 << 19
_UNSCREENED_ROWS = 6
_PROBE_ROWS = 192
_BOUNDED_WORK = K_("BW", 2e5)
_BOUNDED_PANEL = K_("BP", 60)
_BLOCK_WORK = K_("BLK", 1600)
_FIRST_SORT = K_("FS", 2)
_SORT_SPACING = K_("SS", 3)
_PATIENCE = K_("PAT", 3)
_FIRST_PATIENCE = K_("FP", .5)
_PRUNED_PANEL, _PRUNED_SHARE = 40, 0.25
_LONGEST_BLOCK = 1e8
_BAD8 = K_("BAD8", 1)
TRACE = K_("TRACE", 0)


class Screens:
    def __init__(self, data: "kernels.Data", values: NDArray[Any], scales: Floats | None) -> None:
        self._data, self._values, self._scales = data, values, scales
        self._n, self._d = values.shape
        self._unscreened = self._n < _UNSCREENED_ROWS or self._d > _INT16_COLUMNS
        self._packed: kernels.PackedRows | None = None
        self._labeller: Any = None
        self._n_clusters = 0
        self._schedule: _Schedule | None = None

    def seeder(self, n_trials: int, n_clusters: int) -> "kernels.Seeder":
        if self._unscreened or n_clusters == 1:
            return kernels.Seeder(self._data, n_trials)
        # int8 brackets the gains too loosely to pick a winner, so seeding uses the finer screen.
        encoding = self._fine_encoding()
        if self._packed is None or self._packed.is_sorted or self._packed.encoding != encoding:
            self._repack(encoding)
        assert self._packed is not None
        return kernels.DenseSeeder(self._packed, n_trials)

    def for_one_pass(self, centers: Floats) -> "kernels.Labeller":
        if self._unscreened or len(centers) == 1:
            return kernels.Labeller(self._data, len(centers))
        packed = self._packed or kernels.PackedRows(self._data, self._encoding(centers), False)
        return kernels.DenseLabeller(packed, len(centers))

    def label(self, centers: Floats, distances: Floats | None, descending: bool) -> Labels:
        k = len(centers)
        if self._labeller is None or self._n_clusters != k:
            if not descending:
                labeller = self.for_one_pass(centers)
                labeller.label(kernels.Centers(self._data, centers), distances)
                return labeller.labels
            self._begin(centers)
        elif self._schedule:
            if self._packed.encoding == kernels.INT8 and not self._int8_pays(self._labeller, k):
                self._repack(kernels.INT16)
                self._begin(centers, settled=True)
            elif descending:
                self._schedule.prepare(self._labeller)
        if TRACE:
            import time; t = time.perf_counter()
        self._labeller.label(kernels.Centers(self._data, centers), distances)
        if TRACE:
            L = self._labeller
            print(f"enc {self._packed.encoding} b {L.bounded} share {L.screened_share:.3f} dec {L.decided_per_row:.3f} {1e3*(time.perf_counter()-t):.3f} ms")
        return self._labeller.labels

    def _begin(self, centers: Floats, settled: bool = False) -> None:
        k = self._n_clusters = len(centers)
        self._labeller = self._schedule = None
        if self._unscreened or k == 1:
            self._labeller = kernels.Labeller(self._data, k)
            return
        if not settled and not (self._packed and self._packed.is_sorted):
            encoding = self._encoding(centers)
            if self._packed is None or self._packed.encoding != encoding:
                self._repack(encoding)
        assert self._packed is not None
        n_words = ceil(self._d / self._packed.encoding)
        panel_cost = 45 + k * (2.5 + 0.66 * n_words) + 3 * n_words
        block_panels = 0
        if panel_cost * self._n / _LANES > _BOUNDED_WORK and panel_cost > _BOUNDED_PANEL:
            # Bounds may take what the promise on memory leaves after the packed rows.
            spare = 0.6 * self._values.nbytes + self._n * (32 - 4 * n_words) + 512 * k
            needed = 4 * (k + _LANES) * self._n / _LANES
            block_panels = ceil(max(needed / max(spare, self._n), _BLOCK_WORK / panel_cost))
            sort_cost = _LANES * (85 + 0.3 * self._d * self._values.itemsize)
            self._schedule = _Schedule(panel_cost, panel_cost + 3 * k, sort_cost, self._packed.is_sorted)
        self._labeller = kernels.DenseLabeller(self._packed, k, block_panels)

    def _repack(self, encoding: int) -> None:
        self._packed = self._labeller = self._schedule = None  # free the old copy first
        self._packed = kernels.PackedRows(self._data, encoding, True)

    def _fine_encoding(self) -> int:
        return kernels.FLOAT32 if self._d <= _FLOAT32_COLUMNS else kernels.INT16

    def _encoding(self, centers: Floats) -> int:
        """int8 where a trial on a few rows leaves few reference distances."""
        wide = _INT8_COLUMNS[0] <= self._d <= _INT8_COLUMNS[1]
        if not (kernels.HAS_INT8 and wide and self._n >= 16 * _PROBE_ROWS):
            return self._fine_encoding()
        step = self._n // _PROBE_ROWS
        few = np.ascontiguousarray(self._values[::step])
        scales = None if self._scales is None else self._scales[::step].copy()
        data = kernels.Data(few, few.shape, self._data.n_threads, None, scales)
        trial = kernels.DenseLabeller(kernels.PackedRows(data, kernels.INT8, False), len(centers))
        trial.label(kernels.Centers(data, centers))
        return kernels.INT8 if self._int8_pays(trial, len(centers)) else kernels.INT16

    def _int8_pays(self, labeller: "kernels.DenseLabeller", k: int) -> bool:
        saved = self._d * (labeller.screened_share * k / 128 + 1 / 12)
        return labeller.decided_per_row * (30 + self._d * 0.4) < saved * _BAD8


class _Schedule:
    """Sorts the rows once the time that a sort would have saved outweighs its cost."""

    def __init__(self, plain_pass: float, bounded_pass: float, sort: float, is_sorted: bool):
        """The costs are per panel, with every centre screened."""
        self._plain_pass, self._bounded_pass, self._sort = plain_pass, bounded_pass, sort
        self._is_sorted = is_sorted
        self._passes = self._next_sort = 0
        self._missed = 0.0

    def prepare(self, labeller: "kernels.DenseLabeller") -> None:
        self._passes += 1
        if not self._is_sorted:
            pruned_pass = _PRUNED_PANEL + _PRUNED_SHARE * self._bounded_pass
            self._missed += self._plain_pass - pruned_pass
            due = _FIRST_PATIENCE * (self._sort + self._bounded_pass - self._plain_pass)
        else:
            self._missed += labeller.screened_share * self._bounded_pass
            due = _PATIENCE * (self._sort + self._bounded_pass)
        if self._passes >= max(self._next_sort, _FIRST_SORT) and self._missed > due:
            if TRACE: print("sort 0")
            labeller.sort_rows()
            self._is_sorted, self._missed = True, 0.0
            self._next_sort = _SORT_SPACING * self._passes
        labeller.bounded = self._is_sorted
