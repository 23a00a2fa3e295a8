"""How much work each effort does. It follows from the shape, never from the clock or the dtype.

The figures trade time against SSE as measured on real data of 2 to 784 columns: docs/efforts.md.
"""

from math import inf
from typing import NamedTuple

COPIED_SHARE = 0.3  # a larger sample, with its packed copy, would break the promise on memory
SEED_ROWS = 2048
REPORT_CYCLES = 1e8  # between reports of progress while seeding or searching: some 50 ms


def pass_cycles(shape: tuple[int, int], k: int) -> float:
    n, d = shape
    return n * (k + 8) * (3 + d / 8) / 16


def seed_rows(k: int) -> int:
    return max(SEED_ROWS, 24 * k)


class Budget(NamedTuple):
    fewest_rows: int  # in the sample that is searched
    rows_per_cluster: int
    swap_cycles: float  # for the swap search, plus as many as this many passes over the sample:
    swap_passes: float
    most_swap_cycles: float
    patience: int  # failed swaps in a row, per cluster
    breaths: float  # Lloyd iterations for breathing
    exact_cycles: float  # for the optimum of one column

    def rows(self, k: int) -> int:
        return max(self.fewest_rows, self.rows_per_cluster * k)

    def swap_work(self, shape: tuple[int, int], k: int) -> float:
        cycles = self.swap_cycles + self.swap_passes * pass_cycles(shape, k)
        return min(cycles, self.most_swap_cycles)


# `auto` finds every cluster of Fränti's sets and ends within 0.1% of the best known SSE on average.
# Its limit on swaps holds it within three times the time of `plain` at K = 300.
BUDGETS = {
    "quick": Budget(
        fewest_rows=0,
        rows_per_cluster=0,
        swap_cycles=2e6,
        swap_passes=20,
        most_swap_cycles=1e7,
        patience=4,
        breaths=20,
        exact_cycles=0,
    ),
    "auto": Budget(
        fewest_rows=4096,
        rows_per_cluster=64,
        swap_cycles=4e6,
        swap_passes=160,
        most_swap_cycles=5e7,
        patience=12,
        breaths=40,
        exact_cycles=5e7,
    ),
    "thorough": Budget(
        fewest_rows=16384,
        rows_per_cluster=512,
        swap_cycles=5e7,
        swap_passes=240,
        most_swap_cycles=inf,
        patience=60,
        breaths=200,
        exact_cycles=inf,
    ),
}


class QuickPlan(NamedTuple):
    rows: int
    seed_rows: int
    seed_trials: int
    iterations: int
    is_thin: bool  # the sample's means are so noisy that one step on all rows is worth its cost
    can_search: bool  # a search on the seeds' sample costs little beside a pass over all rows


# Each (least, most), chosen to pass the SSE of faiss and SuperKMeans on real data at K = 10 to 300.
_QUICK_ROWS_PER_CLUSTER = (16, 256)
_QUICK_SEED_ROWS_PER_CLUSTER = (8, 24)
_QUICK_ITERATIONS, _QUICK_UNSAMPLED_ITERATIONS = (4, 10), (5, 18)
_QUICK_FEWEST_ROWS, _QUICK_FEWEST_SEED_ROWS = 3072, 1024
_QUICK_SEED_SHARE = 1 / 16  # of the rows
_QUICK_PASSES, _QUICK_CYCLES = 1.25, 5e6  # that the iterations may cost
_QUICK_TRIALS = 4
_THIN_ROWS_PER_CLUSTER = 128
_SPARE_SEARCH = 32  # rows for each in the seeds' sample
# With so few rows a cluster in more columns than these, a seed's gain is mostly its own distance,
# so a choice among trials would favour outliers.
_LONELY_ROWS_PER_CLUSTER, _LONELY_COLUMNS = 16, 32


def quick_plan(shape: tuple[int, int], k: int) -> QuickPlan:
    """About two passes' worth of work on a sample, or a millisecond's if that is more."""
    n, d = shape
    rows = max(_QUICK_FEWEST_ROWS, _within(COPIED_SHARE * n, _QUICK_ROWS_PER_CLUSTER, k))
    seeds = _within(_QUICK_SEED_SHARE * n, _QUICK_SEED_ROWS_PER_CLUSTER, k)
    seeds = max(seeds, _QUICK_FEWEST_SEED_ROWS)
    cycles = _QUICK_PASSES * pass_cycles(shape, k) + _QUICK_CYCLES
    is_lonely = seeds < _LONELY_ROWS_PER_CLUSTER * k and d > _LONELY_COLUMNS
    trials = 1 if is_lonely else _QUICK_TRIALS
    is_thin = rows < _THIN_ROWS_PER_CLUSTER * k
    limits = _QUICK_ITERATIONS if rows < n else _QUICK_UNSAMPLED_ITERATIONS
    iterations = _within(cycles / pass_cycles((min(rows, n), d), k), limits)
    return QuickPlan(rows, seeds, trials, iterations, is_thin, n >= _SPARE_SEARCH * seeds)


def _within(value: float, limits: tuple[int, int], unit: int = 1) -> int:
    return min(max(int(value), limits[0] * unit), limits[1] * unit)


class TwoLevelPlan(NamedTuple):
    fewest_centers: int
    rows: int  # a cluster, in the sample that is fitted
    groups: float  # times the root of K
    seed_rows: tuple[int, int]  # a cluster, at least and at most
    trials: int  # for each seed
    iterations: int  # in each group
    neighbours: int  # of its centre, that a row may then move to,
    nearby_iterations: int  # in so many iterations
    breaths: int  # such iterations for breathing
    exact_cycles: float  # for iterations over all centres


# Chosen on SIFT descriptors, token embeddings and Fashion-MNIST at K = 1,000 to 16,384: "quick" to
# pass SuperKMeans's SSE, and "auto" to come within 1% of "plain".
TWO_LEVELS = {
    "quick": TwoLevelPlan(512, 256, 1.0, (3, 8), 2, 3, 32, 2, 0, 0),
    "auto": TwoLevelPlan(2048, 512, 0.5, (64, 64), 4, 4, 64, 10, 60, 2e9),
    "thorough": TwoLevelPlan(4096, 1024, 0.25, (256, 256), 8, 12, 256, 30, 200, 2e10),
}
_MANY_CELLS = 1e5  # of the centres; with wide rows, `quick` gains from fewer centres
# Finding each centre's neighbours takes K * K steps. Past the first of these a row, `quick` has
# time for one iteration among them; past the second it gains more from one within the groups.
_CHEAP_NEIGHBOUR_STEPS, _NEIGHBOUR_STEPS = 30, 100


def two_level_plan(effort: str, shape: tuple[int, int], k: int, even: bool) -> TwoLevelPlan | None:
    """None where a fit of all centres at once is better for its time."""
    plan = TWO_LEVELS.get(effort)
    if plan is None or k == 1:
        return None
    is_wide = k * min(shape[1], 8 * k) >= _MANY_CELLS
    if not even and k < plan.fewest_centers and (effort != "quick" or not is_wide):
        return None
    if effort == "quick" and k * k > _NEIGHBOUR_STEPS * shape[0]:
        return plan._replace(iterations=plan.iterations + 1, nearby_iterations=0)
    if effort == "quick" and k * k > _CHEAP_NEIGHBOUR_STEPS * shape[0]:
        return plan._replace(nearby_iterations=1)
    if even and effort != "quick":  # a search would trade even sizes for SSE
        return plan._replace(groups=2 * plan.groups, breaths=0, exact_cycles=0)
    return plan
