"""Product quantisation (Jégou, Douze and Schmid 2011)."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import AutoRequestMixin
from sklearn.utils.validation import check_array, check_is_fitted

from .._algorithms.parameters import RULES, check_parameters, whole
from .._algorithms.seeding import check_enough_rows
from .._algorithms.side_by_side import draw_seeds, fit_alone, share_threads, warn_of_shortfalls
from .._kernels import thread_count
from .._rows.checks import (
    FLOAT64,
    Floats,
    Matrix,
    as_matrix,
    as_weights,
    check_values,
    for_kernels,
    is_dask,
    is_sparse,
)
from .._rows.in_memory import rows_of
from .._rows.memory import MemoryRows
from .base import CenterModel
from .storage import StoredEstimator

_RULES = RULES | {"n_subspaces": whole(1)}
# With few rows a centre, a quick fit's sample is too thin for a codebook, so iterations on all rows
# follow until they, and its own, have visited this many. On SIFT descriptors and token embeddings
# at K = 256, that brought the SSE from up to 2% above faiss's to level with it.
_POLISHED_ROWS, _MOST_POLISH = 700, 6
_MOST_COPIED = 1 / 8
_FEWEST_SHARED_TERMS = 1e7  # encoding less, by estimate, is quicker than starting threads


class ProductQuantizer(
    AutoRequestMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, StoredEstimator
):
    """Compress each row to one code for each of several equal runs of its columns.

    Parameters
    ----------
    n_subspaces : int
        The codes to a row. It must divide the number of columns.
    n_clusters : int, default=256
        Centres in each sub-space. Codes have the smallest unsigned type that holds them.
    effort, random_state, n_threads
        As for `KMeans`. Threads run across sub-spaces, and change no result.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_subspaces, n_clusters, n_features / n_subspaces)
    inertia_ : float
        Weighted sum of squared distances from the training rows to their decoded codes.
    n_features_in_, feature_names_in_
    """

    cluster_centers_: NDArray[Any]
    _match_names: Any = CenterModel._match_names

    def __init__(
        self,
        n_subspaces: int,
        n_clusters: int = 256,
        *,
        effort: str = "auto",
        random_state: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_subspaces = n_subspaces
        self.n_clusters = n_clusters
        self.effort = effort
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster each sub-space of a dense X.

        `sample_weight` gives each row a weight of zero or more. `y` is ignored.
        """
        self._fit(X, sample_weight, encode=False)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and return the codes of X. `y` and `sample_weight` are as for `fit`."""
        return self._fit(X, sample_weight, encode=True)

    def _fit(self, X: Any, sample_weight: Any, encode: bool) -> NDArray[Any]:
        names = ("n_subspaces", "n_clusters", "effort", "random_state", "n_threads")
        check_parameters(type(self).__name__, {name: getattr(self, name) for name in names}, _RULES)
        matrix, count, k = _as_dense_matrix(X), int(self.n_subspaces), int(self.n_clusters)
        n, d = matrix.values.shape
        if d % count:
            raise ValueError(
                f"X has {d} feature(s), which n_subspaces={count} does not divide. Choose a "
                f"divisor of {d}, or pad X with zeros to {d + -d % count} columns."
            )
        subspace = partial(_subspace, matrix, as_weights(sample_weight, n), d // count)
        check_enough_rows(subspace(0, 1), k)
        seeds, codes = draw_seeds(self.random_state, count), _room_for_codes(n * encode, count, k)
        polish = min(max(_POLISHED_ROWS * k // n - 1, 0), _MOST_POLISH) * (self.effort == "quick")

        team = thread_count(self.n_threads)

        def train(index: int, n_threads: int) -> tuple[NDArray[Any], float, int]:
            rows = subspace(index, n_threads)
            # A narrow slice costs a cache line a row in each pass, so those in use are copied if
            # they are a small part of X.
            if team / n_threads <= _MOST_COPIED * count:
                rows = rows.subset(np.arange(n), rows.weights)
            found = fit_alone(rows, k, self.effort, int(seeds[index]), polish)
            if encode:
                codes[:, index] = found.labelling.labels
            return found.centers, found.labelling.inertia, found.labelling.n_filled

        fits = share_threads(train, range(count), team)
        centers, inertias, n_filled = zip(*fits, strict=True)
        warn_of_shortfalls(dict(enumerate(n_filled)), k, "sub-space")
        self._match_names(X, reset=True)
        self.cluster_centers_, self.inertia_ = np.stack(centers), sum(inertias)
        self._n_features_out, self.n_features_in_ = count, d
        return codes

    def transform(self, X: Any) -> Any:
        """The codes of X: each row's nearest centre in each sub-space. Ties go to the lowest."""
        centers = for_kernels(self._codebooks(), FLOAT64)
        check_parameters(type(self).__name__, {"n_threads": self.n_threads})
        self._match_names(X, reset=False)
        matrix, (count, k, width) = _as_dense_matrix(X), centers.shape
        n, d = matrix.values.shape
        if d != count * width:
            raise ValueError(
                f"X has {d} features, but {type(self).__name__} is expecting {count * width} "
                "features as input."
            )
        check_values(centers.reshape(-1, width), "cluster_centers_")
        codes = _room_for_codes(n, count, k)

        def encode(index: int, n_threads: int) -> None:
            rows = _subspace(matrix, None, width, index, n_threads)
            codes[:, index] = rows.predict(centers[index])

        n_threads = thread_count(self.n_threads) if n * d * k >= _FEWEST_SHARED_TERMS else 1
        share_threads(encode, range(count), n_threads)
        return codes

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """The rows that the codes X stand for."""
        centers, codes = self._codebooks(), check_array(X, input_name="X")
        count, k, _ = centers.shape
        if codes.shape[1] != count:
            raise ValueError(
                f"X has {codes.shape[1]} codes a row, but there are {count} sub-spaces."
            )
        valid = (codes >= 0) & (codes < k)
        if codes.dtype.kind not in "iu":
            valid &= codes % 1 == 0
        if not valid.all():
            row, column = divmod(valid.argmin(), count)
            raise ValueError(
                f"Codes are whole numbers from 0 to {k - 1}, but X has {codes[row, column]} at row "
                f"{row}, column {column}."
            )
        if codes.dtype.kind not in "iu":
            codes = codes.astype(np.intp)
        return centers[np.arange(count), codes].reshape(len(codes), -1)

    def _codebooks(self) -> NDArray[Any]:
        check_is_fitted(self, "cluster_centers_")
        centers = np.asarray(self.cluster_centers_)
        if centers.ndim != 3 or not centers.size:
            raise ValueError(f"cluster_centers_ must have three axes, not shape {centers.shape}.")
        return centers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


def _as_dense_matrix(X: Any) -> Matrix:
    if is_sparse(X):
        raise TypeError("Sparse data was passed for X, but dense data is required.")
    if is_dask(X):
        raise TypeError("ProductQuantizer needs rows in memory; compute X, or a sample of it.")
    return as_matrix(X)


def _subspace(
    matrix: Matrix, weights: Floats | None, width: int, index: int, n_threads: int
) -> MemoryRows:
    """Read in place. A bad value is reported by its column in the whole."""
    columns = Matrix(matrix.values[:, index * width : (index + 1) * width], matrix.dtype)
    return rows_of(columns, weights, False, n_threads, partial(check_values, matrix.values))


def _room_for_codes(n_rows: int, n_subspaces: int, n_clusters: int) -> NDArray[Any]:
    return np.empty((n_rows, n_subspaces), np.min_scalar_type(n_clusters - 1))
