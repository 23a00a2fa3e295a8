"""How one cluster is split in two: by the kernels on a sample, or by the textbook on all rows."""

from typing import Any, NamedTuple

import numpy as np

from .._rows.assignment import MemoryAssignment
from .._rows.base import Indices
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from .budgets import COPIED_SHARE
from .lloyd import StopRule, lloyd
from .seeding import starting_centers

# The next figures gave about scikit-learn's SSE in few passes, among a dozen settings tried on
# real data of 2 to 784 columns at K = 2, 10 and 200.
_SAMPLING = {
    "sample_rows": 4096,  # a cluster's sample: these rows,
    "sample_share": 1 / 16,  # and this share of all more,
    "most_sample_rows": 16384,  # up to what one thread can take while the others wait (not tuned)
    "heat_rows": 64,  # likewise, the part of it on which starts compete
    "heat_share": 1 / 8,
    "most_heat_rows": 1024,
    "final_passes": 6,  # the winner's descent costs at most so many passes over all rows
    "noise": 0.001,  # of the variance of a sample's mean; a smaller shift is not worth an iteration
    "momentum": 0.8,  # in a round cluster the boundary turns slowly, and always the same way
    # A cluster is uneven if rows beyond `far` times its mean squared distance hold this share of
    # its SSE. Lloyd creeps towards them before it leaps, so it gets no short cuts, and as many
    # starts again that are drawn by distance. Checked on synthetic groups with rare far ones.
    "far": 16,
    "far_share": 0.25,
}
_STARTS, _HEAT_ITERATIONS, _MOST_ITERATIONS, _UNEVEN_ITERATIONS = 4, 3, 24, 16


class Halving(NamedTuple):
    """The parameters of `BisectingKMeans` that bear on one split."""

    init: Any
    n_init: int
    max_iter: int
    tol: float

    def is_textbook(self) -> bool:
        return callable(self.init) or self.tol == 0

    def plan(self) -> dict[str, float]:
        """The kernels' `HalvingPlan`."""
        return _SAMPLING | {
            "starts": _STARTS * self.n_init,
            "by_distance": self.init == "k-means++",
            "heat_iterations": min(self.max_iter, _HEAT_ITERATIONS),
            "most_iterations": min(self.max_iter, _MOST_ITERATIONS),
            "uneven_iterations": min(self.max_iter, _UNEVEN_ITERATIONS),
            "tol": self.tol,
        }

    def textbook_pair(
        self, rows: MemoryRows, random: np.random.RandomState, members: Indices, variance: float
    ) -> Floats:
        """The best of `n_init` descents on all rows of one cluster."""
        n, d = rows.shape
        if len(members) < n:
            weights = np.ones(len(members)) if rows.weights is None else rows.weights[members]
            if callable(self.init) or len(members) <= COPIED_SHARE * n:
                rows = rows.subset(members, weights)
            else:
                rows = rows.subset(None, np.bincount(members, weights, n))
        stop, assignment = StopRule(self.max_iter, self.tol * variance / d), MemoryAssignment(rows)
        starts = (starting_centers(rows, self.init, 2, random) for _ in range(self.n_init))
        best = min((lloyd(assignment, at, stop).centers for at in starts), key=assignment.cost_of)
        rows.release()
        return best.copy()
