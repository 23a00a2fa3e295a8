"""The rows of a Dask array."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kernels import thread_count
from ..base import Labels, Rows
from ..checks import (
    FLOAT32,
    Floats,
    check_heaviest,
    check_spread,
    is_dask,
    is_sparse,
)
from ..memory import MemoryRows
from ..prepared import Prepared
from .graphs import Chunks
from .moments import Moments


class DaskRows(Rows):
    def __init__(
        self, X: Any, sample_weight: Any, spherical: bool, n_threads: int | None = None
    ) -> None:
        self.chunks = Chunks(X, sample_weight, spherical, n_threads)
        self.source, self.dtype = self.chunks.array, self.chunks.dtype
        self.shape = self.source.shape
        self.spherical, self.n_threads = spherical, thread_count(n_threads)
        self.weighted = spherical or sample_weight is not None  # zero rows lose their weight
        if is_dask(sample_weight):  # other weights are checked already
            check_heaviest(self._heaviest(sample_weight))

    def _heaviest(self, sample_weight: Any) -> float:
        # Zero rows hide their weights from the moments, so ask the weights before refusing them.
        return self.moments.heaviest or float(sample_weight.max().compute())

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.chunks)

    @cached_property
    def origin(self) -> Floats | None:  # type: ignore[override]
        if self.dtype == FLOAT32 or self.spherical:
            return None
        # Unless the moments are paid for already, one chunk usually shows that there is none.
        if self.weighted or "moments" in vars(self) or self.chunks.first(_has_origin):
            return self.moments.origin()
        return None

    # These copy the centres, which the caller may change before computing the result.
    def predict(self, centers: Floats) -> Any:
        return self.chunks.map(partial(_predict, centers.copy()), np.int32)

    def transform(self, centers: Floats) -> Any:
        return self.chunks.map(partial(_transform, centers.copy()), self.dtype, len(centers))

    def nearest(self, prepared: Prepared, count: int) -> tuple[Any, Any]:
        both = self.chunks.map(partial(_nearest, prepared.centers, count), np.float64, 2 * count)
        return both[:, :count].astype(np.int32), both[:, count:].astype(self.dtype)

    def total_weight(self) -> float:
        return self.moments.weight if self.weighted else float(self.shape[0])

    def variance(self) -> float:
        return self.moments.spread / self.moments.weight / self.shape[1]

    def check_spread(self) -> None:
        check_spread(self.chunks.reduce(_extremes, _extremes_of))

    def n_present(self) -> int:
        return self.moments.n_present if self.weighted else self.shape[0]


def _has_origin(rows: MemoryRows, first_row: int) -> bool:
    return rows.origin is not None


def _predict(centers: Floats, rows: MemoryRows, first_row: int) -> Labels:
    return rows.predict(centers)


def _transform(centers: Floats, rows: MemoryRows, first_row: int) -> NDArray[Any]:
    return rows.transform(centers)


def _nearest(centers: Floats, count: int, rows: MemoryRows, first_row: int) -> Floats:
    """Indices and distances side by side, so that one task gives both."""
    return np.hstack(rows.nearest(Prepared(centers, rows.n_threads), count), dtype=np.float64)


def _extremes(rows: MemoryRows, first_row: int) -> NDArray[Any]:
    return _extremes_of([rows.source])


def _extremes_of(parts: Sequence[Any]) -> NDArray[Any]:
    """Each column's least and greatest value, as two rows."""
    ends = [end for part in parts for end in (part.min(axis=0), part.max(axis=0))]
    joined = np.vstack([end.toarray() if is_sparse(end) else end for end in ends])
    return np.array([joined.min(axis=0), joined.max(axis=0)])
