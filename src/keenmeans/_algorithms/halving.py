"""2-means for many clusters at once, on a sample of each.

A row may only take one of its own cluster's two centres, so one Lloyd iteration advances every
cluster, and the Python around it is paid once for all of them.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._rows.assignment import MemoryAssignment
from .._rows.base import Indices, Labels, Outliers, Totals
from .._rows.checks import Floats, Matrix
from .._rows.memory import MemoryRows
from .._rows.sparse import SparseRows
from .budgets import COPIED_SHARE
from .lloyd import StopRule, lloyd
from .pool import run_each
from .tree import nearer_of_pair

# The next figures gave about scikit-learn's SSE in few passes, among a dozen settings tried on
# real data of 2 to 784 columns at K = 2, 10 and 200.
_SAMPLE_ROWS, _SAMPLE_SHARE = 1024, 1 / 16  # a cluster's sample: these rows and this share more
_HEAT_ROWS, _HEAT_SHARE, _MOST_HEAT_ROWS = 16, 1 / 8, 256  # the part on which starts compete
_HEAT_STARTS, _HEAT_ITERATIONS = 4, 3
_FINAL_PASSES, _MOST_ITERATIONS = 6, 24  # the winner's descent costs so many passes over all rows
_NOISE = 0.005  # of the variance of a sample's mean; a smaller shift is not worth an iteration
_MOMENTUM = 0.8  # in a round cluster the boundary turns slowly, and always the same way
# A cluster is uneven if rows beyond _FAR times its mean squared distance hold this share of its
# SSE. Lloyd creeps towards them before it leaps, so it gets no short cuts. Checked on synthetic
# groups with rare far ones.
_FAR, _FAR_SHARE, _UNEVEN_ITERATIONS = 16, 0.25, 16
# Not tuned. A batch's copy should stay in the cache through its iterations.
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
    sizes: Floats  # by cluster, as are the rest
    weights: Floats
    errors: Floats


class _Sample(NamedTuple):
    """Rows in order of group. One is in a sample of `size` a group if luck < size * share."""

    members: Indices
    groups: Labels
    shares: Floats
    luck: Floats
    distances: Floats

    def pick(self, which: Indices | slice) -> _Sample:
        return _Sample._make([field[which] for field in self])

    def chances(self, sizes: Floats) -> Floats:
        return np.minimum(sizes.take(self.groups) * self.shares, 1)


class _PairAssignment(MemoryAssignment):
    """Rows of group g choose between centres 2g and 2g + 1."""

    def __init__(self, rows: MemoryRows, groups: Labels) -> None:
        super().__init__(rows)
        self._firsts = 2 * groups

    def label(self, centers: Floats, measured: bool = False, descending: bool = False) -> Labels:
        if centers is not self._centers:
            sides, self._distances = nearer_of_pair(self.rows, centers, self._firsts)
            self._centers, self.labels = centers, self._firsts + sides
        return self.labels

    def farthest(self, count: int) -> Outliers:
        """None: a row of another group cannot fill an empty half."""
        none = np.empty(0)
        return Outliers(np.empty((0, self.rows.shape[1])), none, self.labels[:0], none)


class _Hastened(_PairAssignment):
    """Labels by where the centres are heading. That only proposes centres, so it may be inexact."""

    _before: Floats | None = None

    def update(self, centers: Floats) -> Totals:
        before, self._before = self._before, centers
        if before is not None:
            centers = centers + _MOMENTUM * (centers - before)
        return super().update(centers)


def halve(
    rows: MemoryRows, clusters: Clusters, options: Halving, random: np.random.RandomState
) -> Floats:
    """Two centres for each cluster. `init` must be a name. All draws are made before the clusters
    are dealt into batches, and batches follow from shapes alone, so threads change no bit.
    """
    halver = _Halver(rows, clusters, options, random)
    return np.concatenate(run_each(halver.halve, halver.batches, halver.n_workers))


class _Halver:
    def __init__(
        self, rows: MemoryRows, clusters: Clusters, options: Halving, random: np.random.RandomState
    ) -> None:
        self.rows, self.clusters, self.options = rows, clusters, options
        count, self.n_starts = len(clusters.sizes), _HEAT_STARTS * options.n_init
        self.sizes = _SAMPLE_ROWS + _SAMPLE_SHARE * clusters.sizes
        self.heat_sizes = np.minimum(_HEAT_ROWS + _HEAT_SHARE * clusters.sizes, _MOST_HEAT_ROWS)
        self.sample = _draw(rows, clusters, self.sizes, random)
        self.uniforms = random.random_sample((2, self.n_starts, count))
        self.edges = self.sample.groups.searchsorted(np.arange(count + 1, dtype=np.int32))
        self.drawn = self.edges[1:] - self.edges[:-1]
        self.stored = rows.source.size / rows.shape[0]  # values a row
        self.batches: list[slice]
        self.batches, self.n_workers = self.deal() if count > 1 else ([slice(0, 1)], 1)

    def deal(self) -> tuple[list[slice], int]:
        """Runs of clusters, and how many of them there is room to work on at once."""
        (n, d), drawn, width = self.rows.shape, self.drawn, _ROW_CELLS + self.stored
        cells = (drawn + self.n_starts * np.minimum(drawn, self.heat_sizes)) * width
        cells += d + 4 * self.n_starts * np.minimum(drawn * self.stored, d)  # centres and sums
        numbers = cells.cumsum() // _BATCH_CELLS
        cuts = [0, *((numbers[1:] > numbers[:-1]).nonzero()[0] + 1).tolist(), len(cells)]
        room = int(COPIED_SHARE * n * width / max(_BATCH_CELLS, cells.max()))
        batches = [slice(*ends) for ends in pairwise(cuts)]
        return batches, max(1, min(self.rows.n_threads, len(batches), room))

    def halve(self, own: slice) -> Floats:
        rows, n, alone = self.rows, self.rows.shape[0], self.n_workers > 1
        part = self.sample.pick(slice(self.edges[own.start], self.edges[own.stop]))
        part = part._replace(groups=part.groups - own.start)
        given = 1.0 if rows.weights is None else rows.weights[part.members]
        weights = given / part.chances(self.sizes[own])
        brief, stop, kind = self.plan(own, part, weights)
        chances = part.chances(self.heat_sizes[own])
        few = (part.luck < chances).nonzero()[0]
        tiled = np.concatenate([few] * self.n_starts)
        if len(weights) <= max(COPIED_SHARE * n, _BATCH_CELLS / (1 + self.stored)):
            pool, widen = _narrowed(rows.subset(part.members, weights, alone), part.groups)
            groups, places = part.groups, tiled
        else:  # too many to copy, so the other rows get no weight
            pool, widen = (
                rows.subset(None, np.bincount(part.members, weights, n), alone),
                np.asarray,
            )
            groups, places = np.zeros(n, np.int32), part.members[tiled]
            groups[part.members] = part.groups
        heats = pool.subset(places, (given / chances)[tiled])
        uniforms = self.uniforms[:, :, own]
        centers = _best_starts(heats, part.groups[few], uniforms, self.options.init, brief)
        del heats
        return widen(lloyd(kind(pool, groups), centers, stop).centers)

    def plan(
        self, own: slice, part: _Sample, weights: Floats
    ) -> tuple[StopRule, StopRule, type[_PairAssignment]]:
        """When the heats end, when the winners' descent ends, and how that one labels."""
        errors, most = self.clusters.errors[own], self.options.max_iter
        variances = errors / self.clusters.weights[own]
        far = part.distances > _FAR * variances.take(part.groups)
        if (part.distances * weights).sum(where=far) > _FAR_SHARE * errors.sum():
            patient = StopRule(min(most, _UNEVEN_ITERATIONS), 0)
            return patient, patient, _PairAssignment
        affordable = int(_FINAL_PASSES * self.clusters.sizes[own].sum() / len(weights))
        shares = self.options.tol / self.rows.shape[1] + _NOISE / self.drawn[own]
        stop = StopRule(min(most, affordable, _MOST_ITERATIONS), (shares * variances).sum())
        return StopRule(min(most, _HEAT_ITERATIONS), 0), stop, _Hastened


