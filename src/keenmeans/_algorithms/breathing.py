"""Breathing k-means (Fritzke 2020, arXiv 2006.15666), for data of any size."""

import numpy as np

from .._rows.assignment import MemoryAssignment
from .._rows.base import Indices, Labels
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from .lloyd import StopRule, lloyd
from .merging import nearest_others
from .progress import Teller

_LEAST_GAIN = 1e-4  # of the SSE, for a breath to count as a success
_INHALE_ITERATIONS, _EXHALE_ITERATIONS = 5, 12  # four times as many did no better for their cost
_SPLIT_OFFSET = 0.1  # a new centre starts this part of the way to one of its cluster's rows
_OUTLIER_SHARE = 0.25  # of its cluster's mass; such a row is not left to chance
_DEPTH, _MIN_DEPTH = 0.1, 4  # the first breath adds this share of the centres, or this many
# Where the centres leave this share of the spread, as among embeddings, no cluster is waiting to be
# found: each breath after the first gained under half a percent.
_SHAPELESS = 0.6
_OVERHEAD_ITERATIONS = 6  # what a breath costs besides its descents


def breathe(
    pool: MemoryAssignment,
    centers: Floats,
    stop: StopRule,
    iterations: float,
    persistent: bool,
    random: np.random.RandomState,
    tell: Teller | None = None,
) -> Floats:
    """Add centres where the error is largest and remove the least useful, fewer after each
    failure, for about this many Lloyd iterations. If `persistent`, go on at a depth of one.
    """
    k, allowed = len(centers), iterations
    depth = min(max(_MIN_DEPTH, int(k * _DEPTH)), k, max(pool.rows.shape[0] + pool.n_fixed - k, 0))
    best, least = centers, pool.cost_of(centers)
    if not persistent and least > _SHAPELESS * pool.rows.spread():
        iterations = allowed = 1
    while depth and iterations > 0 and least > 0:
        held = [_split_worst(pool, centers, depth, random)]  # no name keeps a start alive
        if not (added := len(held[0]) - k):
            break
        del centers
        centers, inhaled, *_ = lloyd(pool, held.pop(), stop._replace(max_iter=_INHALE_ITERATIONS))
        held = [_drop_least_useful(pool, centers, added)]
        del centers
        centers, exhaled, *_ = lloyd(pool, held.pop(), stop._replace(max_iter=_EXHALE_ITERATIONS))
        iterations -= inhaled + exhaled + _OVERHEAD_ITERATIONS
        inertia = pool.cost_of(centers)
        if inertia < least * (1 - _LEAST_GAIN):
            best, least = centers, inertia
        else:
            depth = max(added * 2 // 3, persistent)
        if tell and tell(min(1 - iterations / allowed, 1), best, least):
            break
    return best


def _split_worst(
    pool: MemoryAssignment, centers: Floats, count: int, random: np.random.RandomState
) -> Floats:
    labels = pool.label(centers)
    costs = pool.rows.weighted(pool.distances())
    errors = np.bincount(labels, costs, len(centers))
    worst = np.argsort(-errors, kind="stable")[:count]
    worst = worst[errors[worst] > 0]
    return np.concatenate([centers, split(pool.rows, centers, labels, costs, worst, random)])


def split(
    rows: MemoryRows,
    centers: Floats,
    labels: Labels,
    masses: Floats,
    clusters: Indices,
    random: np.random.RandomState,
) -> Floats:
    """A twin for each of these clusters' centres, a little toward a row drawn by its mass."""
    if not len(clusters):
        return centers[:0]
    is_split = np.zeros(len(centers), bool)
    is_split[clusters] = True
    members = np.flatnonzero(is_split[labels] & (masses > 0))
    members = members[np.argsort(labels[members], kind="stable")]
    owners, masses = labels[members], masses[members]
    # Each cluster's shares add up to one, so a draw from each unit is a draw from each cluster.
    shares = masses / np.bincount(owners, masses)[owners]
    marks = np.arange(len(clusters)) + random.random_sample(len(clusters))
    drawn = np.cumsum(shares).searchsorted(marks).clip(max=len(members) - 1)
    large = np.flatnonzero(shares > _OUTLIER_SHARE)
    for at in large[np.argsort(shares[large], kind="stable")].tolist():
        drawn[np.count_nonzero(clusters < owners[at])] = at
    starts = centers[owners[drawn]]
    return rows.as_centers(starts + _SPLIT_OFFSET * (rows.take(members[drawn]) - starts))


def _drop_least_useful(pool: MemoryAssignment, centers: Floats, count: int) -> Floats:
    labels = pool.label(centers, descending=True)
    losses = pool.rows.weighted(pool.runner_up_distances() - pool.distances())
    utilities = np.bincount(labels, losses, len(centers))[pool.n_fixed :]
    ranked = np.argsort(utilities, kind="stable") + pool.n_fixed
    others = nearest_others(centers, pool.rows.n_threads)[0].tolist()
    dropped: set[int] = set()
    needed: set[int] = set()
    for cluster in ranked.tolist():
        # Two close centres each look spare, but only while the other stays.
        if cluster not in needed and others[cluster] not in dropped:
            dropped.add(cluster)
            needed.add(others[cluster])
            if len(dropped) == count:
                break
    kept = np.ones(len(centers), bool)
    kept[list(dropped)] = False
    kept[ranked[kept[ranked]][: count - len(dropped)]] = False
    return centers[kept]
