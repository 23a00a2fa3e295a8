"""Lloyd's algorithm: the one loop behind every kind of data, metric and effort."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from .._rows.base import Assignment, Totals
from .._rows.checks import Floats

# Nesterov's. On six real sets, 0.7 to 0.9 about halved the iterations and ended up to 0.8% lower.
MOMENTUM = 0.75
_LONGEST_LEAD = 100  # iterations; only plain ones are sure to converge


class StopRule(NamedTuple):
    max_iter: int
    tolerance: float  # on the summed squared shift of the centres
    momentum: float = 0.0  # rows are labelled this share of the means' last step ahead of them


class Descent(NamedTuple):
    centers: Floats
    n_iter: int
    converged: bool
    shift: float  # in the last iteration


type Watcher = Callable[[Assignment, Descent], bool]  # True ends the descent


def lloyd(
    assignment: Assignment, centers: Floats, stop: StopRule, watch: Watcher | None = None
) -> Descent:
    """Alternate assignment and mean updates until `stop` is met (Lloyd 1982)."""
    assignment.restart()
    last_refill, ahead = inf, centers
    for iteration in range(1, stop.max_iter + 1):
        totals = assignment.update(ahead)
        moved, shift, n_empty = assignment.means(totals, ahead)
        refilled = False
        if n_empty:
            inertia = assignment.inertia()
            # A refill lowers the inertia, unless all that is left of it is rounding.
            if inertia == 0:
                shift = 0.0
            elif inertia < last_refill:
                del moved
                moved, shift, _ = assignment.means(_refill(assignment, totals), ahead)
                refilled, last_refill = True, inertia
        converged = shift == 0 or (shift <= stop.tolerance and not refilled)
        # The first step, from seeds, and a refill say nothing of the way ahead.
        leads = stop.momentum and 1 < iteration < min(stop.max_iter, _LONGEST_LEAD)
        if leads and not (converged or n_empty):
            ahead = assignment.rows.ahead_of(moved, centers, stop.momentum)
            centers = moved
        else:
            centers = ahead = moved if shift else ahead
        halted = watch and watch(assignment, Descent(centers, iteration, converged, shift))
        if converged or halted:
            break
    return Descent(centers, iteration, converged, shift)


def _refill(assignment: Assignment, totals: Totals) -> Totals:
    """Give each empty cluster one of the rows that are farthest from their centres."""
    sums, weights = totals.sums.copy(), totals.weights.copy()
    empty = np.flatnonzero(weights[assignment.n_fixed :] <= 0) + assignment.n_fixed
    far = assignment.farthest(len(empty))
    points = assignment.rows.offsets(far.points)
    for cluster, point, weight, donor in zip(empty, points, far.weights, far.labels, strict=False):
        sums[cluster], weights[cluster] = point * weight, weight
        sums[donor] -= sums[cluster]
        weights[donor] -= weight
    weights[weights < totals.weights * 1e-12] = 0  # a donor that gave all it had
    return Totals(sums, weights)
