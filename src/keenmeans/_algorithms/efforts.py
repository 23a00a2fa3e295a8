"""What one run does at each effort."""

from functools import cached_property, partial
from math import inf, isqrt, nan

import numpy as np

from .._rows.assignment import MemoryAssignment
from .._rows.base import Assignment, Rows
from .._rows.checks import Floats, is_sparse
from .._rows.memory import MemoryRows
from . import one_dimension
from .breathing import breathe
from .budgets import (
    BUDGETS,
    COPIED_SHARE,
    SEED_ROWS,
    Budget,
    TwoLevelPlan,
    pass_cycles,
    quick_plan,
    seed_rows,
    two_level_plan,
)
from .hierarchy import two_level_centers
from .lloyd import MOMENTUM, Descent, StopRule, lloyd
from .objective import Objective
from .options import Options
from .ordering import in_canonical_order
from .plusplus import usual_trials
from .progress import Reporter
from .sampling import Sampler
from .seeding import starting_centers
from .swaps import swap_search, trial_work

_FEWEST_SWAPS = 0.5  # a cluster; where the budget buys fewer, breathing gains more
_BEFORE_BREATHING = 12  # iterations; converging first took a tenth longer, for 0.04% of SSE
# An iteration lowers the SSE by about shift / (K * mean error). A few far rows can make the
# variance, and so the tolerance, huge; a search goes on while it gains this many times `tol`.
_RELATIVE_TOL = 10
# Where K centres leave less than this share of the variance, a misplaced one costs so much that
# even `quick` searches, whatever that costs.
_CLUSTERED = 0.2
_SETTLING = 4  # iterations before that search, each far cheaper than its single-row moves
# The share of a run that is done after seeding, the first descent and the search: a rough guess.
_SEEDED, _DESCENDED, _SEARCHED = 0.2, 0.35, 0.6
_TWO_LEVELS_DONE = 0.5
_FEWEST_EXACT = 3  # iterations; an index of token embeddings needs them to match faiss's recall


