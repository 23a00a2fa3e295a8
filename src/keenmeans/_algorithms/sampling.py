"""A weighted sample whose SSE estimates the whole's, for any centres, and keeps rare clusters.

Rough centres are seeded on a glance at the rows. A row is then drawn the more surely, the farther
it lies from them and the lighter its rough cluster is (sensitivity sampling: Bachem, Lucic and
Krause 2017, arXiv 1703.06476).
"""

from typing import NamedTuple

import numpy as np

from .._rows.base import Census, Chances, Rows
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from .._rows.opening import survey_of
from .plusplus import plusplus

# Of the draws. Checked on rare clusters, Zipf sizes and heavy tails, and not tuned further.
_BY_COST, _BY_CLUSTER, _BY_WEIGHT = 0.45, 0.15, 0.4
_GLANCE_ROWS, _GLANCE_ROWS_PER_CLUSTER = 768, 4  # so that most rows are no seed
# The rough centres are the fewest seeds that cost at most this many times what all K do. In many
# columns that is a handful, and the pass is cheap.
COARSENESS = 3.0
_MOST_ROUGH = 2048  # seeding more would outlast a fit in two levels
# If the rows cost this many times what the glance foretold, it missed a large far group, which
# would take the draws of lesser ones. Each further round deals with one such scale.
_SURPRISE, _MOST_ROUNDS = 3.0, 4
_LEAST_COST = 1e-300  # keeps the inverse finite
# The sample of a Dask array that seeds are drawn from. It costs little beside a pass, so it is
# generous, and only wide rows shrink it: to 256 MB of float64, or to the fewest rows that give the
# seeding a choice.
_POOL_ROWS, _POOL_ROWS_PER_CLUSTER, _POOL_CELLS = 1 << 16, (8, 256), 1 << 25


class _Rough(NamedTuple):
    centers: Floats
    foretold: float  # their cost, as the glance had it


class Sampler:
    """Keeps its rough centres, so a sample of its own sample needs no new ones."""

    def __init__(self, n_clusters: int, random: np.random.RandomState) -> None:
        self._k, self._random = n_clusters, random
        self._rough: _Rough | None = None

    def draw(self, rows: Rows, size: int) -> MemoryRows:
        """About `size` rows at most, each with weight."""
        survey = survey_of(rows)
        if rows.n_present() <= size:
            return survey.present()
        few = max(_GLANCE_ROWS, _GLANCE_ROWS_PER_CLUSTER * min(self._k, _MOST_ROUGH))
        rough = self._rough or self._refined(None, survey.glance(few, self._random))
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            census = survey.census(rough.centers)
            if not rounds_left or _contested_cost(census, size) <= _SURPRISE * rough.foretold:
                break
            rough = self._refined(rough, survey.draw(chances_for(census, few, self._random)))
        self._rough = rough
        return survey.draw(chances_for(census, size, self._random))

    def at_hand(self, rows: Rows) -> MemoryRows:
        """All rows if they are in memory, else a sample large enough to seed on."""
        if isinstance(rows, MemoryRows):
            return rows
        fewest, wanted = (self._k * count for count in _POOL_ROWS_PER_CLUSTER)
        size = min(max(_POOL_ROWS, wanted), _POOL_CELLS // rows.shape[1])
        return self.draw(rows, max(size, fewest))

    def _refined(self, rough: _Rough | None, glance: MemoryRows) -> _Rough:
        count, held = min(self._k, _MOST_ROUGH), None if rough is None else rough.centers
        chosen, costs = plusplus(glance, count, self._random, 1, held)
        if held is None and costs[0] <= 2 * COARSENESS * costs[-1]:  # a seed costs twice the mean's
            mean = glance.mean()
            if (spread := glance.total(glance.distances_to(mean))) <= COARSENESS * costs[-1]:
                return _Rough(mean, spread)
        last = int(np.argmax(costs <= COARSENESS * costs[-1]))
        seeds = glance.take(chosen[: last + 1])
        return _Rough(seeds if held is None else np.concatenate([held, seeds]), costs[last])


def draw_sample(
    rows: Rows, size: int, n_clusters: int, random: np.random.RandomState
) -> MemoryRows:
    return Sampler(n_clusters, random).draw(rows, size)


def _contested_cost(census: Census, size: int) -> float:
    """The total cost, with that of the rows that are sure of a place capped at a place's worth."""
    return _BY_COST * size * _cost_of_a_place(census, _BY_COST * size)


def _cost_of_a_place(census: Census, places: float) -> float:
    """The t at which min(1, cost / t) sums to `places`, or a little less.

    Each octave gives an upper bound: the rows above it are taken for certain, and the rest share
    the other places. So a few giants cannot take the places of lesser outliers.
    """
    used = np.flatnonzero(census.counts)
    counts, costs = np.cumsum(census.counts[used]), np.cumsum(census.costs[used])
    left = places - (counts[-1] - counts)
    with np.errstate(over="ignore"):
        return float((costs[left > 0] / left[left > 0]).min())


def chances_for(census: Census, size: int, random: np.random.RandomState) -> Chances:
    weights = census.weights
    each = _BY_CLUSTER * size / np.count_nonzero(weights)
    with np.errstate(divide="ignore", over="ignore"):
        by_cluster = each / weights
    per_weight = np.minimum(by_cluster + _BY_WEIGHT * size / weights.sum(), 1 / _LEAST_COST)
    per_cost = 1 / max(_cost_of_a_place(census, _BY_COST * size), _LEAST_COST)
    return Chances(per_cost, per_weight, int(random.random_sample() * 2**53), max(int(each / 2), 1))
