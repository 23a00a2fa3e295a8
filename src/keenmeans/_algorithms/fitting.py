"""A whole fit: check the options, make `n_init` runs, and keep the best."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.exceptions import ConvergenceWarning

from .._rows.base import Labelling, Rows
from .._rows.checks import FLOAT64, SMALLEST, lent_random_state
from .._rows.opening import open_rows
from .efforts import Run
from .options import Options
from .parameters import check_parameters
from .progress import Reporter
from .seeding import check_enough_rows, checked_fixed, count_runs
from .warning import warn

_RANDOM_RUNS = 10  # scikit-learn's n_init="auto" for random starts


class Clustering(NamedTuple):
    centers: NDArray[Any]
    labelling: Any  # a Labelling, or None where `compute_labels` saved it
    n_iter: int


def fit(X: Any, sample_weight: Any, options: Options, owner: str) -> Clustering:
    """`owner` is the name that messages use."""
    check_parameters(owner, options._asdict())
    rows = open_rows(X, sample_weight, options.metric == "cosine", options.n_threads)
    fixed = checked_fixed(options.fixed_centers, options.n_clusters, rows)
    n_free = options.n_clusters - (0 if fixed is None else len(fixed))
    check_enough_rows(rows, n_free)
    if rows.spherical and not rows.total_weight():
        raise ValueError("With metric='cosine', some row with weight must be non-zero.")
    if options.algorithm == "elkan" and options.n_clusters == 1:
        warn(
            "algorithm='elkan' doesn't make sense for a single cluster. Using 'lloyd' instead.",
            RuntimeWarning,
        )
    n_runs = count_runs(options.init, options.n_init, _RANDOM_RUNS, owner)
    with lent_random_state(options.random_state) as random:
        best = fit_rows(rows, options._replace(n_init=n_runs, fixed_centers=fixed), random)
    if best.labelling is not None:
        check_outcome(rows, best.labelling, n_free)
    elif np.ptp(best.centers, axis=0).max() < SMALLEST and not rows.spherical:
        rows.check_spread()
    return best


def fit_rows(rows: Rows, options: Options, random: np.random.RandomState) -> Clustering:
    """Checks nothing. It needs a number for `n_init`, and `fixed_centers` as centres."""
    best, k, n_runs = None, options.n_clusters, int(options.n_init)
    dtype, fixed = rows.dtype, options.fixed_centers
    if fixed is not None and not np.array_equal(fixed, fixed.astype(dtype)):
        dtype = FLOAT64
    with Reporter(k, dtype, n_runs, bool(options.verbose), options.callback) as reporter:
        run = Run(rows, options, random, reporter)
        for index in range(n_runs):
            reporter.begin_run(index)
            descent = run()
            if n_runs == 1 and not options.compute_labels:
                return Clustering(descent.centers.astype(dtype), None, descent.n_iter)
            labelling = run.whole.labelling(descent.centers)
            if best is None or _improves(labelling, best.labelling, k):
                best = Clustering(descent.centers.astype(dtype), labelling, descent.n_iter)
            if reporter.stopped:
                break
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
