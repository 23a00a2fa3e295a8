"""What `verbose` shows and `callback` receives, and the early end that it may ask for."""

from collections.abc import Callable
from math import log, nan
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
lazy from tqdm.auto import tqdm

from .._rows.base import Assignment
from .._rows.checks import Floats
from .budgets import REPORT_CYCLES
from .lloyd import Descent, StopRule, Watcher

_BAR = "{desc:8} {percentage:3.0f}%|{bar}| {elapsed}"
_UNFINISHED = 0.99  # of its span, that a descent may claim before it ends


class _Step(NamedTuple):
    run: int  # which of the `n_init` runs, from 0
    phase: str  # "seeding", "sample" (a descent on one), "search" or "final" (on all rows)
    iteration: int  # within this descent or phase, from 1
    inertia: float  # of this iteration's labels, before the centres moved; NaN if not known
    shift: float  # summed squared movement of the centres; NaN outside a descent
    centers: NDArray[Any]  # a copy, after the move; while seeding, the seeds so far repeat


class Progress(_Step):
    """One Lloyd iteration, or one step of a long seeding or search."""

    share: float  # of the whole fit that is done: an estimate that rises to 1


type Callback = Callable[[Progress], object]
type Teller = Callable[[float, Floats, float], bool]  # share of the phase, centres, inertia: stop?


class Reporter:
    """Follows one fit. Each phase says what share of a run is done at its end."""

    def __init__(
        self,
        n_clusters: int,
        dtype: np.dtype[Any],
        n_runs: int = 1,
        verbose: bool = False,
        callback: Callback | None = None,
    ) -> None:
        self._k, self._dtype, self._n_runs, self._callback = n_clusters, dtype, n_runs, callback
        self._bar = tqdm(total=1.0, bar_format=_BAR) if verbose else None
        self._silent = not verbose and callback is None
        self._run, self._reached, self._share = 0, 0.0, 0.0
        self.stopped = False  # the callback raised StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._bar is not None:
            if not (failure or self.stopped):
                self._bar.n = 1.0
            self._bar.close()

    def begin_run(self, index: int) -> None:
        self._run, self._reached = index, 0.0

    def teller(self, phase: str, until: float, cycles: float) -> Teller | None:
        """For seeding or a search, if it is long enough to be worth telling of."""
        span, count = self._span(until), 0
        if self._silent or cycles < REPORT_CYCLES:
            return None

        def tell(done: float, centers: Floats, inertia: float) -> bool:
            nonlocal count
            count += 1
            centers = np.resize(centers, (self._k, centers.shape[1]))
            return self._report(span, done, phase, count, inertia, nan, centers)

        return tell

    def watcher(self, phase: str, until: float, stop: StopRule) -> Watcher | None:
        """For a descent."""
        span, first_shift = self._span(until), 0.0
        if self._silent:
            return None

        def watch(assignment: Assignment, step: Descent) -> bool:
            nonlocal first_shift
            inertia, first_shift = assignment.inertia(), first_shift or step.shift
            if self._bar is not None:
                self._bar.write(_lines(phase, step, inertia, stop))
            done = _share_done(step, first_shift, stop)
            is_cut = phase == "final" and done == 1 and not step.converged  # no search follows
            return self._report(
                (1.0, 1.0) if is_cut else span,
                done,
                phase,
                step.n_iter,
                inertia,
                step.shift,
                step.centers,
            )

        return watch

    def _span(self, until: float) -> tuple[float, float]:
        start, self._reached = self._reached, until
        return start, until

    def _report(
        self,
        span: tuple[float, float],
        done: float,
        phase: str,
        iteration: int,
        inertia: float,
        shift: float,
        centers: Floats,
    ) -> bool:
        if self.stopped:
            return True
        of_run = span[1] - (span[1] - span[0]) * (1 - done)
        self._share = max(self._share, (self._run + of_run) / self._n_runs)
        if self._bar is not None:
            self._bar.desc = phase
            self._bar.update(self._share - self._bar.n)
        if self._callback is not None:
            step = Progress(
                self._run, phase, iteration, inertia, shift, centers.astype(self._dtype)
            )
            step.share = self._share
            try:
                self._callback(step)
            except StopIteration:
                self.stopped = True
        return self.stopped


def _share_done(step: Descent, first_shift: float, stop: StopRule) -> float:
    """By iterations, or by how far the shift has fallen toward the tolerance, in logarithms."""
    if step.converged or step.n_iter == stop.max_iter:
        return 1.0
    fallen = 0.0
    if 0 < stop.tolerance < step.shift < first_shift:
        fallen = (log(first_shift) - log(step.shift)) / (log(first_shift) - log(stop.tolerance))
    return _UNFINISHED * max(step.n_iter / stop.max_iter, fallen**2)  # it falls fastest at first


def _lines(phase: str, step: Descent, inertia: float, stop: StopRule) -> str:
    """scikit-learn's messages."""
    index = step.n_iter - 1
    lines = [f"Iteration {index}, inertia {inertia}."]
    if not index:
        lines.insert(0, "Initialization complete" + " (on a sample)" * (phase == "sample"))
    if step.shift == 0:
        lines.append(f"Converged at iteration {index}: strict convergence.")
    elif step.converged:
        lines.append(
            f"Converged at iteration {index}: center shift {step.shift} within "
            f"tolerance {stop.tolerance}."
        )
    return "\n".join(lines)