def _draw(
    rows: MemoryRows, clusters: Clusters, sizes: Floats, random: np.random.RandomState
) -> _Sample:
    """Half by weight and half by squared distance, which keeps rare far rows (a lightweight
    coreset: Bachem, Lucic and Krause 2018). Any sample holds a row of each cluster.
    """
    members, groups, distances, _, weights, errors = clusters
    if rows.weights is None:
        shares = distances / (2 * errors).take(groups)
        shares += (0.5 / weights).take(groups)
    else:
        own = rows.weights[members]
        shares = (own * distances / errors.take(groups) + own / weights.take(groups)) / 2
    luck = random.random_sample(len(members))
    drawn = (luck < sizes.take(groups) * shares).nonzero()[0]
    keys = groups[drawn].astype(np.min_scalar_type(len(sizes)))  # short keys sort in linear time
    sample = _Sample(members, groups, shares, luck, distances)
    sample = sample.pick(drawn[keys.argsort(kind="stable")])
    # A heat would miss a whole cluster once in e ** 16 times. Then it takes all that were drawn.
    lucky = np.bincount(sample.groups, sample.luck < _HEAT_ROWS * sample.shares)
    if not lucky.all():
        sample.luck[lucky[sample.groups] == 0] = 0
    return sample


def _narrowed(rows: MemoryRows, groups: Labels) -> tuple[MemoryRows, Callable[[Floats], Floats]]:
    """Sparse rows with each group's used columns packed to the left, so that a small group has
    short centres; and the way back for pairs of centres.
    """
    if not isinstance(rows, SparseRows):
        return rows, np.asarray
    X, d, count = rows.source, rows.shape[1], int(groups[-1]) + 1
    keys = (groups.astype(np.intp) * d).repeat(np.diff(X.indptr)) + X.indices
    is_used = np.zeros(count * d, bool)
    is_used[keys] = True
    used = is_used.nonzero()[0]
    owners, columns = np.divmod(used, d)
    packed = np.arange(len(used)) - owners.searchsorted(np.arange(count))[owners]
    places = np.empty(count * d, np.int32)
    places[used] = packed

    def widen(centers: Floats) -> Floats:
        wide = np.zeros((count, 2, d))
        wide[owners, :, columns] = centers.reshape(count, 2, -1)[owners, :, packed]
        return wide.reshape(-1, d)

    shape = len(groups), packed.max(initial=0) + 1
    narrow = type(X)((X.data, places.take(keys), X.indptr), shape=shape)
    return SparseRows(Matrix(narrow, rows.dtype), rows.weights, False, rows.n_threads), widen


