"""Breathing k-means (Fritzke 2020, arXiv 2006.15666), for data of any size."""

import numpy as np

from .._rows.assignment import MemoryAssignment
from .._rows.checks import FLOAT64, Floats, Matrix
from .._rows.dense import DenseRows
from .lloyd import StopRule, lloyd

_LEAST_GAIN = 1e-4  # of the SSE, for a breath to count as a success
_INHALE_ITERATIONS, _EXHALE_ITERATIONS = 5, 12  # four times as many did no better for their cost
_SPLIT_OFFSET = 0.1  # a new centre starts this part of the way to one of its cluster's rows
_OUTLIER_SHARE = 0.25  # of its cluster's error; such a row is not left to chance
_DEPTH, _MIN_DEPTH = 0.1, 4  # the first breath adds this share of the centres, or this many
_OVERHEAD_ITERATIONS = 6  # what a breath costs besides its descents


def breathe(
    pool: MemoryAssignment,
    centers: Floats,
    tolerance: float,
    iterations: float,
    persistent: bool,
    random: np.random.RandomState,
) -> Floats:
    """Add centres where the error is largest and remove the least useful, fewer after each
    failure, for about this many Lloyd iterations. If `persistent`, go on at a depth of one.
    """
    k = len(centers)
    depth = min(max(_MIN_DEPTH, int(k * _DEPTH)), k, pool.rows.shape[0] - k)
    best, least = centers, pool.cost_of(centers)
    while depth and iterations > 0 and least > 0:
        centers = _split_worst(pool, centers, depth, random)
        added = len(centers) - k
        centers, inhaled, *_ = lloyd(pool, centers, StopRule(_INHALE_ITERATIONS, tolerance))
        centers = _drop_least_useful(pool, centers, added)
        centers, exhaled, *_ = lloyd(pool, centers, StopRule(_EXHALE_ITERATIONS, tolerance))
        iterations -= inhaled + exhaled + _OVERHEAD_ITERATIONS
        inertia = pool.cost_of(centers)
        if inertia < least * (1 - _LEAST_GAIN):
            best, least = centers, inertia
        else:
            depth = max(added * 2 // 3, persistent)
    return best


def _split_worst(
    pool: MemoryAssignment, centers: Floats, count: int, random: np.random.RandomState
) -> Floats:
    labels = pool.label(centers)
    costs = pool.rows.weighted(pool.distances())
    errors = np.bincount(labels, costs, len(centers))
    worst = np.argsort(-errors, kind="stable")[:count]
    worst = worst[errors[worst] > 0]
    guides = np.empty(len(worst), np.intp)
    for i, cluster in enumerate(worst):
        members = np.flatnonzero(labels == cluster)
        own = costs[members]
        cumulative = np.cumsum(own)
        guides[i] = members[np.searchsorted(cumulative, random.random_sample() * cumulative[-1])]
        if own.max() > _OUTLIER_SHARE * cumulative[-1]:
            guides[i] = members[own.argmax()]
    added = centers[worst] + _SPLIT_OFFSET * (pool.rows.take(guides) - centers[worst])
    return np.concatenate([centers, pool.rows.as_centers(added)])


def _drop_least_useful(pool: MemoryAssignment, centers: Floats, count: int) -> Floats:
    labels = pool.label(centers, descending=True)
    losses = pool.rows.weighted(pool.runner_up_distances() - pool.distances())
    utilities = np.bincount(labels, losses, len(centers))
    points = DenseRows(Matrix(centers, FLOAT64), n_threads=pool.rows.n_threads)
    kept = np.ones(len(centers), bool)
    frozen: set[int] = set()
    for cluster in np.argsort(utilities, kind="stable").tolist():
        if cluster in frozen:
            continue
        kept[cluster] = False
        count -= 1
        if not count:
            break
        # Two close centres each look spare, but only while the other stays.
        apart = points.distances_to(centers[cluster : cluster + 1])
        apart[~kept] = np.inf
        frozen.add(int(apart.argmin()))
    return centers[kept]
