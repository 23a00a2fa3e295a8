"""A start for thousands of centres, from small fits in groups of rows: n sqrt(K) work, not n K.

The rows are cut into even groups. Each group offers seeds and says what they would gain, the best
K offers are taken, and each group descends from its own. All this only proposes centres.
"""

from math import ceil, inf, sqrt
from typing import NamedTuple

import numpy as np

from .._rows.assignment import MemoryAssignment, assigned
from .._rows.base import Assignment, Labels
from .._rows.checks import Floats
from .._rows.dense import DenseRows
from .._rows.memory import MemoryRows
from .._rows.nearby import NearbyAssignment
from .._rows.screens import INT16_COLUMNS
from .._rows.survey import MemorySurvey
from .breathing import breathe, split
from .budgets import TwoLevelPlan
from .lloyd import MOMENTUM, Descent, StopRule, lloyd
from .merging import merge_down
from .offers import Seeds, seeds_by_error, seeds_by_rows
from .plusplus import random_rows
from .progress import Teller
from .workshop import Group, Steps, Workshop, grouped

_HEAD_ROWS, _HEAD_ITERATIONS = 64, 4  # a group; ten times the work lowered the SSE by 0.2%
# A cluster gives up its centre to one this many times as heavy. From 2.5 to 6, a lower figure
# traded 0.2% of SSE for 2% fewer missed neighbours.
_UNEVEN = 4.0
_UNGROUPED_EVENINGS = 10  # groups even the sizes out by themselves, and need only one
# Clusters of so few rows are tried, the smallest first, at this share of the cost of the heads.
_FRAIL_ROWS, _FRAIL_SHARE = 8, 0.3
_PARTS = 8  # in which a search's progress is told
_SAME = 1e-12  # the rounding of a mean
_FEWEST_GROUPED = 64  # centres; fewer are hardly quicker in groups


class _Fit(NamedTuple):
    centers: Floats
    weights: Floats
    labels: Labels  # before the last move


def two_level_centers(
    rows: MemoryRows,
    k: int,
    plan: TwoLevelPlan,
    even: bool,
    random: np.random.RandomState,
    tell: Teller | None = None,
) -> Floats:
    """`even` spends the centres by rows, not by error."""
    n_groups = ceil(plan.groups * sqrt(k)) if k >= _FEWEST_GROUPED else 1
    survey = MemorySurvey(rows)
    heads = _heads(survey.glance(_HEAD_ROWS * n_groups, random), n_groups, random)
    n_steps = 2 + bool(plan.nearby_iterations) + bool(plan.breaths)
    shop = Workshop(rows, random, Steps(tell, heads, n_steps))
    if even:
        groups = grouped(rows, rows.predict(heads))
        seeds = seeds_by_rows(shop, groups, k)
    else:
        census = survey.census(heads)
        groups = grouped(rows, survey.labels)
        seeds = seeds_by_error(shop, groups, k, plan, survey, census)
    del survey
    evenings = even * (1 if n_groups > 1 else _UNGROUPED_EVENINGS)
    # Centres can outweigh the rows, so each step is handed the only reference to the last one's.
    held = [_descend(shop, groups, seeds, max(plan.iterations - evenings, 1), evenings)]
    del groups, seeds
    if len(held[0].centers) > k:
        held = [_merged(rows, held.pop(), k)]
    is_screened = isinstance(rows, DenseRows) and rows.shape[1] <= INT16_COLUMNS
    if plan.nearby_iterations and is_screened and n_groups > 1 and not shop.steps.stopped:
        centers, labels = _across_borders(shop, held.pop(), plan)
    else:
        centers, _, labels = held.pop()
    if not plan.breaths:  # a search renumbers the centres, and iterations over all of them follow
        centers = _anchored(rows, centers, labels)
    return np.resize(centers, (k, centers.shape[1]))  # repeats, if too few rows differ


def _heads(points: MemoryRows, count: int, random: np.random.RandomState) -> Floats:
    """Seeded by weight, so that groups are even in rows and no fit is large."""
    seeds = points.as_centers(points.take(random_rows(points, count, random)))
    stop = StopRule(_HEAD_ITERATIONS, 0, MOMENTUM)
    return lloyd(MemoryAssignment(points, brief=True), seeds, stop).centers


