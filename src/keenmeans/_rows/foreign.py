"""Tensors and columns of vectors from other libraries, as NumPy views of their memory."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np


def as_numpy(X: Any) -> Any:
    """A 2-D tensor, or an Arrow or Polars column of vectors, as a matrix; anything else as it is.

    A null becomes NaN. That, or a column in several chunks, takes a copy.
    """
    if isinstance(X, np.ndarray):
        return X
    column = vector_column(X)
    if column is not None:
        return column.to_numpy() if _is_polars(column) else _from_arrow(column)
    if hasattr(X, "__dlpack__") and getattr(X, "ndim", None) == 2:
        return _from_tensor(X)
    return X


def vector_column(X: Any) -> Any:
    """The column of fixed-size vectors that X is, or that is all it holds; else None."""
    polars, arrow = sys.modules.get("polars"), sys.modules.get("pyarrow")
    if polars and isinstance(X, polars.DataFrame | polars.Series):
        if isinstance(X, polars.DataFrame):
            X = X.to_series() if X.width == 1 else None
        return X if X is not None and isinstance(X.dtype, polars.Array) else None
    if arrow is None:
        return None
    if hasattr(X, "iloc"):  # pandas
        if X.ndim == 2 and X.shape[1] == 1:
            X = X.iloc[:, 0]
        X = arrow.array(X) if X.ndim == 1 and hasattr(X.dtype, "pyarrow_dtype") else None
    elif isinstance(X, arrow.Table | arrow.RecordBatch):
        X = X.column(0) if X.num_columns == 1 else None
    if not isinstance(X, arrow.Array | arrow.ChunkedArray):
        return None
    return X if arrow.types.is_fixed_size_list(getattr(X.type, "storage_type", X.type)) else None


def _is_polars(column: Any) -> bool:
    return hasattr(column, "dtype")


def _from_arrow(column: Any) -> Any:
    if hasattr(column, "chunks"):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    lists = getattr(column, "storage", column)
    n, d = len(lists), lists.type.list_size
    values = lists.values.slice(lists.offset * d, n * d).to_numpy(zero_copy_only=False)
    if lists.null_count:
        missing = lists.is_null().to_numpy(zero_copy_only=False)
        return np.where(missing[:, None], np.nan, values.reshape(n, d))
    return values.reshape(n, d)


def _from_tensor(tensor: Any) -> Any:
    if getattr(tensor, "requires_grad", False):  # PyTorch exports no tensor that tracks gradients
        tensor = tensor.detach()
    if "bfloat16" in str(getattr(tensor, "dtype", "")):
        if find_spec("ml_dtypes"):
            import_module("ml_dtypes")  # which teaches NumPy the type
        elif hasattr(tensor, "float"):
            tensor = tensor.float()
    return np.from_dlpack(tensor)
