"""The input that all scores share: rows, and labels of any kind."""

from typing import Any, NamedTuple

import numpy as np

from .._rows.base import Labels
from .._rows.checks import Floats

_TABLE_SIZE = 1 << 16  # integer labels within this range are numbered by table, not by sorting


class Partition(NamedTuple):
    labels: Labels  # numbered from 0, in sorted order
    weights: Floats  # of each cluster


def as_partition(labels: Any, n_rows: int, weights: Floats | None) -> Partition:
    given = np.asarray(labels)
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    if given.ndim != 1:
        raise ValueError(f"labels should be a 1d array, got an array of shape {given.shape}.")
    if len(given) != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: {[n_rows, len(given)]}"
        )
    if given.dtype.kind in "fO" and (missing := given != given).any():
        raise ValueError(f"Input labels contains NaN, first at row {missing.argmax()}.")
    if given.dtype.kind == "i" and given.min() >= 0 and given.max() < _TABLE_SIZE:
        sizes = np.bincount(given)
        codes = given if sizes.all() else (np.cumsum(sizes > 0) - 1)[given]
        sizes = sizes[sizes > 0]
    else:
        _, codes, sizes = np.unique(given, return_inverse=True, return_counts=True)
    totals = np.asarray(sizes if weights is None else np.bincount(codes, weights), np.float64)
    n_labels = np.count_nonzero(totals)
    if not 1 < n_labels < (n_rows if weights is None else max(n_rows, totals.sum())):
        raise ValueError(
            f"Number of labels is {n_labels}. Valid values are 2 to n_samples - 1 (inclusive)"
        )
    return Partition(np.ascontiguousarray(codes, np.int32), totals)
