"""The KMeansConstrained estimator."""

from numbers import Integral
from typing import Any, Self

from .._algorithms.constrained import checked_sizes, fit_constrained, labelling_within, refuse_dask
from .._algorithms.options import Options
from .._algorithms.parameters import NONE, Rule, check_parameters, either
from .._rows.memory import MemoryRows
from .base import CenterModel
from .kmeans import KMeans

_JOBS = {"n_jobs": either(NONE, Rule(lambda value: isinstance(value, Integral), "an int"))}
_ADVICE = (
    " predict applies the limits to the rows it is given: pass limits that suit them, or "
    "size_min=None, size_max=None for each row's nearest centre."
)


class KMeansConstrained(CenterModel):
    """K-means whose clusters each hold from `size_min` to `size_max` rows.

    The labels are the assignment of least inertia to the returned centres that meets the limits,
    so a row's centre need not be its nearest. The names are those of k-means-constrained.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of centres, K.
    size_min, size_max : int or None
        The fewest and most rows in a cluster. A row counts as one, whatever its weight.
    init : {"k-means++", "random"}, array of shape (n_clusters, n_features) or callable
        "k-means++" starts from a `KMeans` fit and searches for better clusters. Anything else is
        followed by plain Lloyd iterations under the limits.
    n_init, max_iter, tol, verbose, random_state, copy_x, n_threads
        As in `KMeans`.
    n_jobs : int or None
        Accepted for programs written for k-means-constrained; it changes nothing.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
        Equal to ``predict(X)``, unless the fit had weights.
    inertia_ : float
        Weighted sum of squared distances from the rows to the centres of their labels.
    n_iter_ : int
        Lloyd iterations of the last descent.
    n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        n_clusters: int = 8,
        size_min: int | None = None,
        size_max: int | None = None,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        n_jobs: int | None = 1,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.size_min = size_min
        self.size_max = size_max
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.n_jobs = n_jobs
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X: array-like or sparse matrix.

        `sample_weight` gives each row a weight of zero or more. `y` is ignored.
        """
        owner, defaults = type(self).__name__, KMeans()
        check_parameters(owner, {"n_jobs": self.n_jobs}, _JOBS)
        options = Options._make(
            getattr(self, name, getattr(defaults, name)) for name in Options._fields
        )
        centers, labelling, n_iter = fit_constrained(
            X, sample_weight, options, self.size_min, self.size_max, owner
        )
        self._adopt(X, centers)
        self.labels_, self.inertia_, self.n_iter_ = labelling.labels, labelling.inertia, n_iter
        return self

    def predict(self, X: Any, size_min: Any = "init", size_max: Any = "init") -> Any:
        """The labels of least SSE for the rows of X as one batch, within the limits.

        `size_min` and `size_max` count rows of X. "init" is the estimator's own limit, which must
        then suit the number of rows. With both None, each row gets its nearest centre.
        """
        size_min = self.size_min if isinstance(size_min, str) and size_min == "init" else size_min
        size_max = self.size_max if isinstance(size_max, str) and size_max == "init" else size_max
        if size_min is None and size_max is None:
            return super().predict(X)
        refuse_dask(X)
        rows, centers = self._open(X)
        assert isinstance(rows, MemoryRows)
        sizes = checked_sizes(size_min, size_max, rows.shape[0], len(centers), "predict", _ADVICE)
        return labelling_within(rows, centers, sizes).labels
