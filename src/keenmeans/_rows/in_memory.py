"""From an array or a sparse matrix to rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels import thread_count
from .checks import Floats, Matrix, as_matrix, as_weights
from .dense import DenseRows
from .memory import MemoryRows
from .sparse import SparseRows


def open_in_memory(
    X: Any, sample_weight: Any = None, spherical: bool = False, n_threads: int | None = None
) -> MemoryRows:
    n_threads = thread_count(n_threads)
    matrix = as_matrix(X, "X", n_threads)
    weights = as_weights(sample_weight, matrix.values.shape[0])
    return rows_of(matrix, weights, spherical, n_threads)


def rows_of(
    matrix: Matrix,
    weights: Floats | None,
    spherical: bool,
    n_threads: int,
    explain: Callable[[], None] | None = None,
) -> MemoryRows:
    kind = DenseRows if isinstance(matrix.values, np.ndarray) else SparseRows
    return kind(matrix, weights, spherical, n_threads, explain)
