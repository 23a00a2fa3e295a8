"""Where trimming stops, found from histograms so that no distances leave their chunks.

Rows are ranked farthest first, then by row number. Each pass counts the weight in the buckets of
a range of that ranking, and the next looks only at the bucket where the allowance ran out.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..assignment import assigned
from ..checks import Floats
from ..memory import MemoryRows
from .graphs import Chunks

type Keys = NDArray[np.int64]

_FIRST_SHIFT = 45  # leaves a float64's exponent and 7 more bits: 128 buckets for each doubling
_BUCKET_BITS = 16  # later passes: at most 2 MB a histogram, and two settle a million rows


class Cut(NamedTuple):
    """The first row of the ranking that is kept."""

    key: int
    row: int

    def marks(self, distances: Floats, first_row: int) -> NDArray[np.bool_]:
        """The trimmed rows of a chunk."""
        keys = _distance_keys(distances)
        trimmed = keys < self.key
        before = slice(max(self.row - first_row, 0))
        trimmed[before] |= keys[before] == self.key
        return trimmed


class _Range(NamedTuple):
    """Of distance keys, or of the numbers of the rows whose key is `tied`."""

    low: int
    high: int
    shift: int
    tied: int | None = None


class _Histogram(NamedTuple):
    """The buckets that hold weight, in order, each with its extreme keys."""

    lows: Keys
    highs: Keys
    counts: Keys
    weights: Floats


def find_cut(chunks: Chunks, centers: Floats, allowance: float) -> Cut:
    """Trim as many of the farthest rows as weigh at most `allowance`, which some row exceeds."""
    span = _Range(-(2**63) + 1, 0, _FIRST_SHIFT)
    while True:
        found = chunks.reduce(partial(_histogram, centers, span), partial(_add, span))
        carried = np.cumsum(found.weights)
        at = min(int(np.searchsorted(carried, allowance, "right")), len(carried) - 1)
        allowance -= carried[at - 1] if at else 0
        low, high, tied = int(found.lows[at]), int(found.highs[at]), span.tied
        if found.counts[at] == 1:
            return Cut(low, 0) if tied is None else Cut(tied, low)
        if low == high:
            low, high, tied = 0, chunks.array.shape[0], low
        span = _Range(low, high, max((high - low).bit_length() - _BUCKET_BITS, 0), tied)


def _distance_keys(distances: Floats) -> Keys:
    """Integers that rise as distances fall: the bits of non-negative floats sort as they do."""
    return -np.abs(distances).view(np.int64)


def _histogram(centers: Floats, span: _Range, rows: MemoryRows, first_row: int) -> _Histogram:
    keys = _distance_keys(assigned(rows, centers).ranked_distances())
    weights = np.ones(len(keys)) if rows.given_weights is None else rows.given_weights
    inside = weights > 0
    if span.tied is not None:
        inside &= keys == span.tied
        keys = np.arange(first_row, first_row + len(keys), dtype=np.int64)
    inside &= (span.low <= keys) & (keys <= span.high)
    keys = keys[inside]
    return _add(span, [_Histogram(keys, keys, np.ones_like(keys), weights[inside])])


def _add(span: _Range, parts: Sequence[_Histogram]) -> _Histogram:
    lows, highs, counts, weights = map(np.concatenate, zip(*parts, strict=True))
    buckets = (lows - span.low) >> span.shift
    totals: Any = np.bincount(buckets, weights)
    filled = np.flatnonzero(totals)

    def gather(ufunc: Any, start: int, values: Keys) -> Keys:
        found = np.full(len(totals), start, np.int64)
        ufunc.at(found, buckets, values)
        return found[filled]

    return _Histogram(
        gather(np.minimum, span.high, lows),
        gather(np.maximum, span.low, highs),
        gather(np.add, 0, counts),
        totals[filled],
    )
