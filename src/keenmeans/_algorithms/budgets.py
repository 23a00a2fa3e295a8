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
    patience: int  # failed swaps in a row, per cluster
    breaths: float  # Lloyd iterations for breathing
    exact_cycles: float  # for the optimum of one column

    def rows(self, k: int) -> int:
        return max(self.fewest_rows, self.rows_per_cluster * k)

    def swap_work(self, shape: tuple[int, int], k: int) -> float:
        return self.swap_cycles + self.swap_passes * pass_cycles(shape, k)


BUDGETS = {
    "quick": Budget(0, 0, 1e6, 10, 4, 20, 0),
    "auto": Budget(4096, 64, 2e6, 80, 12, 40, 5e7),
    "thorough": Budget(16384, 512, 2.5e7, 120, 60, 200, inf),
}


class QuickPlan(NamedTuple):
    rows: int
    seed_rows: int
    seed_trials: int
    iterations: int
    is_thin: bool  # the sample's means are so noisy that one step on all rows is worth its cost


def quick_plan(shape: tuple[int, int], k: int) -> QuickPlan:
    """About two passes' worth of work on a sample, or a millisecond's if that is more."""
    n, d = shape
    rows = max(4096, min(256 * k, max(int(COPIED_SHARE * n), 16 * k)))
    affordable = (1.25 * pass_cycles(shape, k) + 5e6) / pass_cycles((min(rows, n), d), k)
    seeds = min(seed_rows(k), max(SEED_ROWS, 8 * k, n // 16))
    # With few rows in many columns, a seed's gain is mostly its own distance, so a choice among
    # trials would favour outliers.
    trials = 1 if seeds < 16 * k and d > 32 else 4
    return QuickPlan(rows, seeds, trials, min(max(round(affordable), 5), 18), rows < 128 * k)


class TwoLevelPlan(NamedTuple):
    rows: int  # a cluster, in the sample that is fitted
    groups: float  # times the root of K
    seed_rows: int  # a cluster
    trials: int  # for each seed
    iterations: int  # in each group
    neighbours: int  # of its centre, that a row may then move to,
    nearby_iterations: int  # in so many iterations
    exact_cycles: float  # for iterations over all centres


# Chosen on SIFT descriptors, token embeddings and Fashion-MNIST at K = 1,000 to 16,384: "quick" to
# pass SuperKMeans's SSE, and "auto" to come within 1% of "plain".
TWO_LEVELS = {
    "quick": TwoLevelPlan(256, 1.0, 8, 2, 3, 32, 2, 0),
    "auto": TwoLevelPlan(512, 0.5, 64, 4, 4, 128, 20, 2e9),
    "thorough": TwoLevelPlan(1024, 0.25, 256, 8, 12, 256, 60, 2e10),
}
# Further iterations would trade even sizes for SSE.
_EVEN = {"groups": 1.0, "neighbours": 64, "nearby_iterations": 10, "exact_cycles": 0}
# Finding each centre's neighbours takes K * K steps. Past this many a row, `quick` gains more from
# two further iterations within the groups.
_NEIGHBOUR_STEPS = 100


def two_level_plan(effort: str, shape: tuple[int, int], k: int, even: bool) -> TwoLevelPlan | None:
    """None where a fit of all centres at once is better for its time."""
    plan = TWO_LEVELS.get(effort) if k >= (2 if even else 2048) else None
    if plan and effort == "quick" and k * k > _NEIGHBOUR_STEPS * shape[0]:
        return plan._replace(iterations=plan.iterations + 2, nearby_iterations=0)
    return plan._replace(**_EVEN) if plan and even and effort == "auto" else plan
