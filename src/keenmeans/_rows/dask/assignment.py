"""Totals and inertia of a Dask array. The labels are not kept: each pass finds them again."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from math import fsum, inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._kernels import kernels
from ..assignment import Marks, MemoryAssignment, assigned
from ..base import Assignment, Labelling, Outliers, Totals
from ..checks import Floats
from ..memory import MemoryRows
from ..mending import mend
from .moments import stack
from .rows import DaskRows
from .trimming import Cut, find_cut


class _Recipe(NamedTuple):
    """All that a task needs to repeat the assignment of its chunk."""

    centers: Floats
    cut: Cut | None

    def apply(self, rows: MemoryRows, first_row: int) -> MemoryAssignment:
        part = assigned(rows, self.centers)
        if self.cut:
            part.trimmed = self.cut.marks(part.ranked_distances(), first_row)
        return part


class _Tally(NamedTuple):
    used: NDArray[np.bool_]  # whether any row has each label, trimmed or not
    inertia: float
    sums: Any = 0  # these are left out of a pass that only labels
    weights: Any = 0
    spreads: tuple[float, ...] = ()  # within the clusters of each chunk


class DaskAssignment(Assignment):
    rows: DaskRows

    def __init__(self, rows: DaskRows, trim: float = 0.0) -> None:
        self.rows, self.trim, self._chunks = rows, trim, rows.chunks
        self._centers: Floats | None = None

    def restart(self) -> None:
        """Nothing to do: every pass sums afresh."""

    def update(self, centers: Floats) -> Totals:
        self._run(partial(_tally, self.rows.origin), centers)
        return Totals(self._tally.sums, self._tally.weights)

    def mended(self, means: Floats, weights: Floats) -> Floats:
        def residuals(*request: Any) -> Floats:
            work = partial(_residuals, self._recipe, request)
            return self._chunks.reduce(work, partial(reduce, np.add))

        spreads = self._tally.spreads
        spread = min((each for each in spreads if 0 < each < inf), default=min(spreads))
        return mend(means, weights, self.rows.origin, spread, residuals)

    def trimmable_weight(self) -> float:
        return self._given_weight if self.rows.spherical else self.rows.total_weight()

    @cached_property
    def _given_weight(self) -> float:
        return self._chunks.reduce(_given_weight, fsum)

    def _run(self, work: Callable[..., _Tally], centers: Floats) -> None:
        allowance = self.allowance()
        cut = find_cut(self._chunks, centers, allowance) if allowance else None
        recipe = _Recipe(centers.copy(), cut)
        self._tally = self._chunks.reduce(partial(work, recipe), _add)
        self._recipe, self._centers = recipe, centers

    def inertia(self) -> float:
        return self._tally.inertia

    def farthest(self, count: int) -> Outliers:
        work = partial(_farthest, self._recipe, count)
        return self._chunks.reduce(work, partial(_farthest_of, count))

    def labelling(self, centers: Floats) -> Labelling:
        if centers is not self._centers:
            self._run(_outcome, centers)
        trimmed = None
        if self._recipe.cut:
            trimmed = self._chunks.map(partial(_trimmed, self._recipe), bool)
        n_filled = int(np.count_nonzero(self._tally.used))
        return Labelling(self.rows.predict(centers), self.inertia(), trimmed, n_filled)


def _tally(origin: Floats | None, recipe: _Recipe, rows: MemoryRows, first_row: int) -> _Tally:
    rows.origin = origin
    part = recipe.apply(rows, first_row)
    totals = part.totals()
    all_count = rows.weights is None and not recipe.cut  # so the weights show the labels in use
    used = totals.weights > 0 if all_count else _used(part, len(recipe.centers))
    spread = kernels.typical_spread(rows.data, part.counted_labels(), len(recipe.centers))
    return _Tally(used, part.inertia(), *totals, (spread,))


def _residuals(recipe: _Recipe, request: Any, rows: MemoryRows, first_row: int) -> Floats:
    return kernels.residuals(rows.data, recipe.apply(rows, first_row).counted_labels(), *request)


def _given_weight(rows: MemoryRows, first_row: int) -> float:
    return MemoryAssignment(rows).trimmable_weight()


def _outcome(recipe: _Recipe, rows: MemoryRows, first_row: int) -> _Tally:
    part = recipe.apply(rows, first_row)
    return _Tally(_used(part, len(recipe.centers)), part.inertia())


def _used(part: MemoryAssignment, n_clusters: int) -> NDArray[np.bool_]:
    return np.bincount(part.rows.settle_blanks(part.labels.copy()), minlength=n_clusters) > 0


def _add(parts: Sequence[_Tally]) -> _Tally:
    # Not `sum`, whose rounding of floats depends on the version of Python.
    return _Tally._make(reduce(lambda a, b: a + b, field) for field in zip(*parts, strict=True))


def _farthest(recipe: _Recipe, count: int, rows: MemoryRows, first_row: int) -> Outliers:
    return recipe.apply(rows, first_row).farthest(count)


def _farthest_of(count: int, parts: Sequence[Outliers]) -> Outliers:
    joined = stack(parts)
    kept = np.argsort(-joined.distances, kind="stable")[:count]
    return Outliers._make(field[kept] for field in joined)


def _trimmed(recipe: _Recipe, rows: MemoryRows, first_row: int) -> Marks | None:
    return recipe.apply(rows, first_row).trimmed
