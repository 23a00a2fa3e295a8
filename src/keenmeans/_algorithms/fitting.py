"""A whole fit: check the options, make `n_init` runs, and keep the best."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.exceptions import ConvergenceWarning

from .._rows.base import Labelling, Rows
from .._rows.checks import SMALLEST, lent_random_state
from .._rows.opening import open_rows
from .efforts import Run
from .options import Options
from .parameters import check_parameters
from .progress import Reporter
from .seeding import check_enough_rows, count_runs
from .warning import warn

_RANDOM_RUNS = 10  # scikit-learn's n_init="auto" for random starts


class Clustering(NamedTuple):
    centers: NDArray[Any]
    labelling: Labelling
    n_iter: int


def fit(X: Any, sample_weight: Any, options: Options, owner: str) -> Clustering:
    """`owner` is the name that messages use."""
    check_parameters(owner, options._asdict())
    rows = open_rows(X, sample_weight, options.metric == "cosine", options.n_threads)
    check_enough_rows(rows, options.n_clusters)
    if rows.spherical and not rows.total_weight():
        raise ValueError("With metric='cosine', some row with weight must be non-zero.")
    if options.algorithm == "elkan" and options.n_clusters == 1:
        warn(
            "algorithm='elkan' doesn't make sense for a single cluster. Using 'lloyd' instead.",
            RuntimeWarning,
        )
    n_runs = count_runs(options.init, options.n_init, _RANDOM_RUNS, owner)
    with lent_random_state(options.random_state) as random:
        best = fit_rows(rows, options._replace(n_init=n_runs), random)
    check_outcome(rows, best.labelling, options.n_clusters)
    return best


def fit_rows(rows: Rows, options: Options, random: np.random.RandomState) -> Clustering:
    """Checks nothing, and needs a number for `n_init`."""
    best, run = None, Run(rows, options, random)
    for index in range(int(options.n_init)):
        descent = run(Reporter(index, bool(options.verbose), options.callback))
        labelling = run.whole.labelling(descent.centers)
        if best is None or _improves(labelling, best.labelling, options.n_clusters):
            best = Clustering(descent.centers.astype(rows.dtype), labelling, descent.n_iter)
    assert best is not None
    return best


def _improves(new: Labelling, old: Labelling, n_clusters: int) -> bool:
    """Lower inertia, and not just the same clusters under other numbers."""
    if not new.inertia < old.inertia:
        return False
    if not isinstance(new.labels, np.ndarray):
        return True
    renumbered = np.zeros(n_clusters, np.int32)
    renumbered[new.labels] = old.labels
    return not np.array_equal(renumbered[new.labels], old.labels)


def check_outcome(rows: Rows, labelling: Labelling, n_clusters: int) -> None:
    """Refuse what float64 could not hold, and warn of unused clusters."""
    if not np.isfinite(labelling.inertia):
        raise ValueError("The inertia overflows float64; rescale X or the weights.")
    if labelling.inertia < SMALLEST and not rows.spherical:
        rows.check_spread()
    if labelling.n_filled < n_clusters:
        warn(
            f"Number of distinct clusters ({labelling.n_filled}) found smaller than n_clusters "
            f"({n_clusters}). Possibly due to duplicate points in X.",
            ConvergenceWarning,
        )
