"""Whole fits of several sets of rows, with the threads shared out among them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.exceptions import ConvergenceWarning

from .._rows.base import Rows
from .._rows.checks import lent_random_state
from .fitting import Clustering, check_outcome, fit_rows
from .options import Options
from .pool import run_each
from .warning import warn


def draw_seeds(random_state: Any, count: int) -> NDArray[np.int64]:
    """One for each fit, drawn first, so that no result depends on the order of the work."""
    with lent_random_state(random_state) as random:
        return random.randint(2**32, size=count, dtype=np.int64)


def fit_alone(rows: Rows, n_clusters: int, effort: str, seed: int, polish: int = 0) -> Clustering:
    """What `KMeans(n_clusters, effort=effort, random_state=seed)` finds, without its warning; and
    then `polish` more iterations on all rows.
    """
    options = Options(
        n_clusters=n_clusters,
        init="k-means++",
        n_init=1,
        max_iter=300,
        tol=1e-4,
        verbose=0,
        random_state=None,
        copy_x=True,
        algorithm="lloyd",
        effort=effort,
        metric="euclidean",
        trim=0.0,
        n_threads=rows.n_threads,
        callback=None,
    )
    with lent_random_state(seed) as random:
        if polish:
            start = fit_rows(rows, options._replace(compute_labels=False), random).centers
            options = options._replace(init=start, effort="plain", max_iter=polish, tol=0)
        found = fit_rows(rows, options, random)
    check_outcome(rows, found.labelling, found.labelling.n_filled)
    return found


def share_threads[Result](
    work: Callable[[int, int], Result], tasks: Sequence[int], n_threads: int
) -> list[Result]:
    """Call `work(task, its threads)` for each task: side by side on one thread each, and on all
    threads in turn for a remainder that would leave most of them idle.
    """
    remainder = len(tasks) % n_threads
    split = len(tasks) - (remainder if 2 * remainder <= n_threads else 0)
    results = run_each(lambda task: work(task, 1), tasks[:split], n_threads)
    return results + [work(task, n_threads) for task in tasks[split:]]


def warn_of_shortfalls(n_filled: dict[int, int], n_clusters: int, noun: str) -> None:
    """One warning for all the fits, by number, that left clusters unused."""
    short = sorted(index for index, count in n_filled.items() if count < n_clusters)
    if short:
        others = f" and {len(short) - 1} more" if short[1:] else ""
        warn(
            f"Number of distinct clusters ({n_filled[short[0]]}) found smaller than n_clusters "
            f"({n_clusters}) in {noun} {short[0]}{others}. Possibly due to duplicate points in X.",
            ConvergenceWarning,
        )
