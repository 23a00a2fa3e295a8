"""K-means with limits on the clusters' sizes: Lloyd's loop over an assignment that keeps them."""

from math import ceil
from typing import Any

import numpy as np

from .._rows.balanced import BalancedAssignment, Sizes, thinned
from .._rows.base import Labelling
from .._rows.checks import Floats, is_dask, lent_random_state
from .._rows.in_memory import open_in_memory
from .._rows.memory import MemoryRows
from .fitting import Clustering, check_outcome, fit_rows
from .lloyd import Descent, StopRule, lloyd
from .objective import Objective
from .options import Options
from .ordering import in_canonical_order
from .parameters import NONE, check_parameters, either, whole
from .progress import Reporter
from .seeding import check_enough_rows, count_runs, starting_centers

_RULES = {"size_min": either(NONE, whole(0)), "size_max": either(NONE, whole(1))}
_RANDOM_RUNS = 10  # as in KMeans
_WIDE = 32  # columns; with 16, the fit without limits was under a tenth of the work
# Rows for each cluster in the sample that is searched. With half as many, four seeds in ten ended
# 6% higher in SSE on the world's cities: the sample misjudged how many clusters a continent fills.
_POOL_ROWS = 256
_RAREST_ROWS = 16  # that the smallest cluster must have there, so that it keeps its centre
_GROWTH = 8  # from one sample to the next
_COPIED_SHARE = 0.4  # with its own samples, a larger one could break the promise on memory
_ROUGH = 30  # times `tol`, in the search: enough to rank its trials
# Trials stop at this many, or when one pass each would cost this many cycles plus this share of a
# pass over the rows outside the sample. Five trials mended every seed of ten on the cities.
_MOST_TRIALS, _TRIAL_CYCLES, _TRIAL_SHARE = 6, 2e7, 0.25
_TRIAL_PASSES = 50  # a trial's allowance: it takes 10 to 30, but thousands on tight clumps of rows


def refuse_dask(X: Any) -> None:
    if is_dask(X):
        raise TypeError(
            "Limits on cluster sizes need all rows in memory, so Dask input is not supported. "
            "Pass X.compute()."
        )


def checked_sizes(
    size_min: Any, size_max: Any, n_rows: int, k: int, owner: str, advice: str = ""
) -> Sizes:
    """Raise unless k clusters of these sizes can hold exactly these rows."""
    check_parameters(owner, {"size_min": size_min, "size_max": size_max}, _RULES)
    k, least = int(k), int(size_min or 0)
    most = max(n_rows, least) if size_max is None else int(size_max)
    if least > most:
        raise ValueError(f"size_min={least} is above size_max={most}.")
    if k * least > n_rows:
        raise ValueError(
            f"n_clusters * size_min = {k} * {least} = {k * least} rows are needed, but X has only "
            f"{n_rows}. size_min can be at most {n_rows // k}.{advice}"
        )
    if k * most < n_rows:
        raise ValueError(
            f"n_clusters * size_max = {k} * {most} = {k * most} rows fit, but X has {n_rows}. "
            f"size_max must be at least {-(-n_rows // k)}.{advice}"
        )
    return Sizes(least, min(most, n_rows), n_rows)


def _free_effort(rows: MemoryRows, sizes: Sizes, k: int) -> str:
    """On few, wide rows, a search without limits would be most of the work: two thirds on 5,000
    SIFT descriptors in 100 clusters. Tight limits then undo much of what it gained.
    """
    (n, d), least = rows.shape, sizes.tightened(k).least
    return "plain" if d > _WIDE and n <= _POOL_ROWS * k and 2 * k * least > n else "auto"


def labelling_within(rows: MemoryRows, centers: Floats, sizes: Sizes) -> Labelling:
    """From a fresh assignment, so that the rows and centres alone settle ties."""
    return Objective(sizes=sizes).assignment(rows).labelling(centers)


def fit_constrained(
    X: Any, sample_weight: Any, options: Options, size_min: Any, size_max: Any, owner: str
) -> Clustering:
    """`options` also govern the fit without limits that each default run starts from."""
    check_parameters(owner, options._asdict())
    refuse_dask(X)
    rows, k = open_in_memory(X, sample_weight, n_threads=options.n_threads), options.n_clusters
    check_enough_rows(rows, k)
    sizes = checked_sizes(size_min, size_max, rows.shape[0], k, owner)
    options = options._replace(effort=_free_effort(rows, sizes, k))
    best = None
    n_runs = count_runs(options.init, options.n_init, _RANDOM_RUNS, owner)
    with (
        lent_random_state(options.random_state) as random,
        Reporter(k, rows.dtype, n_runs, bool(options.verbose)) as reporter,
    ):
        for index in range(n_runs):
            reporter.begin_run(index)
            found = _Run(rows, sizes, options, random, reporter).clustering()
            if best is None or found.labelling.inertia < best.labelling.inertia:
                best = found
    assert best is not None
    check_outcome(rows, best.labelling, k)
    return best


