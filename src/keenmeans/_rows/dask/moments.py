"""The moments of a Dask array."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from ..checks import Floats, is_sparse
from ..memory import MemoryRows
from .graphs import Chunks


class _Moments(NamedTuple):
    """One entry for each chunk."""

    counts: NDArray[np.int64]  # rows with weight
    heaviest: Floats
    weights: Floats
    means: Floats
    spreads: Floats  # weighted squared distance from the chunk's own mean
    origins: Floats  # zero where the chunk needs none


def stack(parts: Sequence[Any]) -> Any:
    """Join named tuples of arrays, field by field."""
    return type(parts[0])(*map(_stack_rows, zip(*parts, strict=True)))


def _stack_rows(blocks: Sequence[Any]) -> Any:
    if not any(map(is_sparse, blocks)):
        return np.concatenate(blocks)
    return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")


class Moments:
    """What one pass tells of the whole. It also meets every bad value."""

    def __init__(self, chunks: Chunks) -> None:
        self._moments = moments = chunks.reduce(_moments, stack)
        self.heaviest = float(moments.heaviest.max())
        self.n_present, self.chunk_weights = int(moments.counts.sum()), moments.weights
        self.weight = float(moments.weights.sum())
        shares = moments.weights[:, None] / (self.weight or 1)
        # Taken from one chunk's mean, so that a huge offset does not round the others away.
        first = moments.means[np.argmax(moments.weights > 0)]
        mean = first + (shares * (moments.means - first)).sum(axis=0, keepdims=True)
        offsets = ((moments.means - mean) ** 2).sum(axis=1)
        self.spread = float((moments.spreads + moments.weights * offsets).sum())

    def origin(self) -> Floats | None:
        """That of the first chunk with weight, in the columns where the others lie near it too."""
        origins = self._moments.origins[self._moments.weights > 0]
        shared = (abs(origins - origins[0]) < abs(origins)).all(axis=0)
        return np.where(shared, origins[0], 0.0) if shared.any() else None


def _moments(rows: MemoryRows, first_row: int) -> _Moments:
    mean, weights = rows.mean(), rows.all_weights()
    spread = rows.total(rows.distances_to(mean))
    counts, heaviest, weight, spreads = (
        np.array([value])
        for value in (np.count_nonzero(weights), weights.max(), rows.total_weight(), spread)
    )
    origin = np.zeros(mean.shape) if rows.origin is None else rows.origin[None]
    return _Moments(counts, heaviest, weight, mean, spreads, origin)
