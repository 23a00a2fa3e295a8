"""The public functions. On a plain array they do not import scikit-learn."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._rows.assignment import assigned
from .._rows.base import Indices, Labels
from .._rows.checks import SMALLEST, Floats, as_dense, lent_random_state
from .._rows.in_memory import open_in_memory
from .fitting import fit
from .options import Options
from .parameters import check_parameters
from .plusplus import plusplus
from .progress import Progress
from .seeding import check_enough_rows


def k_means(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    init: Any = "k-means++",
    n_init: int | str = "auto",
    max_iter: int = 300,
    verbose: int = False,
    tol: float = 1e-4,
    random_state: Any = None,
    copy_x: bool = True,
    algorithm: str = "lloyd",
    return_n_iter: bool = False,
    effort: str = "auto",
    metric: str = "euclidean",
    trim: float = 0.0,
    n_threads: int | None = None,
    callback: Callable[[Progress], object] | None = None,
) -> tuple[Any, ...]:
    """Cluster X as `KMeans` does; return (centers, labels, inertia).

    Parameters
    ----------
    X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
        The rows to cluster.
    n_clusters : int
        The number of centres, K.
    sample_weight : array of shape (n_samples,) or None
        A weight of zero or more for each row.
    return_n_iter : bool, default=False
        Also return the Lloyd iterations of the last descent.
    init, n_init, max_iter, tol, verbose, random_state, copy_x, algorithm
        As for `KMeans`, which shares them with scikit-learn.
    effort, metric, trim, n_threads, callback
        As for `KMeans`.
    """
    given = locals()
    check_parameters("k_means", {"return_n_iter": return_n_iter})
    options = Options(**{name: given[name] for name in Options._fields if name in given})
    centers, labelling, n_iter = fit(X, sample_weight, options, "k_means")
    result = centers, labelling.labels, labelling.inertia
    return (*result, n_iter) if return_n_iter else result


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    x_squared_norms: Any = None,
    random_state: Any = None,
    n_local_trials: int | None = None,
) -> tuple[NDArray[Any], Indices]:
    """Choose rows of X by greedy k-means++; return them and their row numbers.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows to choose from.
    n_clusters : int
        How many to choose.
    sample_weight : array of shape (n_samples,) or None
        A weight of zero or more for each row.
    x_squared_norms : array of shape (n_samples,) or None
        Checked for its length, as in scikit-learn, and not needed.
    random_state : int, RandomState or None
        An int gives the same result each time.
    n_local_trials : int or None
        Candidates for each seed, of which the best is kept. None is ``2 + int(log(n_clusters))``.
    """
    check_parameters(
        "kmeans_plusplus",
        {"n_clusters": n_clusters, "random_state": random_state, "n_local_trials": n_local_trials},
    )
    rows = open_in_memory(X, sample_weight)
    check_enough_rows(rows, n_clusters)
    if x_squared_norms is not None and len(x_squared_norms) != rows.shape[0]:
        raise ValueError(
            f"The length of x_squared_norms {len(x_squared_norms)} should be equal to the "
            f"length of n_samples {rows.shape[0]}."
        )
    with lent_random_state(random_state) as random:
        chosen = plusplus(rows, n_clusters, random, n_local_trials).rows
    seeds = rows.take(chosen)
    if np.ptp(seeds, axis=0).max() < SMALLEST and n_clusters > 1:
        rows.check_spread()
    return seeds.astype(rows.dtype), chosen


def nearest_centers(X: Any, centers: Any) -> tuple[Labels, Floats]:
    """Each row's nearest centre and its squared distance to it."""
    rows = open_in_memory(X)
    centers = as_dense(centers, "centers").astype(np.float64, copy=False)
    if centers.shape[1] != rows.shape[1]:
        raise ValueError(f"X has {rows.shape[1]} features, but the centers {centers.shape[1]}.")
    assignment = assigned(rows, centers)
    return assignment.labels, assignment.distances()
