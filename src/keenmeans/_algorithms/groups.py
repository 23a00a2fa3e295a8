"""The input of `k_means_batch`: groups of rows and their weights, stacked or in a sequence."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._rows.base import Indices
from .._rows.checks import (
    FLOAT32,
    FLOAT64,
    Floats,
    Matrix,
    as_matrix,
    as_weights,
    for_kernels,
    is_dask,
    is_sparse,
    result_dtype,
)
from .._rows.in_memory import rows_of
from .._rows.memory import MemoryRows
from .parameters import is_array_like

_FORMS = "an array of shape (groups, rows, columns) or a list of 2-D arrays"


@contextmanager
def naming(group: int) -> Iterator[None]:
    """Put the group's number in an error about its input."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"Group {group}: {error}") from error


def _unwrapped(values: Any) -> Any:
    """Another library's array as NumPy's; a sequence as it is."""
    is_foreign = hasattr(values, "__array__") and not isinstance(values, np.ndarray)
    return np.asarray(values) if is_foreign else values


def _is_plain(values: Any, ndim: int) -> bool:
    plain = type(values) in (np.ndarray, np.memmap)
    return plain and values.ndim == ndim and (values.dtype.kind in "fiub" or _is_bfloat(values))


def _is_bfloat(values: Any) -> bool:
    return bool(values.dtype.type.__name__ == "bfloat16")


class Groups:
    """Shapes are checked here, and values as each group is fitted. Arrays are not copied."""

    def __init__(self, X: Any, sample_weight: Any) -> None:
        if is_sparse(X) or is_dask(X) or isinstance(X, Mapping | Set) or not is_array_like(X):
            raise TypeError(f"X must be {_FORMS}, not a {type(X).__name__}.")
        X = _unwrapped(X)
        if isinstance(X, np.ndarray) and X.ndim != 3 and (X.dtype, X.ndim) != (object, 1):
            hint = " For one column a group, pass X[:, :, None]." if X.ndim == 2 else ""
            raise ValueError(f"X must be {_FORMS}, not of shape {X.shape}.{hint}")
        self.is_stacked = isinstance(X, np.ndarray) and X.ndim == 3
        if _is_plain(X, 3) and (X.size or not len(X)):
            self.values, self.n_columns, self.dtype = X, X.shape[2], result_dtype(X.dtype)
            self.sizes = np.full(len(X), X.shape[1])
        else:
            self._list_values(X)
        self.weights = self._checked_weights(sample_weight)

    def __len__(self) -> int:
        return len(self.sizes)

    def _list_values(self, X: Any) -> None:
        self.values, single = list(X), len(X) > 0
        for index, values in enumerate(self.values):
            if _is_plain(values, 2) and values.size:
                dtype = result_dtype(values.dtype)
            else:
                with naming(index):
                    if is_sparse(values):
                        raise TypeError("Sparse data was passed, but dense data is required.")
                    self.values[index], dtype = as_matrix(values)
            single = single and dtype == FLOAT32
            width, expected = self.values[index].shape[1], self.values[0].shape[1]
            if width != expected:
                raise ValueError(f"Group {index} has {width} columns, but group 0 has {expected}.")
        self.n_columns = self.values[0].shape[1] if self.values else 0
        self.dtype = FLOAT32 if single else FLOAT64
        self.sizes = np.array([len(values) for values in self.values], np.intp)

    def _checked_weights(self, given: Any) -> Any:
        if given is None:
            return None
        given = _unwrapped(given)
        if not isinstance(given, list | tuple | np.ndarray) or getattr(given, "ndim", 1) == 0:
            raise ValueError("sample_weight must be an array or list of weights for each group.")
        if len(given) != len(self):
            raise ValueError(f"sample_weight has {len(given)} groups, but X has {len(self)}.")
        if _is_plain(given, 2) and (self.sizes == np.shape(given)[1]).all():
            return given
        listed = list(given)
        for index, (weights, size) in enumerate(zip(listed, self.sizes.tolist(), strict=True)):
            if not (_is_plain(weights, 1) and len(weights) == size):
                with naming(index):
                    if weights is not None and not np.ndim(weights):
                        raise ValueError(f"Expected a weight for each row, not {weights}.")
                    checked = as_weights(weights, size)
                listed[index] = np.ones(size) if checked is None else checked
        return listed

    def joined(self, indices: Indices) -> tuple[Any, Floats | None]:
        """The rows of these groups, which ascend, one after another; and their weights."""
        values = as_matrix(_joined(self.values, indices)).values
        if self.weights is None:
            return values, None
        return values, for_kernels(_joined(self.weights, indices), FLOAT64)

    def rows(self, index: int, n_threads: int) -> MemoryRows:
        values = as_matrix(self.values[index]).values
        weights = None if self.weights is None else as_weights(self.weights[index], len(values))
        return rows_of(Matrix(values, self.dtype), weights, False, n_threads)


def _joined(parts: Any, indices: Indices) -> Any:
    if isinstance(parts, list):
        chosen = [parts[index] for index in indices.tolist()]
        is_mixed = len({part.dtype for part in chosen}) > 1
        return np.concatenate(chosen, dtype=FLOAT64 if is_mixed else None)
    # Stacked groups are of one size, so they come without gaps.
    return parts[indices[0] : indices[-1] + 1].reshape(-1, *parts.shape[2:])
