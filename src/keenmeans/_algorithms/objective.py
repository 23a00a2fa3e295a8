"""What a fit minimises. The efforts ask an `Objective`, and know nothing of its options."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._rows.assignment import Marks, MemoryAssignment, assigned
from .._rows.balanced import BalancedAssignment, Sizes
from .._rows.base import Assignment, Rows
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from .._rows.opening import assignment_of
from .lloyd import StopRule, lloyd

_GUESSES = 3  # an outlier hides only if it, or a close neighbour, is drawn in every one
_FEWEST_LANDMARKS = 16  # so that a small K still has a landmark in each large group
_LEAST_GAIN = 1e-7  # of the inertia, for a refinement to be kept: above its rounding

type Search = Callable[[MemoryAssignment, Floats], Floats]


class Objective(NamedTuple):
    """The SSE, less the farthest share `trim` of the weight (Cuesta-Albertos et al. 1997), or
    with the clusters' `sizes` limited (Bradley, Bennett and Demiriz 2000). Never both.

    The `fixed` centres come first, and only the others are chosen.
    """

    trim: float = 0.0
    sizes: Sizes | None = None
    fixed: Floats | None = None

    @property
    def n_fixed(self) -> int:
        return 0 if self.fixed is None else len(self.fixed)

    @property
    def is_plain_sse(self) -> bool:
        return not self.trim and self.sizes is None

    def assignment(self, rows: Rows) -> Assignment:
        if self.sizes is not None:
            assert isinstance(rows, MemoryRows)
            return BalancedAssignment(rows, self.sizes)
        assignment = assignment_of(rows, self.trim)
        assignment.n_fixed = self.n_fixed
        return assignment

    def inliers(self, rows: MemoryRows, k: int, random: np.random.RandomState) -> MemoryRows:
        """The rows to seed on. Seeding seeks outliers out, so those far from random rows go."""
        if not self.trim:
            return rows
        cumulative = np.cumsum(rows.all_weights())
        remoteness = np.zeros(rows.shape[0])
        for _ in range(_GUESSES):
            targets = random.random_sample(max(k, _FEWEST_LANDMARKS)) * cumulative[-1]
            landmarks = rows.take(np.searchsorted(cumulative, targets))
            remoteness += assigned(rows, landmarks).distances()
        return _without(rows, MemoryAssignment(rows, self.trim).farthest_share(remoteness))

    def refine(self, pool: Assignment, centers: Floats, stop: StopRule, search: Search) -> Floats:
        """The centres that a search for low SSE proposes, if they are better by this objective."""
        assert isinstance(pool, MemoryAssignment)
        for _ in range(2 if self.trim else 1):  # better centres trim other rows
            before = pool.labelling(centers)
            if before.inertia == 0:
                break
            if self.trim:
                pool.release()
                kept = MemoryAssignment(_without(pool.rows, before.trimmed))
                kept.n_fixed = self.n_fixed
                better = search(kept, centers)
                del kept
                better = lloyd(pool, better, stop).centers
            else:
                better = search(pool, centers)
            if pool.labelling(better).inertia < before.inertia * (1 - _LEAST_GAIN):
                centers = better
        return centers


def _without(rows: MemoryRows, trimmed: Marks) -> MemoryRows:
    """The same rows, uncopied, with no weight on those trimmed."""
    rows.release()
    return rows.subset(None, np.where(trimmed, 0.0, rows.all_weights()))
