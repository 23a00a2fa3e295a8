"""Greedy k-means++ (Arthur and Vassilvitskii 2007)."""

from math import log
from typing import NamedTuple

import numpy as np

from .._rows.assignment import assigned
from .._rows.base import Indices
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from .budgets import REPORT_CYCLES, pass_cycles
from .progress import Teller


class Seeds(NamedTuple):
    rows: Indices
    costs: Floats  # the SSE with each seed and those before it


def plusplus(
    rows: MemoryRows,
    count: int,
    random: np.random.RandomState,
    n_trials: int | None = None,
    around: Floats | None = None,
    tell: Teller | None = None,
) -> Seeds:
    """Seeds, drawn with the same numbers from `random` as in scikit-learn.

    They keep away from the centres in `around`. Once no cost is left, the last is repeated.
    """
    n_trials = n_trials or usual_trials(count)
    distances = None if around is None else assigned(rows, around).distances()
    seeder = rows.seeder(n_trials, count)
    chosen, costs = np.empty(count, np.intp), np.zeros(count + 1)
    if distances is None:
        chosen[0], done = seeder.begin(random.random_sample()), 1
    else:
        seeder.begin_around(distances)
        done = 0
    stride = count if tell is None else 1 + int(REPORT_CYCLES / pass_cycles(rows.shape, n_trials))
    while True:
        end = min(done + stride, count)
        uniforms = random.random_sample((end - done) * n_trials)
        chosen[done:end], costs[done : end + 1] = seeder.extend(uniforms)
        rows.check()
        if end == count:
            break
        if tell and tell(end / count, rows.take(chosen[:end]), costs[end]):
            chosen[end:] = random_rows(rows, count - end, random)
            break
        done = end
    return Seeds(chosen, costs[1:])


def usual_trials(count: int) -> int:
    """scikit-learn's number of candidates for each seed."""
    return 2 + int(log(count))


def random_rows(rows: MemoryRows, count: int, random: np.random.RandomState) -> Indices:
    """Rows drawn by weight, and repeated only if too few have any."""
    weights = rows.all_weights()
    size = min(count, rows.n_present())
    chosen = random.choice(len(weights), size, replace=False, p=weights / weights.sum())
    return np.resize(chosen, count).astype(np.intp)
