"""Lloyd's algorithm: the one loop behind every kind of data, metric and effort."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from .._rows.base import Assignment, Totals
from .._rows.checks import Floats


class StopRule(NamedTuple):
    max_iter: int
    tolerance: float  # on the summed squared shift of the centres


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
    last_refill = inf
    for iteration in range(1, stop.max_iter + 1):
        totals = assignment.update(centers)
        moved, shift, n_empty = assignment.means(totals, centers)
        refilled = False
        if n_empty:
            inertia = assignment.inertia()
            # A refill lowers the inertia, unless all that is left of it is rounding.
            if inertia == 0:
                shift = 0.0
            elif inertia < last_refill:
                moved, shift, _ = assignment.means(_refill(assignment, totals), centers)
                refilled, last_refill = True, inertia
        if shift:
            centers = moved
        converged = shift == 0 or (shift <= stop.tolerance and not refilled)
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
