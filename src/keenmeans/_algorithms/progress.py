"""What `verbose` prints and `callback` receives."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .._rows.base import Assignment
from .lloyd import Descent, StopRule, Watcher


class Progress(NamedTuple):
    """One Lloyd iteration."""

    run: int  # which of the `n_init` runs, from 0
    phase: str  # "final" for a descent on all rows; "sample" for one on a sample
    iteration: int  # within this descent, from 1
    inertia: float  # of this iteration's labels, before the centres moved
    shift: float  # summed squared movement of the centres
    centers: NDArray[Any]  # a copy, after the move


class Reporter(NamedTuple):
    run: int
    verbose: bool
    callback: Callable[[Progress], object] | None

    def say(self, message: str) -> None:
        if self.verbose:
            print(message)

    def watcher(self, phase: str, stop: StopRule) -> Watcher | None:
        if not (self.verbose or self.callback is not None):
            return None

        def watch(assignment: Assignment, step: Descent) -> None:
            inertia, index = assignment.inertia(), step.n_iter - 1
            if step.n_iter == 1:
                self.say("Initialization complete" + (" (on a sample)" * (phase == "sample")))
            self.say(f"Iteration {index}, inertia {inertia}.")
            if step.shift == 0:
                self.say(f"Converged at iteration {index}: strict convergence.")
            elif step.converged:
                self.say(
                    f"Converged at iteration {index}: center shift {step.shift} within "
                    f"tolerance {stop.tolerance}."
                )
            if self.callback is not None:
                centers = step.centers.astype(assignment.rows.dtype)
                self.callback(Progress(self.run, phase, step.n_iter, inertia, step.shift, centers))

        return watch
