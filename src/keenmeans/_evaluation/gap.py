"""The gap statistic of Tibshirani, Walther and Hastie (2001)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from keenmeans._algorithms.batch import k_means_batch
from keenmeans._algorithms.parameters import RULES, among, check_parameters, whole
from keenmeans._evaluation.sweep import as_ks, count_distinct, sweep
from keenmeans._rows.checks import as_dense, as_random_state

# Work on this many cells takes milliseconds, so Ctrl-C is heard between blocks.
_CELLS_AT_ONCE = 1 << 18
_RULES = RULES | {"n_refs": whole(2), "reference": among("pca", "box")}
_thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds
_BATCH_CELLS = 1 << 20  # of the references that are fitted side by side: 8 MB


@dataclass(frozen=True, eq=False)
class GapStatistic:
    """The gap curve; each array has one entry per K in `ks`.

    Attributes
    ----------
    ks : the values of K, ascending.
    log_sse : log SSE of the data.
    reference_log_sse : the mean, over the reference sets, of their log SSE.
    standard_error : the standard deviation of those logs, times sqrt(1 + 1 / n_refs).
    """

    ks: np.ndarray
    log_sse: np.ndarray
    reference_log_sse: np.ndarray
    standard_error: np.ndarray

    @property
    def gap(self) -> np.ndarray:
        """How far the data's log SSE lies below that of structureless data."""
        with np.errstate(invalid="ignore"):  # NaN if all rows are the same.
            return self.reference_log_sse - self.log_sse

    @property
    def k(self) -> int:
        """The smallest K whose gap is within one standard error of the next, else the last K."""
        gap = self.gap
        settled = np.append(gap[:-1] >= gap[1:] - self.standard_error[1:], True)
        return int(self.ks[settled.argmax()])


def gap_statistic(
    X: Any,
    ks: Iterable[int] = range(1, 11),
    *,
    n_refs: int = 20,
    reference: str = "pca",
    random_state: Any = None,
) -> GapStatistic:
    """Compare the SSE at each K with that of uniform data of the same extent.

    Parameters
    ----------
    X : dense array-like of shape (n_samples, n_features). Every row is used.
    ks : the values of K to try. Include 1 to allow the answer "no clusters".
    n_refs : the number of reference sets; each is as large as X and is fitted at every K.
    reference : "pca" draws from a box along the principal axes of X, "box" along its columns.
    random_state : None, an int or a RandomState.

    References
    ----------
    R. Tibshirani, G. Walther and T. Hastie, "Estimating the number of clusters in a data set
    via the gap statistic", J. R. Statist. Soc. B 63 (2001), 411-423.
    """
    given = {"n_refs": n_refs, "reference": reference, "random_state": random_state}
    check_parameters("gap_statistic", given, _RULES)
    X, ks, rng = as_dense(X), as_ks(ks, "gap_statistic"), as_random_state(random_state)
    n_distinct = count_distinct(X, ks[-1] + 1)
    if n_distinct <= ks[-1]:
        raise ValueError(
            f"The gap needs more distinct rows than clusters: X has {n_distinct}, "
            f"and ks goes up to {ks[-1]}."
        )
    sse = [fit.sse for fit in sweep(X, ks, rng).values()]
    return gap_curve(X, ks, sse, rng, n_refs=n_refs, reference=reference)


def gap_curve(
    X: np.ndarray,
    ks: list[int],
    sse: list[float],
    rng: np.random.RandomState,
    *,
    n_refs: int,
    reference: str,
) -> GapStatistic:
    """The gap of rows whose `sse` at each of `ks` is already known."""
    sides = _box_sides(X, reference)
    # SSE ignores rotation and shift, so the box need not be turned back onto the data.
    # Plain fits: a search takes several times as long, and seldom changes the K picked.
    reference_sse = np.empty((n_refs, len(ks)))
    together = min(max(_BATCH_CELLS // (len(X) * len(sides)), 1), n_refs)
    room = np.empty((together, len(X), len(sides)))
    for first in range(0, n_refs, together):
        uniform = room[: n_refs - first]
        for block in _blocks(uniform.reshape(-1, len(sides))):
            block[:] = rng.uniform(size=block.shape) * sides
        for column, k in enumerate(ks):
            inertia = k_means_batch(uniform, k, random_state=rng, effort="plain")[2]
            reference_sse[first : first + together, column] = inertia
    with np.errstate(divide="ignore", invalid="ignore"):  # An exact fit has an infinite gap.
        logs = np.log(reference_sse)
        error = logs.std(axis=0) * np.sqrt(1 + 1 / n_refs)
        return GapStatistic(np.array(ks), np.log(sse), logs.mean(axis=0), error)


def _blocks(X: np.ndarray) -> list[np.ndarray]:
    step = max(1, _CELLS_AT_ONCE // X.shape[1])
    return [X[start : start + step] for start in range(0, len(X), step)]


def _box_sides(X: np.ndarray, reference: str) -> np.ndarray:
    if reference == "box":
        return _extents(_blocks(X))
    mean = sum(block.sum(axis=0, dtype=np.float64) for block in _blocks(X)) / len(X)
    # Idle BLAS threads spin, and would slow the fits that follow fourfold.
    with _thread_pools().limit(limits=1, user_api="blas"):
        if len(X) <= X.shape[1]:
            scores, scales, _ = np.linalg.svd(X - mean, full_matrices=False)
            return np.ptp(scores * scales, axis=0)
        centered = (block - mean for block in _blocks(X))
        axes = np.linalg.eigh(sum(block.T @ block for block in centered))[1][:, ::-1].copy()
        return _extents((block - mean) @ axes for block in _blocks(X))


def _extents(blocks: Iterable[np.ndarray]) -> np.ndarray:
    ends = [end for block in blocks for end in (block.min(axis=0), block.max(axis=0))]
    return np.ptp(np.array(ends, np.float64), axis=0)
