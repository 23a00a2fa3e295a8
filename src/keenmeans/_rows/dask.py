"""The rows of a Dask array. Each pass runs the in-memory rows on every chunk."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels import thread_count
from .base import Labelling, Labels, Outliers, Rows, Totals
from .checks import (
    FLOAT32,
    Floats,
    Matrix,
    as_matrix,
    check_heaviest,
    check_spread,
    is_dask,
    is_sparse,
)
from .dask_graphs import Chunks
from .dask_sampling import Survey, stack
from .dask_trimming import Cut, find_cut
from .memory import MemoryRows
from .opening import rows_of

# The sample that seeds are drawn from. It costs little beside a pass, so it is generous, and only
# wide rows shrink it: to 256 MB of float64, or to the fewest rows that give the seeding a choice.
_POOL_ROWS = 1 << 16
_POOL_ROWS_PER_CLUSTER = (8, 256)
_POOL_CELLS = 1 << 25


class _Assignment(NamedTuple):
    centers: Floats
    cut: Cut | None

    def apply(self, rows: MemoryRows, first_row: int) -> None:
        rows.label(self.centers, measured=True)
        rows.leave_out(self.cut.marks(rows, first_row) if self.cut else None)


class _Tally(NamedTuple):
    used: NDArray[np.bool_]  # whether any row has each label, trimmed or not
    inertia: float
    sums: Any = 0  # these two are left out of a pass that only labels
    weights: Any = 0


class DaskRows(Rows):
    def __init__(
        self, X: Any, sample_weight: Any, spherical: bool, n_threads: int | None = None
    ) -> None:
        self._chunks = Chunks(X, sample_weight, spherical, n_threads)
        self.source, self.dtype = self._chunks.array, self._chunks.dtype
        self.shape = self.source.shape
        self.spherical, self.n_threads = spherical, thread_count(n_threads)
        self._weighted = spherical or sample_weight is not None  # zero rows lose their weight
        self._asked: tuple[Floats | None, float] = (None, 0.0)
        if is_dask(sample_weight):  # other weights are checked already
            check_heaviest(self._heaviest(sample_weight))

    def _heaviest(self, sample_weight: Any) -> float:
        # Zero rows hide their weights from the survey, so ask the weights before refusing them.
        return self._survey.heaviest or float(sample_weight.max().compute())

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self._chunks)

    @cached_property
    def origin(self) -> Floats | None:  # type: ignore[override]
        if self.dtype == FLOAT32 or self.spherical:
            return None
        # Unless the survey is paid for already, one chunk usually shows that there is none.
        if self._weighted or "_survey" in vars(self) or self._chunks.first(_has_origin):
            return self._survey.origin()
        return None

    def restart(self) -> None:
        """Nothing to do: every pass sums afresh."""

    def assign(self, centers: Floats, trim: float = 0.0) -> Totals:
        self._run(partial(_tally, self.origin), centers, trim)
        return Totals(self._tally.sums, self._tally.weights)

    def _run(self, work: Callable[..., _Tally], centers: Floats, trim: float) -> None:
        allowance = trim and trim * self.total_weight() * (1 + 1e-12)
        cut = find_cut(self._chunks, centers, allowance) if allowance else None
        assignment = _Assignment(centers.copy(), cut)
        self._tally = self._chunks.reduce(partial(work, assignment), _add)
        self._assignment, self._asked = assignment, (centers, trim)

    def inertia(self) -> float:
        return self._tally.inertia

    def farthest(self, count: int) -> Outliers:
        work = partial(_farthest, self._assignment, count)
        return self._chunks.reduce(work, partial(_farthest_of, count))

    def labelling(self, centers: Floats, trim: float = 0.0) -> Labelling:
        if centers is not self._asked[0] or trim != self._asked[1]:
            self._run(_outcome, centers, trim)
        trimmed = None
        if self._assignment.cut:
            trimmed = self._chunks.map(partial(_trimmed, *self._assignment), bool)
        n_filled = int(np.count_nonzero(self._tally.used))
        return Labelling(self.predict(centers), self.inertia(), trimmed, n_filled)

    # These copy the centres, which the caller may change before computing the result.
    def predict(self, centers: Floats) -> Any:
        return self._chunks.map(partial(_predict, centers.copy()), np.int32)

    def transform(self, centers: Floats) -> Any:
        return self._chunks.map(partial(_transform, centers.copy()), self.dtype, len(centers))

    def total_weight(self) -> float:
        return self._survey.weight if self._weighted else float(self.shape[0])

    def variance(self) -> float:
        return self._survey.spread / self._survey.weight / self.shape[1]

    def check_spread(self) -> None:
        check_spread(self._chunks.reduce(_extremes, _extremes_of))

    def sample(self, size: int, random: np.random.RandomState) -> MemoryRows:
        values, weights = self._survey.draw(size, random)
        matrix = Matrix(as_matrix(values).values, self.dtype)
        whole = len(weights) == self.shape[0] and not self._weighted
        return rows_of(matrix, None if whole else weights, self.spherical, self.n_threads)

    def in_memory(self, n_clusters: int, random: np.random.RandomState) -> MemoryRows:
        fewest, wanted = (n_clusters * rows for rows in _POOL_ROWS_PER_CLUSTER)
        size = min(max(_POOL_ROWS, wanted), _POOL_CELLS // self.shape[1])
        return self.sample(max(size, fewest), random)


def _has_origin(rows: MemoryRows, first_row: int) -> bool:
    return rows.origin is not None


def _tally(
    origin: Floats | None, assignment: _Assignment, rows: MemoryRows, first_row: int
) -> _Tally:
    rows.origin = origin
    if rows.weights is not None or assignment.cut:
        used, inertia, *_ = _outcome(assignment, rows, first_row)
        return _Tally(used, inertia, *rows.totals())
    assignment.apply(rows, first_row)
    totals = rows.totals()  # every row counts, so the weights show the labels in use
    return _Tally(totals.weights > 0, rows.inertia(), *totals)


def _outcome(assignment: _Assignment, rows: MemoryRows, first_row: int) -> _Tally:
    labels, inertia, *_ = rows.labelling(assignment.centers)
    if assignment.cut:
        assignment.apply(rows, first_row)
        inertia = rows.inertia()
    return _Tally(np.bincount(labels, minlength=len(assignment.centers)) > 0, inertia)


def _add(parts: Sequence[_Tally]) -> _Tally:
    # Not `sum`, whose rounding of floats depends on the version of Python.
    return _Tally._make(reduce(lambda a, b: a + b, field) for field in zip(*parts, strict=True))


def _farthest(assignment: _Assignment, count: int, rows: MemoryRows, first_row: int) -> Outliers:
    assignment.apply(rows, first_row)
    return rows.farthest(count)


def _farthest_of(count: int, parts: Sequence[Outliers]) -> Outliers:
    joined = stack(parts)
    kept = np.argsort(-joined.distances, kind="stable")[:count]
    return Outliers._make(field[kept] for field in joined)


def _trimmed(centers: Floats, cut: Any, rows: MemoryRows, first_row: int) -> NDArray[np.bool_]:
    rows.label(centers, measured=True)
    return cut.marks(rows, first_row)


def _predict(centers: Floats, rows: MemoryRows, first_row: int) -> Labels:
    return rows.predict(centers)


def _transform(centers: Floats, rows: MemoryRows, first_row: int) -> NDArray[Any]:
    return rows.transform(centers)


def _extremes(rows: MemoryRows, first_row: int) -> NDArray[Any]:
    return _extremes_of([rows.source])


def _extremes_of(parts: Sequence[Any]) -> NDArray[Any]:
    """Each column's least and greatest value, as two rows."""
    ends = [end for part in parts for end in (part.min(axis=0), part.max(axis=0))]
    joined = np.vstack([end.toarray() if is_sparse(end) else end for end in ends])
    return np.array([joined.min(axis=0), joined.max(axis=0)])
