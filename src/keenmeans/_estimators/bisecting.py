"""The BisectingKMeans estimator."""

from typing import Any, Self

from .._algorithms.bisecting import Tree, bisect, descend
from .._algorithms.fitting import check_outcome
from .._algorithms.halving import Halving
from .._algorithms.parameters import CALLABLE, RULES, among, check_parameters, either, whole
from .._algorithms.seeding import check_enough_rows
from .._rows.checks import is_dask, lent_random_state
from .._rows.in_memory import open_in_memory
from .._rows.memory import MemoryRows
from .base import CenterModel

_RULES = {
    name: RULES[name]
    for name in (
        "n_clusters",
        "random_state",
        "max_iter",
        "verbose",
        "tol",
        "copy_x",
        "algorithm",
        "n_threads",
    )
} | {
    "init": either(among("k-means++", "random"), CALLABLE),
    "n_init": whole(1),
    "bisecting_strategy": among("biggest_inertia", "largest_cluster"),
}


class BisectingKMeans(CenterModel):
    """K-means by splitting one cluster in two at a time, with scikit-learn's interface.

    A row's label is the leaf that it reaches by taking the nearer of two centres at each fork of
    the tree, with ties to the first. That is not always the nearest of `cluster_centers_`,
    which is what `score` measures, as in scikit-learn.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of leaves of the tree, K.
    init : {"k-means++", "random"} or callable, default="random"
        How the two seeds of a start are drawn. Each split tries a few starts on a sample of its
        cluster and follows the best. A callable gets ``(X, 2, random_state=...)`` with a
        cluster's rows, and is followed by plain Lloyd iterations on all of them.
    n_init : int, default=1
        Multiplies the starts of each split.
    random_state : int, RandomState or None
        An int gives the same result each time.
    max_iter : int, default=300
        Most Lloyd iterations in one descent.
    verbose : int, default=0
        Prints the two centres of each split.
    tol : float, default=1e-4
        A descent ends when the centres' summed squared shift is at most `tol` times the mean
        variance of the cluster's columns. With 0, each split converges on all its rows.
    copy_x, algorithm
        Checked as in scikit-learn; they change no result. X is never written.
    bisecting_strategy : {"biggest_inertia", "largest_cluster"}, default="biggest_inertia"
        Split the cluster with the largest SSE, or with the most rows.
    n_threads : int or None
        None follows OMP_NUM_THREADS and threadpoolctl. The result never depends on it.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The clusters' means, from the leftmost leaf to the rightmost.
    labels_ : ndarray of shape (n_samples,)
        Always equal to ``predict(X)``.
    inertia_ : float
        Weighted sum of squared distances from the rows to the centres of their labels.
    n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "random",
        n_init: int = 1,
        random_state: Any = None,
        max_iter: int = 300,
        verbose: int = 0,
        tol: float = 1e-4,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        bisecting_strategy: str = "biggest_inertia",
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.verbose = verbose
        self.tol = tol
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.bisecting_strategy = bisecting_strategy
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X: array-like or sparse matrix.

        `sample_weight` gives each row a weight of zero or more. `y` is ignored.
        """
        check_parameters(type(self).__name__, {key: getattr(self, key) for key in _RULES}, _RULES)
        self._refuse_dask(X)
        rows = open_in_memory(X, sample_weight, False, self.n_threads)
        k = int(self.n_clusters)
        check_enough_rows(rows, k)
        halving = Halving(self.init, int(self.n_init), self.max_iter, self.tol)
        by_size = self.bisecting_strategy == "largest_cluster"
        with lent_random_state(self.random_state) as random:
            tree, centers, labelling = bisect(rows, k, by_size, halving, random)
        check_outcome(rows, labelling, k)
        if self.verbose:
            for pair in tree.centers.reshape(-1, 2, rows.shape[1]):
                print(f"New centroids from bisection: {pair}")
        self._adopt(X, centers)
        self._fork_centers, self._fork_targets = tree
        self.labels_, self.inertia_ = labelling.labels, labelling.inertia
        return self

    def predict(self, X: Any) -> Any:
        """The label of the leaf that each row of X reaches down the tree."""
        self._refuse_dask(X)
        rows, _ = self._open(X)
        assert isinstance(rows, MemoryRows)
        if rows.shape[1] != self._fork_centers.shape[1]:
            raise ValueError("cluster_centers_ was replaced by centres that do not fit the tree.")
        return descend(rows, Tree(self._fork_centers, self._fork_targets))

    def _refuse_dask(self, X: Any) -> None:
        if is_dask(X):
            raise TypeError(
                f"{type(self).__name__} needs X in memory. Call X.compute(), or use KMeans."
            )
