"""Groups of rows, and running a small fit on each."""

from collections.abc import Callable, Sequence
from math import ceil, nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows.base import Indices
from .._rows.checks import Floats, lent_random_state
from .._rows.memory import MemoryRows
from .budgets import COPIED_SHARE
from .pool import run_each
from .progress import Teller

_SMALL_ROWS = 1 << 14  # a copy of so few is within the promise on memory, whatever their share
_REPORTS = 8  # a step


class Group(NamedTuple):
    members: Indices
    weights: Floats | None
    is_copied: bool  # else it is all rows, with no weight on the others

    def open(self, rows: MemoryRows) -> MemoryRows:
        if self.is_copied:
            return rows.subset(self.members, self.weights, alone=True)
        weights = np.zeros(rows.shape[0])
        weights[self.members] = 1 if self.weights is None else self.weights
        return rows.subset(None, weights)

    def own(self, values: NDArray[Any]) -> NDArray[Any]:
        """The members' values, from one for each row that `open` gave."""
        return values if self.is_copied else values[self.members]

    def weight(self) -> float:
        return len(self.members) if self.weights is None else float(self.weights.sum())


def grouped(
    rows: MemoryRows, labels: NDArray[Any], some: tuple[Indices, Floats] | None = None
) -> list[Group]:
    """A group for each label that has weight; or `some` rows alone, under the weights given."""
    if some is None and rows.weights is not None:
        present = np.flatnonzero(rows.weights)
        some = present, rows.weights[present]
    if some is not None:
        labels = labels[some[0]]
    sizes = np.bincount(labels)
    order = np.argsort(labels.astype(np.min_scalar_type(len(sizes))), kind="stable")
    most = max(COPIED_SHARE * rows.shape[0] / 2, _SMALL_ROWS)
    parts = [at for at in np.split(order, np.cumsum(sizes)[:-1]) if len(at)]
    if some is None:
        return [Group(at, None, len(at) <= most) for at in parts]
    return [Group(some[0][at], some[1][at], len(at) <= most) for at in parts]


class Steps:
    """Reports a known number of passes over the groups."""

    def __init__(self, tell: Teller | None, centers: Floats, count: int) -> None:
        self._tell, self.centers, self._count, self._index = tell, centers, count, 0
        self.stopped = False

    def next(self) -> None:
        self._index += 1

    def report(self, done: int, total: int) -> None:
        if self._tell and not (total - done) % ceil(total / _REPORTS):
            self.stopped = self._tell((self._index + done / total) / self._count, self.centers, nan)


class Workshop(NamedTuple):
    rows: MemoryRows
    random: np.random.RandomState
    steps: Steps

    def run[T](
        self,
        work: Callable[[int, np.random.RandomState], T],
        groups: Sequence[Group],
        counts: Sequence[int],
    ) -> list[T]:
        """`work` on each group whose count of centres is not zero, the largest jobs first."""
        seeds = self.random.randint(2**31 - 1, size=len(groups)).tolist()

        def task(index: int) -> T:
            with lent_random_state(seeds[index]) as random:
                return work(index, random)

        order = sorted(range(len(groups)), key=lambda i: -len(groups[i].members) * counts[i])
        copied = [i for i in order if counts[i] and groups[i].is_copied]
        results = {i: task(i) for i in order if counts[i] and not groups[i].is_copied}
        # Only so many groups are copied at a time as the promise on memory allows.
        sizes = np.cumsum(sorted((len(groups[i].members) for i in copied), reverse=True))
        room = max(COPIED_SHARE * self.rows.shape[0], 2 * _SMALL_ROWS)
        n_threads = min(self.rows.n_threads, max(int(np.count_nonzero(sizes <= room)), 1))
        results |= zip(copied, run_each(task, copied, n_threads, self.steps.report), strict=True)
        return [results[i] for i in sorted(results)]