class Run:
    def __init__(
        self, rows: Rows, options: Options, random: np.random.RandomState, reporter: Reporter
    ) -> None:
        self.rows, self.options, self.random, self.reporter = rows, options, random, reporter
        self.k = options.n_clusters
        self.objective = Objective(options.trim, fixed=options.fixed_centers)
        self.own_start = isinstance(options.init, str) and options.init == "k-means++"
        # Momentum takes two more copies of the centres, which wide sparse rows have no room for.
        is_roomy = rows.source.size >= self.k * rows.shape[1]
        is_textbook = options.effort == "plain" or not self.own_start or self.objective.n_fixed
        self.momentum = MOMENTUM if is_roomy and not is_textbook else 0.0

    def __call__(self) -> Descent:
        self.whole = self.objective.assignment(self.rows)
        self.sampler = Sampler(self.k, self.random)
        effort, n_fixed = self.options.effort, self.objective.n_fixed
        even = self.own_start and self.options.even_sizes
        plan = two_level_plan(effort, self.rows.shape, self.k, even)
        if plan and plan.breaths and is_sparse(self.rows.source):
            plan = None  # sparse rows cannot search among neighbours, and end far above `plain`
        if plan and self.own_start and not n_fixed and not self.is_solvable(self.rows):
            descent = self.two_levels(plan)
        elif effort == "quick":
            descent = self.quick()
        elif effort == "plain" or even or (effort == "auto" and not self.own_start):
            return self.plain()
        else:
            descent = self.search(BUDGETS[effort])
        if effort == "quick" or not self.own_start or n_fixed == self.k:
            return descent
        free = descent.centers[n_fixed:]
        if (ordered := in_canonical_order(free)) is free:
            return descent
        return descent._replace(centers=np.concatenate([descent.centers[:n_fixed], ordered]))

    @cached_property
    def stop(self) -> StopRule:
        return self.stop_for(self.rows)

    def stop_for(self, rows: Rows) -> StopRule:
        tol = self.options.tol
        if tol and not self.objective.is_plain_sse:  # outliers would inflate the variance
            rows = self.objective.inliers(self.sampler.draw(rows, SEED_ROWS), 1, self.random)
        return StopRule(self.options.max_iter, tol and tol * rows.variance(), self.momentum)

    def tightened(self, stop: StopRule, pool: MemoryAssignment, centers: Floats) -> StopRule:
        error = pool.cost_of(centers) / pool.rows.total_weight()
        relative = _RELATIVE_TOL * self.options.tol * self.k * error
        return stop._replace(tolerance=min(stop.tolerance, relative))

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
        if self.own_start and self.options.even_sizes:
            init = "random"
        cycles = self.k * pass_cycles(rows.shape, n_trials or usual_trials(self.k))
        tell = self.reporter.teller("seeding", _SEEDED, cycles)
        return starting_centers(
            rows, init, self.k, self.random, n_trials, self.objective.fixed, tell
        )

    def assignment(self, rows: MemoryRows) -> MemoryAssignment:
        assignment = self.whole if rows is self.rows else self.objective.assignment(rows)
        assert isinstance(assignment, MemoryAssignment)
        return assignment

    def descend(
        self, assignment: Assignment, centers: Floats, stop: StopRule, until: float = 1.0
    ) -> Descent:
        if self.reporter.stopped:
            return Descent(centers, 0, False, 0.0)
        phase = "final" if assignment is self.whole else "sample"
        return lloyd(assignment, centers, stop, self.reporter.watcher(phase, until, stop))

    def plain(self) -> Descent:
        start = [self.start(self.rows)]
        if self.reporter.stopped:
            return Descent(start[0], 0, False, 0.0)
        watch = self.reporter.watcher("final", 1.0, self.stop)
        return lloyd(self.whole, start.pop(), self.stop, watch)  # no name keeps a wide start alive

    def quick(self) -> Descent:
        plan = quick_plan(self.rows.shape, self.k)
        pool = self.sample(self.rows, plan.rows)
        seeds = self.sample(pool, plan.seed_rows)
        stop = self.stop_for(seeds)
        centers = self.start(seeds, plan.seed_trials)
        if self.own_start and not self.options.even_sizes and self.k > 1:
            centers, stop = self.search_briefly(
                self.assignment(seeds), centers, stop, plan.can_search
            )
        del seeds
        stop = stop._replace(max_iter=min(stop.max_iter, plan.iterations))
        is_last = pool is self.rows or not plan.is_thin
        descent = self.descend(self.assignment(pool), centers, stop, 1.0 if is_last else _SEARCHED)
        if is_last:
            return descent
        del pool
        if isinstance(self.whole, MemoryAssignment) and not self.reporter.stopped:
            self.whole.label(descent.centers)  # as a single pass, which packs no copy
        return self.descend(self.whole, descent.centers, stop._replace(max_iter=1))

    def search_briefly(
        self, pool: MemoryAssignment, centers: Floats, stop: StopRule, is_cheap: bool
    ) -> tuple[Floats, StopRule]:
        rows, stop = pool.rows, self.tightened(stop, pool, centers)
        is_worthwhile = is_cheap or pool.cost_of(centers) < _CLUSTERED * rows.spread()
        if is_worthwhile and not self.reporter.stopped:
            centers = lloyd(pool, centers, stop._replace(max_iter=_SETTLING)).centers
            search = partial(self.improve, stop, BUDGETS["quick"], _DESCENDED)
            centers = self.objective.refine(pool, centers, stop, search)
        return centers, stop

    def search(self, budget: Budget) -> Descent:
        rows = self.rows
        if isinstance(rows, MemoryRows) and self.is_solvable(rows):
            return self.descend(self.whole, self.solve(rows), StopRule(self.options.max_iter, 0))
        pool = self.sample(rows, budget.rows(self.k))
        stop = self.stop_for(pool)
        if self.is_solvable(pool):
            centers = self.solve(pool)
        else:
            on_pool, seeds = self.assignment(pool), self.start(self.sample(pool, seed_rows(self.k)))
            stop = self.tightened(stop, on_pool, seeds)
            is_cut = stop.max_iter > _BEFORE_BREATHING and not self.swaps_pay(budget, pool)
            first = stop._replace(max_iter=_BEFORE_BREATHING) if is_cut else stop
            descent = self.descend(on_pool, seeds, first, _DESCENDED)
            centers = descent.centers
            if (descent.converged or is_cut) and not self.reporter.stopped:
                search = partial(self.improve, stop, budget, _SEARCHED)
                centers = self.objective.refine(on_pool, centers, stop, search)
            if pool is rows and centers is descent.centers and (descent.converged or not is_cut):
                if descent.converged and (tell := self.reporter.teller("search", 1.0, inf)):
                    tell(1.0, centers, nan)
                return descent
            del on_pool
        del pool
        return self.descend(self.whole, centers, stop)

    def two_levels(self, plan: TwoLevelPlan) -> Descent:
        rows, k = self.rows, self.k
        pool = self.sampler.at_hand(rows)
        if pool is rows:
            pool = self.sample(rows, plan.rows * k)
        if not self.objective.is_plain_sse:
            pool = self.objective.inliers(pool, isqrt(k), self.random)
        n_iter = int(plan.exact_cycles / pass_cycles(rows.shape, k))
        if plan.exact_cycles or not self.objective.is_plain_sse:  # nothing else has trimmed
            n_iter = max(n_iter, _FEWEST_EXACT)
        cycles = (plan.trials + plan.iterations) * pass_cycles(pool.shape, isqrt(k))
        tell = self.reporter.teller("seeding", _TWO_LEVELS_DONE if n_iter else 1.0, cycles)
        centers = two_level_centers(pool, k, plan, self.options.even_sizes, self.random, tell)
        if not n_iter:
            return Descent(centers, plan.iterations, False, 0.0)
        stop = self.stop_for(pool)
        del pool
        return self.descend(self.whole, centers, stop._replace(max_iter=min(stop.max_iter, n_iter)))

    def is_solvable(self, rows: Rows) -> bool:
        return (
            rows.shape[1] == 1
            and isinstance(rows, MemoryRows)
            and self.own_start
            and self.objective.is_plain_sse
            and not (self.objective.n_fixed or self.options.even_sizes or rows.spherical)
            and one_dimension.work(rows.shape[0], self.k)
            <= BUDGETS[self.options.effort].exact_cycles
        )

    def solve(self, rows: MemoryRows) -> Floats:
        rows.distances_to(np.zeros((1, 1)))  # checks the values
        values = rows.take(np.arange(rows.shape[0]))[:, 0]
        return rows.as_centers(one_dimension.optimal_centers(values, rows.weights, self.k))

    def swaps_pay(self, budget: Budget, rows: MemoryRows) -> bool:
        n_swaps = budget.swap_work(rows.shape, self.k) / trial_work(rows.shape, self.k)
        return not self.objective.n_fixed and n_swaps > _FEWEST_SWAPS * (self.k + 10)

    def improve(
        self, stop: StopRule, budget: Budget, until: float, pool: MemoryAssignment, centers: Floats
    ) -> Floats:
        rows, n_free = pool.rows, self.k - pool.n_fixed
        if self.k == 1 or not 0 < n_free < rows.n_present():
            return centers
        if self.swaps_pay(budget, rows):
            work, patience = budget.swap_work(rows.shape, self.k), budget.patience * (self.k + 2)
            centers = swap_search(rows.present(), centers, work, patience, self.random)
            if tell := self.reporter.teller("search", until, work):
                tell(1.0, centers, nan)
            return centers
        persistent = self.options.effort == "thorough" or bool(pool.n_fixed)
        cycles = budget.breaths * pass_cycles(rows.shape, self.k)
        tell = self.reporter.teller("search", until, cycles)
        return breathe(pool, centers, stop, budget.breaths, persistent, self.random, tell)