def _descend(
    shop: Workshop, groups: list[Group], seeds: Seeds, iterations: int, evenings: int = 0
) -> _Fit:
    """The seeds are overwritten."""
    edges = np.append(0, np.cumsum(seeds.counts))
    found = _Fit(seeds.points, np.empty(edges[-1]), np.zeros(shop.rows.shape[0], np.int32))

    def fit(index: int, random: np.random.RandomState) -> None:
        group, own = groups[index], slice(edges[index], edges[index + 1])
        assignment = MemoryAssignment(group.open(shop.rows), brief=True)
        centers = found.centers[own]
        for _ in range(evenings):
            centers = _evened(assignment, centers, random)
        stop = StopRule(1 if shop.steps.stopped else iterations, 0, MOMENTUM)
        centers = lloyd(assignment, centers, stop).centers
        if not assignment.totals().weights.all():  # ends at the first iteration without a refill
            centers = lloyd(assignment, centers, StopRule(len(centers), inf)).centers
        found.weights[own] = assignment.totals().weights
        found.labels[group.members] = group.own(assignment.labels) + own.start
        found.centers[own] = centers

    shop.run(fit, groups, seeds.counts.tolist())
    shop.steps.next()
    return found


def _merged(rows: MemoryRows, fit: _Fit, k: int) -> _Fit:
    centers, homes = merge_down(fit.centers, fit.weights, k, rows.n_threads)
    labels = homes.astype(np.int32)[fit.labels]
    return _Fit(rows.as_centers(centers), np.bincount(homes, fit.weights), labels)


def _evened(assignment: MemoryAssignment, centers: Floats, random: np.random.RandomState) -> Floats:
    """One iteration, after which the lightest clusters give up their centres to the heaviest."""
    rows, totals = assignment.rows, assignment.update(centers)
    centers, weights = assignment.means(totals, centers)[0], totals.weights
    ranked = np.argsort(weights, kind="stable")
    count = np.count_nonzero(_UNEVEN * weights[ranked] < weights[ranked[::-1]])
    light, heavy = ranked[:count], np.sort(ranked[::-1][:count])
    twins = split(rows, centers, assignment.labels, rows.all_weights(), heavy, random)
    parts = ~np.isclose(twins, centers[heavy], rtol=_SAME, atol=0).all(axis=1)  # repeats do not
    centers[light[: np.count_nonzero(parts)]] = twins[parts]
    return centers


def _across_borders(shop: Workshop, fit: _Fit, plan: TwoLevelPlan) -> tuple[Floats, Labels]:
    """Iterations in which a row may take any centre near its own, whatever its group."""
    rows, steps = shop.rows, shop.steps
    assert isinstance(rows, DenseRows)

    def watch(_: Assignment, step: Descent) -> bool:
        steps.centers, last = step.centers, step.converged
        steps.report(plan.nearby_iterations if last else step.n_iter, plan.nearby_iterations)
        return steps.stopped

    def tell(done: float, best: Floats, _: float) -> bool:
        steps.centers = best
        steps.report(round(done * _PARTS), _PARTS)
        return steps.stopped

    nearby = NearbyAssignment(rows, fit.centers, fit.labels, plan.neighbours)
    stop, held = StopRule(plan.nearby_iterations, 0, MOMENTUM), [fit.centers]
    del fit
    held = [lloyd(nearby, held.pop(), stop, watch).centers]
    if plan.breaths and not steps.stopped:
        steps.next()
        held = [breathe(nearby, held.pop(), stop, plan.breaths, False, shop.random, tell)]
    return held[0], nearby.labels


def _anchored(rows: MemoryRows, centers: Floats, labels: Labels) -> Floats:
    """A small cluster may lose every row to centres that those rows never met. So each is tried on
    its nearest row, and its centre is put on that row if another would take it.
    """
    present = rows.all_weights() > 0
    sizes = np.bincount(labels[present], minlength=len(centers))
    frail = np.flatnonzero((sizes > 1) & (sizes <= _FRAIL_ROWS))
    most = ceil(_FRAIL_SHARE * len(labels) / sqrt(len(centers)))
    if len(labels) <= _FRAIL_ROWS * len(centers):  # most clusters are frail, so a few prove nothing
        most = len(frail)
    is_tried = np.zeros(len(centers), bool)
    is_tried[frail[np.argsort(sizes[frail], kind="stable")[:most]]] = True
    members = np.flatnonzero(is_tried[labels] & present)
    if not len(members):
        return centers
    distances = rows.subset(members, None).distances_to(centers, labels[members])
    members = members[np.argsort(distances, kind="stable")]
    clusters, firsts = np.unique(labels[members], return_index=True)
    found = assigned(rows.subset(members[firsts], None), centers)
    lost = np.flatnonzero((found.labels != clusters) & (found.distances() > 0))
    if len(lost):
        centers = centers.copy()
        centers[clusters[lost]] = rows.as_centers(found.rows.take(lost))
    return centers
