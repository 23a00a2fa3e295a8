"""Which screen labels dense rows, and when to sort them and keep bounds.

Every choice here is about time and memory; none changes a result. Costs are in CPU cycles for a
panel of rows, fitted to per-pass timings on AVX2 with 2 to 784 columns.
"""

from collections.abc import Callable
from math import ceil, inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .checks import Floats

type Labels = NDArray[np.int32]

_LANES = kernels.PANEL_ROWS
_UNSCREENED_ROWS = 6  # fewer do not repay packing the centres
# Up to the first, int16 saves nothing. Past the second, float32's error bound does not hold.
_FLOAT32_COLUMNS = (4, 16)
# int8 saves little on fewer columns. Past either upper limit, a dot product could overflow 32 bits.
INT8_COLUMNS = range(48, 16384)
INT16_COLUMNS = 1 << 19
_PROBE_ROWS = 192  # in the trial of int8: whole panels, and a sixteenth of the rows at most
# Pivots are tried from this many centres, and this many rows times the root of their number.
_PIVOTED_CENTERS, _PIVOTED_ROWS = 768, 600
_PIVOTS = 5  # times K, squared pivots: in three columns a shortlist holds five pivots' centres
# Beside so many centres, packing rows anew in each pass costs little and leaves them the room.
_REPACKED_CENTERS = 2048
_LISTED_ROWS = 32  # that share a shortlist
_NEIGHBOURLY_ROWS = 16  # that pool their neighbours; the widest panel, as it decides results
_PASS_SHARE, _DESCENT_SHARE = 0.6, 0.2  # a descent's bounds prune too
_BOUNDED_PASS = 2e5  # a cheaper pass, over all panels, is not worth the bounds' set-up
# A block of panels shares its bounds. It should cost enough to hide reading them, and not so much
# that Ctrl-C goes unheard.
_BLOCK_COST = (2400, 1e8)


class Cost(NamedTuple):
    fixed: float
    each: float

    def of(self, count: float) -> float:
        return self.fixed + self.each * count


_PANEL = Cost(45, 3)  # by words
_FLOAT32_SCORE, _INTEGER_SCORE = Cost(1.7, 1), Cost(2.5, 0.66)  # for one centre, by words
_BOUNDS = Cost(0, 3)  # by centres
_ROUNDING = Cost(50, 1)  # to integers, by columns
_ROW_SORT = Cost(85, 0.3)  # by a row's bytes
_ROW_REFERENCE = Cost(120, 0.4)  # for a row that int8 left open, by columns
_INT8_SAVING = Cost(-0.15, 1 / (8 * _LANES))  # for a row and a column, by centres
_SPARE_BYTES = Cost(32, 0.6)  # that the promise on memory leaves a row, by its own bytes
_SPARE_PER_CLUSTER = 512  # bytes, of the promise's O(K d)


class Tracker:
    """Gives an assignment its labellers, keeping one for as long as it serves."""

    def __init__(self, make: Callable[[Floats], kernels.Labeller]) -> None:
        self._make = make
        self._kept: kernels.Labeller | None = None
        self._n_clusters = 0

    def labeller(self, centers: Floats, descending: bool) -> kernels.Labeller:
        if self._kept is None or self._n_clusters != len(centers):
            self._kept = None  # free the old one first
            self._kept, self._n_clusters = self._make(centers), len(centers)
        return self._kept


