"""The canonical numbering of clusters."""

from functools import cmp_to_key
from itertools import pairwise
from typing import Any

import numpy as np

from .._rows.checks import Floats

_GRID = 2.0**-20  # of the widest range: closer coordinates count as equal, as rounding may differ
_FIRST_COLUMNS = 4  # these alone settle the order of most dense centres


def in_canonical_order(centers: Floats) -> Floats:
    """Centres ascending by their first column, then the next; exact repeats last.

    Returns the same object if they are in order already.
    """
    lowest = centers.min(axis=0)
    step = (centers.max(axis=0) - lowest).max() * _GRID
    if not step:
        return centers
    keys = np.rint((centers[:, :_FIRST_COLUMNS] - lowest[:_FIRST_COLUMNS]) / step)
    order = np.lexsort(keys.T[::-1])
    if (keys[order[1:]] == keys[order[:-1]]).all(axis=1).any():
        order = np.array(_by_all_columns(centers, lowest, step))
    return centers if (order[1:] > order[:-1]).all() else centers[order]


def _by_all_columns(centers: Floats, lowest: Floats, step: float) -> list[int]:
    """A centre at a time, since NumPy's lexsort takes kilobytes for each column."""

    def compare(first: Any, second: Any) -> int:
        at = (centers[first] != centers[second]).argmax()
        return int(np.sign(centers[first, at] - centers[second, at]))

    exactly = cmp_to_key(compare)
    # Big-endian bytes sort as their numbers do.
    keys = [
        (np.rint((center - lowest) / step).astype(">u4").tobytes(), exactly(index))
        for index, center in enumerate(centers)
    ]
    order = sorted(range(len(centers)), key=keys.__getitem__)
    repeats = {later for earlier, later in pairwise(order) if keys[earlier] == keys[later]}
    return sorted(order, key=repeats.__contains__)