class _Run:
    def __init__(
        self,
        rows: MemoryRows,
        sizes: Sizes,
        options: Options,
        random: np.random.RandomState,
        reporter: Reporter,
    ) -> None:
        self.rows, self.sizes, self.options, self.random = rows, sizes, options, random
        self.k, self.objective = options.n_clusters, Objective(sizes=sizes)
        self.reporter = reporter
        self.stop = StopRule(options.max_iter, options.tol * rows.variance())
        self.prices: Floats | None = None  # handed from each descent to the next

    def clustering(self) -> Clustering:
        rows, init = self.rows, self.options.init
        if isinstance(init, str) and init == "k-means++":
            free = fit_rows(rows, self.options._replace(n_init=1, verbose=0), self.random)
            if not self.sizes.misfit(free.labelling.labels, self.k):
                return free
            rows.release()
            centers, count = rows.as_centers(free.centers), self.pool_size(free.labelling)
            del free
            descent = self.climb(centers, count)
            centers = in_canonical_order(descent.centers)
        else:
            centers = starting_centers(rows, init, self.k, self.random)
            descent = self.descend(self.assignment(rows.shape[0]), centers, self.stop)
            centers = descent.centers
        labelling = labelling_within(rows, centers, self.sizes)
        return Clustering(centers.astype(rows.dtype), labelling, descent.n_iter)

    def pool_size(self, free: Labelling) -> int:
        """Rows enough to stand for all, though some cluster is rare or the weights are uneven."""
        n, weights = self.rows.shape[0], self.rows.weights
        counts = np.bincount(free.labels)
        rarest = max(int(counts[counts > 0].min()), self.sizes.least)
        count = max(_POOL_ROWS * self.k, _RAREST_ROWS * n / rarest)
        if weights is not None:  # over Kish's effective share of the rows
            shares = weights / weights.sum()
            count *= n * (shares * shares).sum()
        return ceil(count)

    def climb(self, centers: Floats, count: int) -> Descent:
        """Search on `count` rows, then descend on ever more of them, and at last on all."""
        n, assignment = self.rows.shape[0], self.assignment(count)
        centers = self.search(assignment, centers)
        while assignment.rows is not self.rows:
            del assignment
            count = n if _GROWTH * count > n / 4 else _GROWTH * count
            assignment = self.assignment(count)
            if assignment.rows is not self.rows:
                centers = self.descend(assignment, centers, self.stop).centers
        return self.descend(assignment, centers, self.stop)

    def assignment(self, count: int) -> BalancedAssignment:
        """Of about that many rows, or of all where a copy would take too much room."""
        rows = self.rows
        if count <= _COPIED_SHARE * rows.shape[0]:
            rows = thinned(rows, count, self.random.random_sample())
        assignment = self.objective.assignment(rows)
        assert isinstance(assignment, BalancedAssignment)
        return assignment

    def descend(self, assignment: BalancedAssignment, centers: Floats, stop: StopRule) -> Descent:
        phase = "final" if assignment.rows is self.rows else "sample"
        assignment.prices, share = self.prices, assignment.rows.shape[0] / self.rows.shape[0]
        descent = lloyd(assignment, centers, stop, self.reporter.watcher(phase, share, stop))
        self.prices = assignment.prices
        return descent

    def search(self, pool: BalancedAssignment, centers: Floats) -> Floats:
        """Try moving centres from cheap clusters, which must be helped to fill, into dear ones.

        Lloyd's steps cannot carry a centre across a gap in the data.
        """
        n_trials, n = self.count_trials(pool.rows.shape[0]), self.rows.shape[0]
        if not n_trials and pool.rows.shape[0] == n:
            return centers
        stop = self.stop._replace(tolerance=_ROUGH * self.stop.tolerance)
        centers = self.descend(pool, centers, stop).centers
        best, prices = pool.labelling(centers), pool.prices
        for _ in range(n_trials):
            if prices is None or not prices.any() or pool.passes() > _TRIAL_PASSES * n_trials:
                break
            ranked = np.argsort(prices, kind="stable")
            cheap = ranked[self.random.randint(max(self.k // 3, 1))]
            dear = ranked[-1 - self.random.randint(self.k // 2)]
            members = np.flatnonzero(best.labels == dear)
            if not len(members):
                continue
            trial = centers.copy()
            trial[cheap] = pool.rows.take(self.random.choice(members, 1))[0]
            self.prices = prices
            trial = self.descend(pool, trial, stop).centers
            if (outcome := pool.labelling(trial)).inertia < best.inertia:
                centers, best, prices = trial, outcome, pool.prices
        self.prices = prices
        return centers

    def count_trials(self, n_pooled: int) -> int:
        n, d = self.rows.shape
        row_cycles = self.k * (4 + 0.3 * d)
        affordable = (_TRIAL_CYCLES / row_cycles + _TRIAL_SHARE * (n - n_pooled)) / n_pooled
        return min(_MOST_TRIALS, int(affordable))