def _best_starts(
    heats: MemoryRows, groups: Labels, uniforms: Floats, init: str, stop: StopRule
) -> Floats:
    """For each group, the pair that leads after a few iterations. `heats` repeats the rows of all
    groups once for each start.
    """
    _, n_starts, count = uniforms.shape
    groups = (groups + np.arange(0, n_starts * count, count, dtype=np.int32)[:, None]).ravel()
    lasts = np.bincount(groups).cumsum() - 1
    first = _choose(groups, lasts, heats.all_weights(), uniforms[0].ravel())
    gaps = heats.distances_to(heats.take(first), groups)
    odds = heats.weighted(gaps if init == "k-means++" else np.sign(gaps))
    seeds = first.repeat(2)
    seeds[1::2] = _choose(groups, lasts, odds, uniforms[1].ravel())
    assignment = _PairAssignment(heats, groups)
    centers = lloyd(assignment, heats.take(seeds), stop).centers
    assignment.label(centers)
    errors = np.bincount(groups, heats.weighted(assignment.distances()))
    best = errors.reshape(n_starts, count).argmin(axis=0)
    return centers.reshape(n_starts, count, -1)[best, np.arange(count)].reshape(2 * count, -1)


def _choose(groups: Labels, lasts: Indices, odds: Floats, uniforms: Floats) -> Indices:
    """A row of each group, drawn by its odds; the group's last if none has any."""
    totals = np.bincount(groups, odds)
    totals[totals == 0] = 1
    ladder = (odds / totals.take(groups)).cumsum()
    targets = uniforms.copy()
    targets[1:] += ladder[lasts[:-1]]
    return np.minimum(ladder.searchsorted(targets, "right"), lasts)