class Screens:
    """The packed copy of some rows, which their seeders and labellers share."""

    def __init__(self, data: kernels.Data, values: NDArray[Any], scales: Floats | None) -> None:
        self._data, self._values, self._scales = data, values, scales
        self._n, self._d = values.shape
        self._unscreened = self._n < _UNSCREENED_ROWS or self._d > INT16_COLUMNS
        self._fine = kernels.FLOAT32 if self._d <= _FLOAT32_COLUMNS[0] else kernels.INT16
        self._spare = _SPARE_BYTES.of(self._d * values.itemsize)
        self._lent = 0.0  # more spare bytes for a row
        self._packed: kernels.PackedRows | None = None

    def lend_room(self, sample: Screens) -> None:
        """Let a small copy of some rows stay packed, in the memory that the whole leaves spare."""
        left = self._spare * self._n / sample._n - self._d * self._values.itemsize - sample._spare
        if not sample._kept_bytes() and left >= sample._packed_bytes():
            sample._lent = sample._packed_bytes()

    def release(self) -> None:
        self._packed = None

    def seeder(self, n_trials: int, n_clusters: int) -> kernels.Seeder:
        if self._unscreened or n_clusters == 1:
            return kernels.Seeder(self._data, n_trials)
        if self._packed and self._packed.n_sorts:
            self.release()
        return kernels.DenseSeeder(self._for_many_passes(), n_trials)

    def for_one_pass(self, centers: Floats) -> kernels.Labeller:
        if self._unscreened or len(centers) == 1:
            return kernels.Labeller(self._data, len(centers))
        if (pivots := self._pivots(centers)) is not None:
            return self._shortlisting(centers, pivots)
        packed = self._packed or _pack(self._data, self._one_off(centers), False)
        return kernels.DenseLabeller(packed, len(centers))

    def for_descent(self, centers: Floats, brief: bool) -> _Schedule | None:
        k = len(centers)
        if self._unscreened or k == 1 or self._pivots(centers, _DESCENT_SHARE) is not None:
            return None
        repacks = k >= _REPACKED_CENTERS and self._packed is None
        packed = _pack(self._data, self._fine, False) if repacks else self._for_many_passes()
        cost = self._screen_cost(self._fine, k)
        spare = self._spare + self._lent - self._kept_bytes() + _SPARE_PER_CLUSTER * k / self._n
        block_panels = ceil(max(4 * (k + _LANES) / _LANES / spare, _BLOCK_COST[0] / cost))
        if brief or cost * self._n / _LANES < _BOUNDED_PASS or cost * block_panels > _BLOCK_COST[1]:
            block_panels = 0
        sort = _LANES * _ROW_SORT.of(self._d * self._values.itemsize)
        return _Schedule(packed, k, block_panels, cost, sort)

    def _packed_bytes(self) -> int:
        return 4 * ceil(self._d / self._fine)

    def goes_by_pivots(self, centers: Floats) -> bool:
        """Whether a single pass would screen only a few of the centres for each row."""
        return self._pivots(centers) is not None

    def _pivots(self, centers: Floats, most_share: float = _PASS_SHARE) -> Floats | None:
        """Some of the centres, if going by them costs at most this share of a whole screen."""
        k = len(centers)
        if k < _PIVOTED_CENTERS or self._n < _PIVOTED_ROWS * sqrt(k):
            return None
        pivots = centers[:: ceil(sqrt(k / _PIVOTS))].copy()
        few, others = self._few_rows(), centers[1 :: k // _PROBE_ROWS].copy()
        to_pivots = kernels.dense_distances(few, pivots, True)
        apart = kernels.dense_distances(kernels.Data(pivots, pivots.shape, 1), others, True)
        listed = np.mean(apart[to_pivots.argmin(axis=1)] <= 2 * to_pivots.min(axis=1)[:, None])
        cost = self._screen_cost(self._fine, len(pivots) + listed * k) + _LANES * _BOUNDS.of(k) / 64
        cost += 2 * _LANES * _ROW_SORT.of(self._d * self._values.itemsize)
        return pivots if cost < most_share * self._screen_cost(self._fine, k) else None

    def _shortlisting(self, centers: Floats, pivots: Floats) -> kernels.Labeller:
        data, distances = self._data, np.empty(self._n)
        packed, ready = _pack(data, self._fine, False), kernels.Centers(data, pivots)
        first = kernels.DenseLabeller(packed, len(pivots))
        first.label(ready, distances)
        lists = kernels.Pivots(
            packed, kernels.Centers(data, centers), ready, first.labels, distances
        )
        return kernels.DenseLabeller(packed, len(centers), _LISTED_ROWS // _LANES, lists)

    def among_neighbours(self, labels: Labels, neighbours: Labels) -> kernels.Labeller:
        """An inexact labeller: rows choose near their last `labels`."""
        packed = _pack(self._data, self._fine, False)
        lists = kernels.Neighbourhoods(packed, labels, neighbours)
        return kernels.DenseLabeller(packed, len(neighbours), _NEIGHBOURLY_ROWS // _LANES, lists)

    def _few_rows(self) -> kernels.Data:
        step = self._n // _PROBE_ROWS
        few = self._values[::step]
        scales = None if self._scales is None else self._scales[::step].copy()
        return kernels.Data(few, few.shape, self._data.n_threads, None, scales)

    def _kept_bytes(self) -> int:
        """A packed row's size; zero if it would not fit, and rows are packed anew in each pass."""
        size = self._packed_bytes()
        return size if size < self._spare + self._lent - 8 else 0

    def _for_many_passes(self) -> kernels.PackedRows:
        """Never int8: it brackets gains and gaps loosely, and rereads rows in every pass."""
        if self._packed is None:
            self._packed = _pack(self._data, self._fine, self._kept_bytes() > 0)
        return self._packed

    def _screen_cost(self, encoding: int, k: float) -> float:
        n_words = ceil(self._d / encoding)
        score = _FLOAT32_SCORE if encoding == kernels.FLOAT32 else _INTEGER_SCORE
        return _PANEL.of(n_words) + k * score.of(n_words)

    def _one_off(self, centers: Floats) -> int:
        """The encoding for a single pass, which must repay its own rounding to integers."""
        k, d = centers.shape
        unrounded = self._screen_cost(kernels.FLOAT32, k) - self._screen_cost(self._fine, k)
        if d <= _FLOAT32_COLUMNS[1] and unrounded < _ROUNDING.of(d):
            return kernels.FLOAT32
        saved, exact = d * _INT8_SAVING.of(k), _ROW_REFERENCE.of(d)
        may_pay = d in INT8_COLUMNS and self._n >= 16 * _PROBE_ROWS and saved > exact / 4
        if kernels.HAS_INT8 and may_pay and self._left_open_by_int8(centers) * exact < saved:
            return kernels.INT8
        return self._fine

    def _left_open_by_int8(self, centers: Floats) -> float:
        """Reference distances a row, in a trial on a few rows."""
        data = self._few_rows()
        trial = kernels.DenseLabeller(_pack(data, kernels.INT8, False), len(centers))
        trial.label(kernels.Centers(data, centers))
        return trial.decided_per_row


def _pack(data: kernels.Data, encoding: int, keep: bool) -> kernels.PackedRows:
    return kernels.PackedRows(data, kernels.Framing(data, encoding), keep)


class DenseTracker(Tracker):
    def __init__(self, screens: Screens, brief: bool) -> None:
        self._screens, self._brief = screens, brief
        self._schedule: _Schedule | None = None

    def labeller(self, centers: Floats, descending: bool) -> kernels.Labeller:
        if self._schedule and self._schedule.serves(len(centers)):
            if descending:
                self._schedule.prepare()
            return self._schedule.labeller
        if descending:
            self._schedule = None  # free the old bounds first
            self._schedule = self._screens.for_descent(centers, self._brief)
            if self._schedule:
                return self._schedule.labeller
        return self._screens.for_one_pass(centers)


class _Schedule:
    """Sorts the rows once the time that a sort would have saved outweighs its cost."""

    # A pass over freshly sorted rows costs about this much, plus this share of a full one.
    _PRUNED_COST, _PRUNED_SHARE = 70, 0.25
    # Multiples of a sort's cost to wait for. The first sort gains most; later ones rarely pay.
    _FIRST_PATIENCE, _PATIENCE = 0.5, 3
    _HOPELESS_SHARE = 0.85  # bounds that prune no more than this gain nothing from a new sort
    _SPACING = 3  # times the passes made so far

    def __init__(
        self, packed: kernels.PackedRows, k: int, block_panels: int, plain_pass: float, sort: float
    ) -> None:
        self.labeller = kernels.DenseLabeller(packed, k, block_panels)
        self.labeller.bounded = bool(block_panels and packed.n_sorts)
        self._packed, self._k, self._n_sorts = packed, k, packed.n_sorts
        self._plain_pass, self._sort = plain_pass, sort
        self._passes, self._missed = 0, 0.0
        self._next_sort = 0 if block_panels else inf

    def serves(self, k: int) -> bool:
        """Not once another assignment has sorted the shared rows."""
        return k == self._k and self._n_sorts == self._packed.n_sorts

    def prepare(self) -> None:
        labeller, full = self.labeller, self._plain_pass + _BOUNDS.of(self._k)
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
            labeller.bounded, self._n_sorts = True, self._packed.n_sorts
            self._missed, self._next_sort = 0.0, self._SPACING * self._passes
