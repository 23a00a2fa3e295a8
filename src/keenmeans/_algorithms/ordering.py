"""The canonical numbering of clusters."""

import numpy as np

from .._rows.checks import Floats

_GRID = 2.0**-20  # of the widest range: closer coordinates count as equal, as rounding may differ
_FIRST_COLUMNS = 4


def in_canonical_order(centers: Floats) -> Floats:
    """Centres ascending by their first column, then the next; exact repeats last.

    Returns the same object if they are in order already.
    """
    width = _FIRST_COLUMNS
    lowest = centers.min(axis=0)
    step = (centers.max(axis=0) - lowest).max() * _GRID
    if not step:
        return centers
    while True:
        keys = np.rint((centers[:, :width] - lowest[:width]) / step)
        order = np.lexsort(keys.T[::-1])
        tied = (keys[order[1:]] == keys[order[:-1]]).all(axis=1)
        if not tied.any():
            break
        if width >= centers.shape[1]:
            order = np.lexsort((*centers.T[::-1], *keys.T[::-1]))
            repeats = (centers[order[1:]] == centers[order[:-1]]).all(axis=1)
            order = order[np.argsort(np.append(False, repeats), kind="stable")]
            break
        width *= 4
    return centers if (order[1:] > order[:-1]).all() else centers[order]
