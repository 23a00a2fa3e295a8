"""The moments of a Dask array, and a weighted sample that is drawn with them."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from ..._kernels import kernels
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


class Drawn(NamedTuple):
    values: Any
    weights: Floats


def stack(parts: Sequence[Any]) -> Any:
    """Join named tuples of arrays, field by field."""
    return type(parts[0])(*map(_stack_rows, zip(*parts, strict=True)))


def _stack_rows(blocks: Sequence[Any]) -> Any:
    if not any(map(is_sparse, blocks)):
        return np.concatenate(blocks)
    return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")


class Survey:
    """What one pass tells of the whole. It also meets every bad value."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._moments = moments = chunks.reduce(_moments, stack)
        self.heaviest = float(moments.heaviest.max())
        self.weight = float(moments.weights.sum())
        shares = moments.weights[:, None] / (self.weight or 1)
        # Taken from one chunk's mean, so that a huge offset does not round the others away.
        first = moments.means[np.argmax(moments.weights > 0)]
        self._mean = first + (shares * (moments.means - first)).sum(axis=0, keepdims=True)
        offsets = ((moments.means - self._mean) ** 2).sum(axis=1)
        self._spreads = moments.spreads + moments.weights * offsets  # about the mean of all
        self.spread = float(self._spreads.sum())

    def origin(self) -> Floats | None:
        """That of the first chunk with weight, in the columns where the others lie near it too."""
        origins = self._moments.origins[self._moments.weights > 0]
        shared = (abs(origins - origins[0]) < abs(origins)).all(axis=0)
        return np.where(shared, origins[0], 0.0) if shared.any() else None

    def draw(self, size: int, random: np.random.RandomState) -> Drawn:
        """The lightweight coreset of `MemoryRows.sample`, in one pass.

        Each chunk's share of the draws is known from the moments, so it draws on its own.
        """
        if self._moments.counts.sum() <= size:
            return self._chunks.reduce(_present_rows, stack)
        per_distance = 1 / self.spread if self.spread > 1e-290 else 0.0
        masses = self._spreads * per_distance + self._moments.weights / self.weight
        shares = masses / masses.sum()
        # Systematic rounding: each count is its share of `size` on average, however small.
        ends = np.minimum(np.floor(np.cumsum(shares) * size + random.random_sample()), size)
        counts = np.diff(ends, prepend=0).astype(int)
        works = [
            partial(
                _draw,
                self._mean,
                per_distance / share,
                1 / self.weight / share,
                random.random_sample(count),
                count / (share * size),
            )
            if count
            else None
            for share, count in zip(shares, counts, strict=True)
        ]
        return self._chunks.reduce_each(works, stack)


def _moments(rows: MemoryRows, first_row: int) -> _Moments:
    mean, weights = rows.mean(), rows.all_weights()
    spread = rows.total(rows.distances_to(mean))
    counts, heaviest, weight, spreads = (
        np.array([value])
        for value in (np.count_nonzero(weights), weights.max(), rows.total_weight(), spread)
    )
    origin = np.zeros(mean.shape) if rows.origin is None else rows.origin[None]
    return _Moments(counts, heaviest, weight, mean, spreads, origin)


def _present_rows(rows: MemoryRows, first_row: int) -> Drawn:
    present = np.flatnonzero(rows.all_weights())
    return Drawn(rows.source[present], rows.all_weights()[present])


def _draw(
    mean: Floats,
    per_distance: float,
    per_weight: float,
    uniforms: Floats,
    excess: float,
    rows: MemoryRows,
    first_row: int,
) -> Drawn:
    """`excess` is the number of draws over its expectation."""
    distances = rows.distances_to(mean)
    chosen, weights = kernels.draw_rows(rows.data, distances, per_distance, per_weight, uniforms)
    return Drawn(rows.source[chosen], weights * excess)
