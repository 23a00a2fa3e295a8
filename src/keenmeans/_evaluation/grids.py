"""Rows whose columns hold a few values each: flags and ratings, or groups of equal rows."""

import numpy as np

from keenmeans._algorithms.functions import k_means
from keenmeans._evaluation.sweep import Fit, count_distinct
from keenmeans._evaluation.valleys import GAP_STEPS

# Repeated rows are clusters if independent columns would put this share of the rows elsewhere: two
# equal groups give a half, and ratings that merely go together about a fifth.
VACANT_SHARE = 1 / 3
# The longest rating scale in common use runs from 0 to 10.
MOST_LEVELS = 11
# A judgement: an unpopular rating keeps this share of the lower peak beside it, and a gap does not.
DIP_DEPTH = 0.1
# Columns go together if each of these shuffles adds this share to the SSE, or takes it from what
# the clusters explain. One shuffle of synthetic independent ratings sometimes did so by chance.
SHUFFLES, SHUFFLE_LOSS = 5, 0.1


def are_repeated_groups(rows: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the distinct rows, which `labels` numbers, are clusters and not the cells of a grid.

    Flags and ratings fill a grid of even steps. Groups leave most of it vacant, or have no steps.
    """
    sizes = np.bincount(labels)
    places = np.zeros(len(sizes), dtype=int)
    places[labels] = np.arange(len(labels))
    chances, stepped = np.ones(len(sizes)), False
    for column in rows[places].T:
        values, levels = np.unique(column, return_inverse=True)
        chances *= np.bincount(levels, sizes)[levels] / len(labels)
        stepped |= len(values) > 1 and not _has_gap(values)
    return bool(sizes.min() > 1 and (not stepped or 1 - chances.sum() >= VACANT_SHARE))


def are_independent_scales(rows: np.ndarray, fit: Fit, rng: np.random.RandomState) -> bool:
    """Whether every column is a flag or rating, and `fit` suits the columns shuffled as well.

    An unpopular rating is thin ground, but parts no groups unless other columns go with it.
    """
    if not all(map(_is_scale, rows.T)):
        return False
    explained = len(rows) * rows.var(axis=0, dtype=np.float64).sum() - fit.sse
    limit = fit.sse + SHUFFLE_LOSS * min(fit.sse, explained)
    shuffles = (np.column_stack([*map(rng.permutation, rows.T)]) for _ in range(SHUFFLES))
    return any(_sse(shuffled, len(fit.centers), rng) <= limit for shuffled in shuffles)


def _sse(rows: np.ndarray, k: int, rng: np.random.RandomState) -> float:
    return k_means(rows, k, random_state=rng)[2] if count_distinct(rows, k + 1) > k else 0.0


def _has_gap(values: np.ndarray) -> bool:
    steps = np.diff(values.astype(np.float64))
    return len(steps) > 1 and bool(steps.max() > GAP_STEPS * steps.min())


def _is_scale(column: np.ndarray) -> bool:
    values, counts = np.unique(column, return_counts=True)
    if len(values) > MOST_LEVELS or _has_gap(values):
        return False
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    return bool((counts >= DIP_DEPTH * peaks).all())
