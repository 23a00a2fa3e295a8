"""The KMeans estimator."""

from functools import partial
from operator import attrgetter
from typing import Any, Self

import numpy as np
from sklearn.callback import CallbackSupportMixin

from .._algorithms.fitting import fit
from .._algorithms.options import Options
from .._algorithms.parameters import check_parameters
from .._algorithms.progress import Callback
from .._algorithms.seeding import starting_centers
from .._rows.checks import as_dense, as_random_state, check_spread
from .._rows.in_memory import open_in_memory
from .base import CenterModel
from .callbacks import fit_with_callbacks

_read_options = attrgetter(*Options._fields)


class KMeans(CallbackSupportMixin, CenterModel):
    """K-means clustering, with scikit-learn's interface and exact labels.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of centres, K.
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
        Above 0, shows a progress bar and prints each iteration.
    random_state : int, RandomState or None
        An int gives the same result each time.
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
        None follows OMP_NUM_THREADS, threadpoolctl and a container's CPU quota. The result never
        depends on it.
    callback : callable or None
        Called after each Lloyd iteration, and during a long seeding or search, with a tuple of
        `run`, `phase`, `iteration`, `inertia`, `shift` and `centers`, whose attribute `share` is
        the share done. StopIteration from it ends the fit early with a valid model; any other
        exception abandons the fit.
    compute_labels : bool, default=True
        False gives the same centres without the last labelling, and so without `labels_`,
        `inertia_` and `trimmed_`.
    even_sizes : bool, default=False
        Spend the centres by rows instead of by error, as a vector index wants. It is a leaning,
        not a limit. It has no effect unless `init` is "k-means++".
    fixed_centers : array of shape (n_fixed, n_features) or None
        The first rows of `cluster_centers_`, which never move. `n_clusters` counts them.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
        Always equal to ``predict(X)``.
    inertia_ : float
        Weighted sum of squared distances, or of 1 - cos, over the rows not trimmed.
    trimmed_ : ndarray of bool, shape (n_samples,)
        The rows that `trim` left out.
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
        callback: Callback | None = None,
        compute_labels: bool = True,
        even_sizes: bool = False,
        fixed_centers: Any = None,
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
        self.compute_labels = compute_labels
        self.even_sizes = even_sizes
        self.fixed_centers = fixed_centers

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X: array-like, sparse matrix or Dask array.

        `sample_weight` gives each row a weight of zero or more. `y` is ignored.
        """
        learn = partial(self._learn, X, sample_weight)
        fit_with_callbacks(self, X, y, sample_weight, self.callback, learn)
        return self

    def _learn(self, X: Any, sample_weight: Any, callback: Callback | None) -> None:
        options = Options._make(_read_options(self))
        if callback is not self.callback:
            options = options._replace(callback=callback)
        centers, labelling, n_iter = fit(X, sample_weight, options, type(self).__name__)
        self._adopt(X, centers)
        self.n_iter_ = n_iter
        if not self.compute_labels:
            for name in ("labels_", "trimmed_", "inertia_"):
                self.__dict__.pop(name, None)
            return
        self.labels_, self.inertia_, trimmed, _ = labelling
        self.trimmed_ = np.zeros_like(self.labels_, bool) if trimmed is None else trimmed

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit X, and return each row's label. `y` and `sample_weight` are as for `fit`."""
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if self.compute_labels else self.predict(X)

    @classmethod
    def from_centers(cls, centers: Any, *, metric: str = "euclidean") -> Self:
        """A model that predicts with a copy of `centers`, which has one centre to a row.

        `metric` is "euclidean" or "cosine". A refit would start from these centres.
        """
        check_parameters(cls.__name__, {"metric": metric})
        as_dense(centers, "centers")
        rows = open_in_memory(centers, spherical=metric == "cosine")
        check_spread(rows.source, "centers")
        start = starting_centers(rows, rows.source, rows.shape[0], as_random_state(None))
        model = cls(len(start), init=start.astype(rows.dtype), metric=metric)
        model._adopt(centers, start.astype(rows.dtype))
        return model
