"""What one run does at each effort. Budgets follow from the shape, never from the clock."""

import os
K_ = lambda name, default: float(os.environ.get(name, default))  # noqa
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from .._rows.base import Rows
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from . import one_dimension
from .breathing import breathe
from .lloyd import Descent, StopRule, lloyd
from .options import Options
from .ordering import in_canonical_order
from .progress import Reporter
from .seeding import starting_centers
from .swaps import swap_search, trial_work
from .trimming import likely_inliers, without


class Budget(NamedTuple):
    fewest_rows: int  # in the sample that is searched
    rows_per_cluster: int
    swap_cycles: float  # for the swap search, plus as many as this many passes over the sample:
    swap_passes: float
    patience: int  # failed swaps in a row, per cluster
    breaths: float  # Lloyd iterations for breathing
    exact_cycles: float  # for the optimum of one column


BUDGETS = {
    "quick": Budget(int(K_("QF", 4096)), int(K_("QR", 256)), 0, 0, 0, 0, 0),
    "auto": Budget(int(K_("AF", 4096)), int(K_("AR", 64)), K_("AC", 2e6), K_("AP", 80), 12, K_("AB", 40), 5e7),
    "thorough": Budget(int(K_("TF", 16384)), int(K_("TR", 512)), K_("TC", 4e7), K_("TP", 200), 60, K_("TB", 200), inf),
}
_SEED_ROWS = (2048, int(K_("SR", 24)))  # a sample to seed on has at least this many rows, and so many a cluster
_QUICK_ITERATIONS = int(K_("QI", 30))
_LEAST_GAIN = 1e-7  # of the inertia, for a refinement to be kept


class Run:
    def __init__(self, rows: Rows, options: Options, random: np.random.RandomState) -> None:
        self.rows, self.options, self.random = rows, options, random
        self.k = options.n_clusters
        self.own_start = isinstance(options.init, str) and options.init == "k-means++"

    def __call__(self, reporter: Reporter) -> Descent:
        self.reporter = reporter
        effort = self.options.effort
        if effort == "plain" or (effort == "auto" and not self.own_start):
            return self.descend(self.rows, self.start(self.rows), self.stop)
        if effort == "quick":
            return self.quick(BUDGETS[effort])
        descent = self.search(BUDGETS[effort])
        if not self.own_start:
            return descent
        return descent._replace(centers=in_canonical_order(descent.centers))

    @cached_property
    def stop(self) -> StopRule:
        return self.stop_for(self.rows)

    def stop_for(self, rows: Rows) -> StopRule:
        tol = self.options.tol
        if tol and self.options.trim:  # outliers would inflate the variance
            pool = rows.sample(_SEED_ROWS[0], self.random)
            rows = likely_inliers(pool, 1, self.options.trim, self.random)
        return StopRule(self.options.max_iter, tol and tol * rows.variance())

    def sample(self, rows: Rows, fewest: int, per_cluster: int) -> Rows:
        size = max(fewest, per_cluster * self.k)
        return rows.sample(size if rows.shape[0] > 2 * size else 2 * size, self.random)

    def start(self, rows: Rows) -> Floats:
        init, trim = self.options.init, self.options.trim
        if not isinstance(init, str):
            rows = self.rows
        elif trim:
            rows = likely_inliers(rows.in_memory(self.k, self.random), self.k, trim, self.random)
        return starting_centers(rows, init, self.k, self.random)

    def descend(self, rows: Rows, centers: Floats, stop: StopRule) -> Descent:
        watch = self.reporter.watcher("final" if rows is self.rows else "sample", stop)
        return lloyd(rows, centers, stop, self.options.trim, watch)

    def quick(self, budget: Budget) -> Descent:
        pool = self.sample(self.rows, budget.fewest_rows, budget.rows_per_cluster)
        seeds = self.sample(pool, *_SEED_ROWS)
        stop = self.stop_for(seeds)
        stop = stop._replace(max_iter=min(stop.max_iter, _QUICK_ITERATIONS))
        return self.descend(pool, self.start(seeds), stop)

    def search(self, budget: Budget) -> Descent:
        rows = self.rows
        if self.is_solvable(rows, budget):
            return self.descend(rows, self.solve(rows), StopRule(self.options.max_iter, 0))
        pool = self.sample(rows, budget.fewest_rows, budget.rows_per_cluster)
        stop = self.stop_for(pool)
        if self.is_solvable(pool, budget):
            return self.descend(rows, self.solve(pool), stop)
        descent = self.descend(pool, self.start(self.sample(pool, *_SEED_ROWS)), stop)
        centers = descent.centers
        if descent.converged and self.k > 1:
            centers = self.refine(pool, centers, stop, budget)
        if pool is rows and centers is descent.centers:
            return descent
        return self.descend(rows, centers, stop)

    def is_solvable(self, rows: Rows, budget: Budget) -> bool:
        return (
            rows.shape[1] == 1
            and isinstance(rows, MemoryRows)
            and self.own_start
            and not (rows.spherical or self.options.trim)
            and one_dimension.work(rows.shape[0], self.k) <= budget.exact_cycles
        )

    def solve(self, rows: MemoryRows) -> Floats:
        rows.distances_to(np.zeros((1, 1)))  # checks the values
        values = rows.take(np.arange(rows.shape[0]))[:, 0]
        return rows.as_centers(one_dimension.optimal_centers(values, rows.weights, self.k))

    def refine(self, pool: MemoryRows, centers: Floats, stop: StopRule, budget: Budget) -> Floats:
        trim = self.options.trim
        for _ in range(2 if trim else 1):  # better centres trim other rows
            before = pool.labelling(centers, trim)
            rows = pool
            if trim:
                rows = without(pool, before.trimmed).sample(pool.shape[0], self.random)
            if before.inertia == 0 or rows.shape[0] <= self.k:
                break
            better = self.improve(rows, centers, stop, budget)
            if trim:
                better = lloyd(pool, better, stop, trim).centers
            if pool.labelling(better, trim).inertia < before.inertia * (1 - _LEAST_GAIN):
                centers = better
        return centers

    def improve(self, rows: MemoryRows, centers: Floats, stop: StopRule, budget: Budget) -> Floats:
        n, d = rows.shape
        work = budget.swap_cycles + budget.swap_passes * n * (self.k + 8) * (3 + d / 8) / 16
        if work > K_("MT", 0.25) * (self.k + 10) * trial_work(rows.shape, self.k):
            return swap_search(rows, centers, work, budget.patience * (self.k + 2), self.random)
        persistent = self.options.effort == "thorough"
        return breathe(rows, centers, stop.tolerance, budget.breaths, persistent, self.random)
