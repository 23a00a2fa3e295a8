"""Input checks. Plain arrays take a quick path that does not import scikit-learn."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.utils import check_array

from .._kernels import kernels
from .foreign import as_numpy
from .meaning import check_meaning

# Squares and weighted sums of such values stay far from float64's overflow and underflow.
LARGEST = 1e100
SMALLEST = 1e-100

FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
_CELLS_PER_SCAN = 1 << 16  # temporaries of this size stay in the cache

type Floats = NDArray[np.float64]


class Matrix(NamedTuple):
    """Values that the kernels can read, not yet checked for NaN, and the dtype of results."""

    values: Any  # canonical CSR of float32 or float64, or what `kernels.is_readable` accepts
    dtype: np.dtype[Any]


def is_sparse(X: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(X)


def is_dask(X: object) -> bool:
    """Whether X is a Dask array, data frame or series."""
    array, frame = sys.modules.get("dask.array"), sys.modules.get("dask.dataframe")
    return (array is not None and isinstance(X, array.Array)) or (
        frame is not None and isinstance(X, frame.DataFrame | frame.Series)
    )


def result_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """As in scikit-learn, only float32 input gives float32 results."""
    return FLOAT32 if dtype.kind == "f" and dtype.itemsize == 4 else FLOAT64


def as_matrix(X: Any, name: str = "X", n_threads: int = 1) -> Matrix:
    """No copy is made of floats, bfloat16 or bytes whose rows each lie in one piece."""
    if type(X) is list and (listed := kernels.from_lists(X)) is not None:
        return Matrix(listed, FLOAT64)
    if not kernels.is_readable(X):
        X = as_numpy(X)
    if _is_numpy_frame(X):
        X = X.to_numpy()
    if kernels.is_readable(X):
        return Matrix(np.asarray(X), result_dtype(X.dtype))
    plain = type(X) in (np.ndarray, np.memmap) and X.ndim == 2 and X.size
    if not (plain and (X.dtype.kind in "fiub" or _is_small(X.dtype))):
        X = _convert(X, name)
        if is_sparse(X):
            return Matrix(_canonical(X), X.dtype)
    dtype = result_dtype(X.dtype)
    storage = FLOAT32 if X.dtype.itemsize <= 2 else dtype  # float32 holds these exactly
    if X.dtype == np.bool_:
        storage = np.dtype(np.uint8)
    elif _is_small(X.dtype):
        storage = X.dtype
    if X.dtype == storage and not X.flags.c_contiguous:
        X = kernels.copy_matrix(X, None, np.empty(X.shape, storage), n_threads)
    return Matrix(for_kernels(X, storage), dtype)


def _is_numpy_frame(X: Any) -> bool:
    """Whether it is a pandas frame of plain numbers, which `check_array` is slow to let through."""
    pandas = sys.modules.get("pandas")
    return (
        pandas is not None
        and type(X) is pandas.DataFrame
        and all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in X.dtypes)
    )


def _is_small(dtype: np.dtype[Any]) -> bool:
    """Whether the kernels read it, and it is narrower than float32."""
    return dtype.itemsize < 4 and kernels.is_readable(np.empty((1, 1), dtype))


def for_kernels(values: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A C-ordered, aligned ndarray; no copy if it is one already."""
    array = np.asarray(values, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def _convert(X: Any, name: str) -> Any:
    if not is_sparse(X):
        check_meaning(X, name)
    return check_array(
        X,
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
        input_name=name,
    )


def _canonical(X: Any) -> Any:
    if X.shape[1] >= 2**31:
        raise ValueError(f"Sparse input may have fewer than 2**31 columns, not {X.shape[1]}.")
    if X.indices.size and not 0 <= X.indices.min() <= X.indices.max() < X.shape[1]:
        raise ValueError("The sparse matrix has a column index outside its shape.")
    # A view, so that the flags SciPy caches are fresh and are not set on the caller's object.
    X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def check_values(values: Any, name: str = "X", first_row: int = 0) -> None:
    """Raise for the first value that is NaN, infinite or too large to square."""
    if values.dtype.kind in "iu":
        return
    sparse = is_sparse(values)
    cells = values.data[:, None] if sparse else values
    wide = FLOAT64 if values.dtype.itemsize > 4 else FLOAT32
    limit, step = min(LARGEST, float(np.finfo(wide).max)), 1 + _CELLS_PER_SCAN // cells.shape[1]
    for start in range(0, len(cells), step):
        fine = np.abs(cells[start : start + step].astype(wide, copy=False)) <= limit
        if not fine.all():
            row, column = divmod(start * cells.shape[1] + int(fine.argmin()), cells.shape[1])
            value = float(cells[row, column])
            if sparse:
                column = values.indices[row]
                row = int(np.searchsorted(values.indptr, row, side="right")) - 1
            _refuse(value, f"Input {name}", f"row {first_row + row}, column {column}")


def _refuse(value: float, name: str, place: str) -> NoReturn:
    if np.isnan(value):
        raise ValueError(f"{name} contains NaN, first at {place}. Fill or drop missing values.")
    if np.isinf(value):
        raise ValueError(f"{name} contains infinity, first at {place}.")
    raise ValueError(
        f"{name} contains a value too large ({value:g}, first at {place}): squares could "
        f"overflow beyond {LARGEST:g}. Rescale it."
    )


def check_spread(values: Any, name: str = "X") -> None:
    """Raise if the rows differ, but by so little that squared distances underflow."""
    if values.dtype.itemsize <= 4:  # these have no such small differences
        return
    spread = float((values.max(axis=0) - values.min(axis=0)).max())
    if 0 < spread < SMALLEST:
        raise ValueError(
            f"Input {name} varies by only {spread:g}: squared distances could underflow below "
            f"{SMALLEST:g}. Rescale it."
        )


def as_dense(X: Any, name: str = "X") -> NDArray[np.floating[Any]]:
    """A finite, C-ordered float32 or float64 matrix."""
    if is_sparse(X):
        raise TypeError(f"Sparse data was passed for {name}, but dense data is required.")
    values: NDArray[np.floating[Any]] = as_matrix(X, name).values
    check_values(values, name)
    return for_kernels(values, FLOAT32 if values.dtype.itemsize < 4 else values.dtype)


def as_weights(
    sample_weight: Any, n_rows: int, *, may_be_zero: bool = False, first_row: int = 0
) -> Floats | None:
    """One finite, non-negative float64 weight per row, or None for ones."""
    if sample_weight is None:
        return None
    check_meaning(sample_weight, "sample_weight")
    given = np.asarray(sample_weight)
    if given.dtype.kind == "c":
        raise ValueError("Complex data not supported in sample_weight.")
    if given.ndim > 1:
        raise ValueError(f"Sample weights must be 1D array or scalar, got shape {given.shape}.")
    if given.ndim and len(given) != n_rows:
        raise ValueError(f"sample_weight.shape == {given.shape}, expected {(n_rows,)}!")
    weights = for_kernels(given if given.ndim else np.full(n_rows, given), FLOAT64)
    heaviest = weights.max()
    if not (weights.min() >= 0 and heaviest <= LARGEST):
        row = int(((weights >= 0) & (weights <= LARGEST)).argmin())
        if -np.inf < weights[row] < 0:
            raise ValueError(
                f"Negative values in sample_weight: {weights[row]:g} at row {first_row + row}."
            )
        _refuse(weights[row], "Input sample_weight", f"row {first_row + row}")
    if not may_be_zero:
        check_heaviest(heaviest)
    return weights


def check_heaviest(weight: float) -> None:
    if weight == 0:
        raise ValueError("Sample weights must contain at least one non-zero number.")
    if weight < SMALLEST:
        raise ValueError(f"All sample weights are below {SMALLEST:g}; rescale them.")


def as_random_state(seed: Any) -> np.random.RandomState:
    """scikit-learn's `check_random_state`."""
    if seed is None or seed is np.random:
        return np.random.mtrand._rand
    if isinstance(seed, Integral):
        return np.random.RandomState(int(seed))
    if isinstance(seed, np.random.RandomState):
        return seed
    raise ValueError(f"{seed!r} cannot be used to seed a numpy.random.RandomState instance")


_spare_states: list[np.random.RandomState] = []


@contextmanager
def lent_random_state(seed: Any) -> Iterator[np.random.RandomState]:
    """`as_random_state` for one block. Making a RandomState outlasts a small fit; reseeding not."""
    if not isinstance(seed, Integral):
        yield as_random_state(seed)
        return
    try:
        state = _spare_states.pop()
    except IndexError:
        state = np.random.RandomState()
    state.seed(int(seed))
    yield state
    _spare_states.append(state)
