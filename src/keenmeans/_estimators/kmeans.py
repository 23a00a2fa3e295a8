"""The KMeans estimator."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, Self

import numpy as np

from .._algorithms.fitting import fit
from .._algorithms.options import Options
from .._algorithms.parameters import check_parameters
from .._algorithms.progress import Progress
from .._algorithms.seeding import starting_centers
from .._rows.checks import as_dense, as_random_state, check_spread
from .._rows.in_memory import open_in_memory
from .base import CenterModel

_read_options = attrgetter(*Options._fields)


class KMeans(CenterModel):
    """K-means clustering, with scikit-learn's interface and exact labels.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random"}, array of shape (n_clusters, n_features) or callable
        A callable gets ``(X, n_clusters, random_state=...)``. Anything but "k-means++" is
        followed by plain Lloyd iterations, unless `effort` is "quick" or "thorough".
    n_init : "auto" or int
        Runs, of which the best is kept. "auto" is 10 for "random" or a callable, else 1.
    max_iter : int, default=300
        Most Lloyd iterations in one descent.
    tol : float, default=1e-4
        A descent ends when the centres' summed squared shift is at most `tol` times the mean
        variance of the columns.
    verbose : int, default=0
    random_state : int, RandomState or None
    copy_x, algorithm
        Checked as in scikit-learn; they change no result. X is never written.
    effort : {"quick", "plain", "auto", "thorough"}, default="auto"
        "quick" fits a sample and labels all rows. "plain" is k-means++ and Lloyd, as in
        scikit-learn. "auto" adds a search for better clusters, and "thorough" a longer one.
    metric : {"euclidean", "cosine"}, default="euclidean"
        "cosine" clusters directions, with unit centres. A zero row gets label 0 and costs 1.
    trim : float in [0, 1), default=0.0
        Share of the weight, farthest first, left out of the means and the inertia.
    n_threads : int or None
        None follows OMP_NUM_THREADS and threadpoolctl. The result never depends on it.
    callback : callable or None
        Called after each Lloyd iteration with a tuple of `run`, `phase`, `iteration`,
        `inertia`, `shift` and `centers`. An exception from it ends the fit.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
        Always equal to ``predict(X)``.
    inertia_ : float
        Weighted sum of squared distances, or of 1 - cos, over the rows not trimmed.
    trimmed_ : ndarray of bool, shape (n_samples,)
    n_iter_ : int
        Lloyd iterations of the last descent.
    n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        effort: str = "auto",
        metric: str = "euclidean",
        trim: float = 0.0,
        n_threads: int | None = None,
        callback: Callable[[Progress], object] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.effort = effort
        self.metric = metric
        self.trim = trim
        self.n_threads = n_threads
        self.callback = callback

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X: array-like, sparse matrix or Dask array."""
        options = Options._make(_read_options(self))
        centers, labelling, n_iter = fit(X, sample_weight, options, type(self).__name__)
        labels, trimmed = labelling.labels, labelling.trimmed
        if trimmed is None:
            trimmed = np.zeros_like(labels, bool)
        self._adopt(X, centers)
        self.labels_, self.trimmed_ = labels, trimmed
        self.inertia_, self.n_iter_ = labelling.inertia, n_iter
        return self

    @classmethod
    def from_centers(cls, centers: Any, *, metric: str = "euclidean") -> Self:
        """A model that predicts with these centres. A refit would start from them."""
        check_parameters(cls.__name__, {"metric": metric})
        as_dense(centers, "centers")
        rows = open_in_memory(centers, spherical=metric == "cosine")
        check_spread(rows.source, "centers")
        start = starting_centers(rows, rows.source, rows.shape[0], as_random_state(None))
        model = cls(len(start), init=start.astype(rows.dtype), metric=metric)
        model._adopt(centers, start.astype(rows.dtype))
        return model
