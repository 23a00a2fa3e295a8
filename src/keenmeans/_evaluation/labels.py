"""The input that all scores share: rows, and labels of any kind."""

from typing import Any, NamedTuple

import numpy as np

from .._rows.base import Labels
from .._rows.checks import Floats

_TABLE_SIZE = 1 << 16  # integer labels within this range are numbered by table, not by sorting


class Partition(NamedTuple):
    labels: Labels  # numbered from 0, in sorted order
    weights: Floats  # of each cluster


def as_labels(labels: Any, n_rows: int) -> np.ndarray:
    """A label for each row, with none missing. Labels only name groups, so dates may be labels."""
    given = np.asarray(labels)
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    if given.ndim != 1:
        raise ValueError(f"labels should be a 1d array, got an array of shape {given.shape}.")
    if len(given) != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: {[n_rows, len(given)]}. "
            "Give one label for each row."
        )
    if isinstance(labels, np.ma.MaskedArray) and np.ma.is_masked(labels):
        raise ValueError("Input labels has masked values; fill or drop them first.")
    # NumPy turns a NaN in a list of strings into the word.
    is_text = given.dtype.kind in "US" and not isinstance(labels, np.ndarray)
    if (missing := _missing(np.array(labels, object).ravel() if is_text else given)).any():
        row = missing.argmax()
        what = "NaN" if given.dtype.kind in "fcUS" else f"a missing value ({given[row]})"
        raise ValueError(f"Input labels contains {what}, first at row {row}.")
    return given


def _missing(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind in "OT":
        return np.fromiter(map(_is_missing, labels.tolist()), bool, len(labels))
    return labels != labels if labels.dtype.kind in "fcmM" else np.zeros(0, bool)


def _is_missing(label: Any) -> bool:
    same = label == label  # pandas' NA and NumPy's `masked` answer with themselves
    return label is None or not (same is True or same is np.True_)


def as_partition(labels: Any, n_rows: int, weights: Floats | None) -> Partition:
    given = as_labels(labels, n_rows)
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
