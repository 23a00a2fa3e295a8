"""What one run does at each effort."""

from functools import cached_property, partial

import numpy as np

from .._rows.assignment import MemoryAssignment
from .._rows.base import Assignment, Rows
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from . import one_dimension
from .breathing import breathe
from .budgets import BUDGETS, COPIED_SHARE, SEED_ROWS, Budget, quick_plan, seed_rows
from .lloyd import Descent, StopRule, lloyd
from .objective import Objective
from .options import Options
from .ordering import in_canonical_order
from .progress import Reporter
from .sampling import Sampler
from .seeding import starting_centers
from .swaps import swap_search, trial_work

_FEWEST_SWAPS = 0.25  # a cluster; where the budget buys fewer, breathing gains more


class Run:
    def __init__(self, rows: Rows, options: Options, random: np.random.RandomState) -> None:
        self.rows, self.options, self.random = rows, options, random
        self.k, self.objective = options.n_clusters, Objective(options.trim)
        self.own_start = isinstance(options.init, str) and options.init == "k-means++"

    def __call__(self, reporter: Reporter) -> Descent:
        self.reporter, self.whole = reporter, self.objective.assignment(self.rows)
        self.sampler = Sampler(self.k, self.random)
        effort = self.options.effort
        if effort == "plain" or (effort == "auto" and not self.own_start):
            return self.plain()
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
        if tol and not self.objective.is_plain_sse:  # outliers would inflate the variance
            pool = self.sampler.draw(rows, SEED_ROWS)
            rows = self.objective.inliers(pool, 1, self.random)
        return StopRule(self.options.max_iter, tol and tol * rows.variance())

    def sample(self, rows: Rows, size: int) -> MemoryRows:
        """That many of the rows, or all where a copy would save little or take too much room."""
        n = rows.shape[0]
        worth_copying = size <= n / 2 and size <= COPIED_SHARE * self.rows.shape[0]
        return self.sampler.draw(rows, size if worth_copying else n)

    def start(self, rows: Rows, n_trials: int | None = None) -> Floats:
        init = self.options.init
        if not isinstance(init, str):
            rows = self.rows
        elif not self.objective.is_plain_sse:
            rows = self.objective.inliers(self.sampler.at_hand(rows), self.k, self.random)
        return starting_centers(rows, init, self.k, self.random, n_trials)

    def assignment(self, rows: Rows) -> Assignment:
        return self.whole if rows is self.rows else self.objective.assignment(rows)

    def descend(self, assignment: Assignment, centers: Floats, stop: StopRule) -> Descent:
        watch = self.reporter.watcher("final" if assignment is self.whole else "sample", stop)
        return lloyd(assignment, centers, stop, watch)

    def plain(self) -> Descent:
        start = [self.start(self.rows)]
        watch = self.reporter.watcher("final", self.stop)
        return lloyd(self.whole, start.pop(), self.stop, watch)  # no name keeps a wide start alive

    def quick(self) -> Descent:
        plan = quick_plan(self.rows.shape, self.k)
        pool = self.sample(self.rows, plan.rows)
        seeds = self.sample(pool, plan.seed_rows)
        stop = self.stop_for(seeds)
        centers = self.start(seeds, plan.seed_trials)
        del seeds
        stop = stop._replace(max_iter=min(stop.max_iter, plan.iterations))
        descent = self.descend(self.assignment(pool), centers, stop)
        if pool is self.rows or not plan.is_thin:
            return descent
        del pool
        return self.descend(self.whole, descent.centers, stop._replace(max_iter=1))

    def search(self, budget: Budget) -> Descent:
        rows = self.rows
        if isinstance(rows, MemoryRows) and self.is_solvable(rows, budget):
            return self.descend(self.whole, self.solve(rows), StopRule(self.options.max_iter, 0))
        pool = self.sample(rows, budget.rows(self.k))
        stop = self.stop_for(pool)
        if self.is_solvable(pool, budget):
            centers = self.solve(pool)
        else:
            on_pool = self.assignment(pool)
            descent = self.descend(on_pool, self.start(self.sample(pool, seed_rows(self.k))), stop)
            centers = descent.centers
            if descent.converged and self.k > 1:
                centers = self.objective.refine(
                    on_pool, centers, stop, partial(self.improve, stop, budget)
                )
            if pool is rows and centers is descent.centers:
                return descent
            del on_pool
        del pool
        return self.descend(self.whole, centers, stop)

    def is_solvable(self, rows: MemoryRows, budget: Budget) -> bool:
        return (
            rows.shape[1] == 1
            and self.own_start
            and self.objective.is_plain_sse
            and not rows.spherical
            and one_dimension.work(rows.shape[0], self.k) <= budget.exact_cycles
        )

    def solve(self, rows: MemoryRows) -> Floats:
        rows.distances_to(np.zeros((1, 1)))  # checks the values
        values = rows.take(np.arange(rows.shape[0]))[:, 0]
        return rows.as_centers(one_dimension.optimal_centers(values, rows.weights, self.k))

    def improve(
        self, stop: StopRule, budget: Budget, pool: MemoryAssignment, centers: Floats
    ) -> Floats:
        rows = pool.rows
        if rows.n_present() <= self.k:
            return centers
        work = budget.swap_work(rows.shape, self.k)
        if work > _FEWEST_SWAPS * (self.k + 10) * trial_work(rows.shape, self.k):
            present = rows.present()
            return swap_search(present, centers, work, budget.patience * (self.k + 2), self.random)
        persistent = self.options.effort == "thorough"
        return breathe(pool, centers, stop.tolerance, budget.breaths, persistent, self.random)
