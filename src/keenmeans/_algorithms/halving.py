"""2-means for many clusters at once, on a sample of each.

A row may only take one of its own cluster's two centres, so one Lloyd iteration advances every
cluster, and the Python around it is paid once for all of them.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._rows.assignment import MemoryAssignment
from .._rows.base import Indices, Labels, Outliers
from .._rows.checks import Floats, Matrix
from .._rows.in_memory import rows_of
from .._rows.memory import MemoryRows
from .budgets import COPIED_SHARE
from .lloyd import StopRule, lloyd
from .pool import run_each
from .tree import nearer_of_pair

_SAMPLE_ROWS = 1024
_HEAT_ROWS = 128
_HEAT_STARTS = 4
_HEAT_ITERATIONS = 4
_FINAL_ITERATIONS = 12
_BATCH_CELLS = 1 << 19
_ROW_CELLS = 16  # what a sampled row's labels, weights and distances add to its values


class Halving(NamedTuple):
    """The parameters of `BisectingKMeans` that bear on one split."""

    init: Any
    n_init: int
    max_iter: int
    tol: float


class Clusters(NamedTuple):
    """The rows of some clusters, and what is known of each cluster."""

    members: Indices  # ascending
    groups: Labels  # which of the clusters each member is in
    distances: Floats  # squared, from each member to its cluster's centre
    weights: Floats  # by cluster, as are the errors
    errors: Floats


class _Sample(NamedTuple):
    """Rows in order of group. One is in a sample of `size` a group if luck < size * share."""

    members: Indices
    groups: Labels
    shares: Floats
    luck: Floats

    def pick(self, which: Indices | slice) -> _Sample:
        return _Sample._make(field[which] for field in self)


class PairAssignment(MemoryAssignment):
    """Rows of group g choose between centres 2g and 2g + 1."""

    def __init__(self, rows: MemoryRows, groups: Labels) -> None:
        super().__init__(rows)
        self.firsts = 2 * groups

    def label(self, centers: Floats, measured: bool = False, descending: bool = False) -> Labels:
        if centers is not self._centers:
            sides, self._distances = nearer_of_pair(self.rows, centers, self.firsts)
            self._centers, self.labels = centers, self.firsts + sides
        return self.labels

    def farthest(self, count: int) -> Outliers:
        """None: a row of another group cannot fill an empty half."""
        none = np.empty(0)
        return Outliers(np.empty((0, self.rows.shape[1])), none, self.labels[:0], none)


def halve(
    rows: MemoryRows, clusters: Clusters, options: Halving, random: np.random.RandomState
) -> Floats:
    """Two centres for each cluster. `init` must be a name."""
    n, d = rows.shape
    count = len(clusters.weights)
    sample = _draw(rows, clusters, random)
    n_starts = _HEAT_STARTS * options.n_init
    uniforms = random.random_sample((count, 2, n_starts))
    tolerances = options.tol * clusters.errors / clusters.weights / d
    edges = np.searchsorted(sample.groups, np.arange(count + 1, dtype=np.int32))
    width = _ROW_CELLS + rows.source.size / n
    cuts = [0, count]
    if count > 1:
        sizes = np.diff(edges)
        copied = np.maximum(sizes, n_starts * np.minimum(sizes, _HEAT_ROWS))
        batches = np.cumsum(copied * width + 8 * n_starts * d) // _BATCH_CELLS
        cuts[1:1] = np.flatnonzero(np.diff(batches)) + 1
    n_workers = min(rows.n_threads, len(cuts) - 1, int(COPIED_SHARE * n * width / _BATCH_CELLS))
    if n_workers > 1:
        origin, rows = rows.origin, rows_of(Matrix(rows.source, rows.dtype), rows.weights, False, 1)
        rows.origin = origin

    def halve_batch(bounds: tuple[int, int]) -> Floats:
        first, last = map(int, bounds)
        part = sample.pick(slice(edges[first], edges[last]))
        part = part._replace(groups=part.groups - first)
        stop = StopRule(min(options.max_iter, _FINAL_ITERATIONS), tolerances[first:last].sum())
        centers = _best_starts(rows, part, uniforms[first:last], options.init, stop)
        final = PairAssignment(_weighted(rows, part, _SAMPLE_ROWS), part.groups)
        return lloyd(final, centers, stop).centers

    return np.concatenate(run_each(halve_batch, list(pairwise(cuts)), max(n_workers, 1)))


def _draw(rows: MemoryRows, clusters: Clusters, random: np.random.RandomState) -> _Sample:
    """Half by weight and half by squared distance, which keeps rare far rows (a lightweight
    coreset: Bachem, Lucic and Krause 2018). Small clusters are taken whole.
    """
    members, groups, distances, weights, errors = clusters
    if rows.weights is None:
        shares = distances / (2 * errors).take(groups)
        shares += (0.5 / weights).take(groups)
    else:
        own = rows.weights[members]
        shares = (own * distances / errors.take(groups) + own / weights.take(groups)) / 2
    sample = _Sample(members, groups, shares, random.random_sample(len(members)))
    drawn = np.flatnonzero(sample.luck < _SAMPLE_ROWS * shares)
    keys = groups[drawn].astype(np.min_scalar_type(len(weights)))  # short keys sort in linear time
    return sample.pick(drawn[keys.argsort(kind="stable")])


def _weighted(rows: MemoryRows, sample: _Sample, size: int) -> MemoryRows:
    weights = 1.0 if rows.weights is None else rows.weights[sample.members]
    return rows.subset(sample.members, weights / np.minimum(size * sample.shares, 1))


def _best_starts(
    rows: MemoryRows, sample: _Sample, uniforms: Floats, init: str, stop: StopRule
) -> Floats:
    """For each group, the pair that leads after a few iterations from several starts."""
    count, _, n_starts = uniforms.shape
    few = np.flatnonzero(sample.luck < _HEAT_ROWS * sample.shares)
    heat = sample.pick(np.tile(few, n_starts))
    groups = heat.groups + np.arange(n_starts, dtype=np.int32).repeat(len(few)) * count
    copies = _weighted(rows, heat, _HEAT_ROWS)
    first_draws, second_draws = uniforms.transpose(1, 2, 0).reshape(2, -1)
    seeds = np.empty((count * n_starts, 2), np.intp)
    seeds[:, 0] = _choose(groups, copies.all_weights(), first_draws)
    gaps = copies.distances_to(copies.take(seeds[:, 0].copy()), groups)
    odds = copies.weighted(gaps if init == "k-means++" else np.sign(gaps))
    seeds[:, 1] = _choose(groups, odds, second_draws)
    assignment = PairAssignment(copies, groups)
    brief = stop._replace(max_iter=min(stop.max_iter, _HEAT_ITERATIONS))
    centers = lloyd(assignment, copies.take(seeds.ravel()), brief).centers
    assignment.label(centers)
    errors = np.bincount(groups, copies.weighted(assignment.distances()))
    best = errors.reshape(n_starts, count).argmin(axis=0)
    return centers.reshape(n_starts, count, -1)[best, np.arange(count)].reshape(2 * count, -1)


def _choose(groups: Labels, odds: Floats, uniforms: Floats) -> Indices:
    """A row of each group, drawn by its odds; the group's last if none has any."""
    totals = np.bincount(groups, odds)
    totals[totals == 0] = 1
    ladder = (odds / totals.take(groups)).cumsum()
    lasts = np.bincount(groups).cumsum() - 1
    floors = np.concatenate(([0], ladder[lasts[:-1]]))
    return np.minimum(ladder.searchsorted(floors + uniforms, side="right"), lasts)
