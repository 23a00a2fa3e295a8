"""The silhouette (Rousseeuw 1987), exact and in memory linear in the rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array
lazy from sklearn.metrics import pairwise_distances

from .._algorithms.parameters import check_parameters
from .._kernels import kernels, thread_count
from .._rows.base import Indices
from .._rows.checks import (
    SMALLEST,
    Floats,
    Matrix,
    as_matrix,
    as_weights,
    check_spread,
    check_values,
    is_sparse,
    lent_random_state,
)
from .._rows.dense import DenseRows
from .._rows.in_memory import rows_of
from .labels import Partition, as_partition

_EUCLIDEAN = ("euclidean", "l2")
_PAIRS_AT_ONCE = 1 << 21  # for metrics without a kernel: 16 MB of distances
_FEWEST_AT_ONCE = 8  # rows in a block, so that very long rows of distances share a call's overhead
# A product through the column index costs about this many with dense rows: an estimate.
_INDEXED_COST = 2
_DIAGONAL_UNITS = 100  # of rounding allowed on a precomputed diagonal, as in scikit-learn

# Per target: its distances summed over its own cluster, and its least mean distance to another.
type Sums = tuple[Floats, Floats]


def silhouette_samples(
    X: Any, labels: Any, *, metric: Any = "euclidean", sample_weight: Any = None, **kwds: Any
) -> Floats:
    """Each row's silhouette, from -1 (nearer another cluster) to 1; 0 if alone in its own.

    `labels` gives the cluster of each row of X. A `sample_weight` counts as repeats of its row.
    `metric` is anything that scikit-learn's `pairwise_distances` takes, with `kwds`.
    """
    return _silhouettes(X, labels, metric, sample_weight, None, None, kwds)[0]


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    **kwds: Any,
) -> float:
    """The weighted mean silhouette.

    X, `labels`, `metric`, `sample_weight` and `kwds` are as for `silhouette_samples`. With
    `sample_size`, only that many rows, drawn by `random_state`, are scored, each against all rows.
    """
    check_parameters("silhouette_score", {"sample_size": sample_size, "random_state": random_state})
    values, weights = _silhouettes(
        X, labels, metric, sample_weight, sample_size, random_state, kwds
    )
    return float(np.average(values, weights=weights))


def _silhouettes(
    X: Any,
    labels: Any,
    metric: Any,
    sample_weight: Any,
    sample_size: int | None,
    random_state: Any,
    kwds: dict[str, Any],
) -> tuple[Floats, Floats | None]:
    """The silhouettes of all rows or a sample, and the weights that average them."""
    native = not kwds and isinstance(metric, str) and metric in (*_EUCLIDEAN, "cosine")
    matrix = as_matrix(X)
    values = matrix.values
    n_rows = values.shape[0]
    weights = as_weights(sample_weight, n_rows)
    partition = as_partition(labels, n_rows, weights)
    targets = np.arange(n_rows)
    if sample_size is not None and sample_size < n_rows:
        present = targets if weights is None else np.flatnonzero(weights)
        with lent_random_state(random_state) as random:
            targets = np.sort(random.permutation(present)[:sample_size])
    if native:
        own, other = _kernel_sums(matrix, metric == "cosine", weights, partition, targets)
    else:
        distances = _scikit_learn_distances(X, values, metric, kwds)
        own, other = _blockwise_sums(distances, weights, partition, targets)
    # A row is not compared with itself: one repeat of it, or all of it if it weighs less.
    itself = 1.0 if weights is None else np.minimum(weights[targets], 1)
    company = partition.weights[partition.labels[targets]] - itself
    own = own / np.where(company > 0, company, 1)
    larger = np.maximum(own, other)
    found = np.where(company > 0, other - own, 0) / np.where(larger > 0, larger, 1)
    return found, None if weights is None else weights[targets]


def _kernel_sums(
    matrix: Matrix, cosine: bool, weights: Floats | None, parts: Partition, targets: Indices
) -> Sums:
    values = matrix.values
    check_values(values)
    rows = rows_of(matrix, weights, cosine, thread_count(None))
    if not cosine and max(float(values.max()), -float(values.min())) < SMALLEST:
        check_spread(values)
    if is_sparse(values) and (narrow := _for_column_index(matrix, cosine)) is not None:
        return _indexed_sums(narrow, cosine, weights, parts, targets)
    if not isinstance(rows, DenseRows) or rows.blank is not None:

        def distances(block: Indices) -> NDArray[Any]:
            found = rows.transform(rows.take(block)).T
            if rows.blank is not None:
                found[np.isin(block, rows.blank)] = 1
            return found

        return _blockwise_sums(distances, weights, parts, targets, rows.shape[1])
    order = _by_label(parts)[0]
    wide = not rows.suits_float32(values)
    # For cosine this sums 2 (1 - cos); the silhouette is a ratio, so the 2 cancels.
    sums = partial(kernels.cluster_distances, rows.data, parts.labels, order, parts.weights)
    if len(targets) < len(order):
        return sums(targets, wide, cosine)
    own, other = sums(order, wide, cosine)
    own[order], other[order] = own.copy(), other.copy()
    return own, other


def _for_column_index(matrix: Matrix, cosine: bool) -> Any:
    """The used columns of sparse rows, scaled for the metric; None if too many rows share them."""
    X = matrix.values
    _, columns, counts = np.unique(X.indices, return_inverse=True, return_counts=True)
    products = np.square(counts, dtype=np.float64).sum()
    if not X.nnz or _INDEXED_COST * products > X.shape[0] * (X.nnz + X.shape[1]):
        return None
    data = X.data.astype(np.float64)
    if cosine:
        scales = kernels.inverse_lengths(rows_of(matrix, None, False, thread_count(None)).data)
        data *= scales.repeat(np.diff(X.indptr))
    return csr_array((data, columns, X.indptr), shape=(X.shape[0], len(counts)))


def _indexed_sums(
    X: Any, cosine: bool, weights: Floats | None, parts: Partition, targets: Indices
) -> Sums:
    order, edges = _by_label(parts)
    X, ones = X[order], np.ones(len(order))
    # As of length 1, a zero row is at the cosine distance of 1 from every other.
    squares = ones if cosine else X.power(2).sum(axis=1)
    weights, places = ones if weights is None else weights[order], np.argsort(order)[targets]
    return kernels.sparse_cluster_distances(
        X, squares, weights, edges, parts.weights, places, cosine, thread_count(None)
    )


def _by_label(parts: Partition) -> tuple[Indices, Indices]:
    """The rows in order of label, and where in that order each cluster starts and the last ends."""
    order = np.argsort(parts.labels.astype(np.min_scalar_type(len(parts.weights))), kind="stable")
    return order, np.append(0, np.bincount(parts.labels).cumsum())


def _scikit_learn_distances(
    X: Any, values: Any, metric: Any, kwds: dict[str, Any]
) -> Callable[[Indices], NDArray[Any]]:
    check_values(values)
    if values.dtype.itemsize < 4:
        values = values.astype(np.float64)
    if metric == "precomputed":
        _check_precomputed(values)
        if is_sparse(values):
            return partial(_stored_distances, values)
        return lambda block: values[block]
    # SciPy would otherwise estimate these anew from each block.
    if metric == "seuclidean" and "V" not in kwds:
        kwds = {**kwds, "V": values.var(axis=0, ddof=1, dtype=np.float64)}
    if metric == "mahalanobis" and "VI" not in kwds:
        kwds = {**kwds, "VI": np.linalg.inv(np.atleast_2d(np.cov(values.T))).T}
    if getattr(X, "dtype", None) == np.dtype(bool):
        values = X
    return lambda block: pairwise_distances(values[block], values, metric=metric, **kwds)


def _check_precomputed(values: Any) -> None:
    if values.shape[0] != values.shape[1]:
        raise ValueError(f"A precomputed distance matrix must be square, not {values.shape}.")
    if np.abs(values.diagonal()).max() > np.finfo(values.dtype).eps * _DIAGONAL_UNITS:
        raise ValueError(
            "The precomputed distance matrix contains non-zero elements on the diagonal. "
            "Use np.fill_diagonal(X, 0)."
        )
    if values.min() < 0:
        raise ValueError("Negative values in the precomputed distance matrix.")


def _stored_distances(values: Any, block: Indices) -> NDArray[Any]:
    """Rows of a sparse distance matrix. It may leave out only zeros: those between equal rows."""
    stored = values[block]
    found = stored.toarray()
    missing = np.ones(found.shape, bool)
    missing[stored.tocoo().coords] = missing[np.arange(len(block)), block] = False
    lines = np.flatnonzero(missing.any(axis=1))
    twins = missing[lines].argmax(axis=1)
    tolerance = np.sqrt(np.finfo(found.dtype).eps) * found.max()  # of a distance from dot products
    differ = (np.abs(values[twins].toarray() - found[lines]) > tolerance).any(axis=1)
    if differ.any():
        raise ValueError(
            f"The sparse precomputed matrix is missing the distance from row "
            f"{block[lines[differ][0]]} to row {twins[differ][0]}. The silhouette needs every "
            "pair, so pass the rows themselves, not a neighbour graph."
        )
    return found


def _blockwise_sums(
    distances: Callable[[Indices], NDArray[Any]],
    weights: Floats | None,
    parts: Partition,
    targets: Indices,
    n_columns: int = 1,
) -> Sums:
    """The sums from a function that gives the distances from a block of rows to all."""
    order, edges = _by_label(parts)
    step = max(_FEWEST_AT_ONCE, _PAIRS_AT_ONCE // max(len(order), n_columns))
    own, other = np.empty(len(targets)), np.empty(len(targets))
    for start in range(0, len(targets), step):
        block = targets[start : start + step]
        lines = np.arange(len(block))
        found = distances(block)
        found[lines, block] = 0
        if weights is not None:
            found = found * weights
        sums = np.add.reduceat(found[:, order], edges[:-1], axis=1, dtype=np.float64)
        own[start : start + step] = sums[lines, parts.labels[block]]
        sums[lines, parts.labels[block]] = np.inf
        filled = parts.weights > 0
        other[start : start + step] = (sums[:, filled] / parts.weights[filled]).min(axis=1)
    return own, other
