"""What one run does at each effort."""

from functools import cached_property

import numpy as np

from .._rows.base import Rows
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from . import one_dimension
from .breathing import breathe
from .budgets import BUDGETS, COPIED_SHARE, SEED_ROWS, Budget, quick_plan, seed_rows
from .lloyd import Descent, StopRule, lloyd
from .options import Options
from .ordering import in_canonical_order
from .progress import Reporter
from .seeding import starting_centers
from .swaps import swap_search, trial_work
from .trimming import likely_inliers, without

_LEAST_GAIN = 1e-7  # of the inertia, for a refinement to be kept
_FEWEST_SWAPS = 0.25  # a cluster; where the budget buys fewer, breathing gains more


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
            return self.quick()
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
            pool = rows.sample(SEED_ROWS, self.random)
            rows = likely_inliers(pool, 1, self.options.trim, self.random)
        return StopRule(self.options.max_iter, tol and tol * rows.variance())

    def sample(self, rows: Rows, size: int) -> MemoryRows:
        """That many of the rows, or all where a copy would save little or take too much room."""
        n = rows.shape[0]
        worth_copying = size <= n / 2 and size <= COPIED_SHARE * self.rows.shape[0]
        return rows.sample(size if worth_copying else n, self.random)

    def start(self, rows: Rows, n_trials: int | None = None) -> Floats:
        init, trim = self.options.init, self.options.trim
        if not isinstance(init, str):
            rows = self.rows
        elif trim:
            rows = likely_inliers(rows.in_memory(self.k, self.random), self.k, trim, self.random)
        return starting_centers(rows, init, self.k, self.random, n_trials)

    def descend(self, rows: Rows, centers: Floats, stop: StopRule) -> Descent:
        watch = self.reporter.watcher("final" if rows is self.rows else "sample", stop)
        return lloyd(rows, centers, stop, self.options.trim, watch)

    def quick(self) -> Descent:
        plan = quick_plan(self.rows.shape, self.k)
        pool = self.sample(self.rows, plan.rows)
        seeds = self.sample(pool, plan.seed_rows)
        stop = self.stop_for(seeds)
        centers = self.start(seeds, plan.seed_trials)
        del seeds
        stop = stop._replace(max_iter=min(stop.max_iter, plan.iterations))
        descent = self.descend(pool, centers, stop)
        if pool is self.rows or not plan.is_thin:
            return descent
        del pool
        return self.descend(self.rows, descent.centers, stop._replace(max_iter=1))

    def search(self, budget: Budget) -> Descent:
        rows = self.rows
        if isinstance(rows, MemoryRows) and self.is_solvable(rows, budget):
            return self.descend(rows, self.solve(rows), StopRule(self.options.max_iter, 0))
        pool = self.sample(rows, budget.rows(self.k))
        stop = self.stop_for(pool)
        if self.is_solvable(pool, budget):
            centers = self.solve(pool)
        else:
            descent = self.descend(pool, self.start(self.sample(pool, seed_rows(self.k))), stop)
            centers = descent.centers
            if descent.converged and self.k > 1:
                centers = self.refine(pool, centers, stop, budget)
            if pool is rows and centers is descent.centers:
                return descent
        del pool
        return self.descend(rows, centers, stop)

    def is_solvable(self, rows: MemoryRows, budget: Budget) -> bool:
        return (
            rows.shape[1] == 1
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
            if before.inertia == 0:
                break
            better = self.improve(
                without(pool, before.trimmed) if trim else pool, centers, stop, budget
            )
            if trim:
                better = lloyd(pool, better, stop, trim).centers
            if pool.labelling(better, trim).inertia < before.inertia * (1 - _LEAST_GAIN):
                centers = better
        return centers

    def improve(self, rows: MemoryRows, centers: Floats, stop: StopRule, budget: Budget) -> Floats:
        n_present = rows.shape[0] if rows.weights is None else np.count_nonzero(rows.weights)
        if n_present <= self.k:
            return centers
        work = budget.swap_work(rows.shape, self.k)
        if work > _FEWEST_SWAPS * (self.k + 10) * trial_work(rows.shape, self.k):
            present = rows.sample(rows.shape[0], self.random)
            return swap_search(present, centers, work, budget.patience * (self.k + 2), self.random)
        persistent = self.options.effort == "thorough"
        return breathe(rows, centers, stop.tolerance, budget.breaths, persistent, self.random)
