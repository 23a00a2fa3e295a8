"""Moving a stream's centres to where a batch needs them.

A centre moves only if that saves the batch more SSE than it costs the rows already seen. Those rows
are gone, but the cost of joining them to another cluster is known from weights and means (Ward
1963). So a small distant cluster keeps its centre, and so does one that the batch does not hold.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows.assignment import MemoryAssignment, assigned
from .._rows.base import Labels, Totals
from .._rows.checks import FLOAT64, Floats, Matrix
from .._rows.in_memory import rows_of
from .._rows.memory import MemoryRows

# A move must save this many times its cost, since its site was fitted to the batch that judges it.
_MARGIN = 2.0
# After a search, the next waits for a cluster whose error is this many times the worst one left.
_ALARM = 2.0
_ALARM_DECAY = 0.95  # per batch, so that one odd batch does not put off searching for good


class Caution(NamedTuple):
    """What earlier searches found, which lets most batches skip theirs."""

    price: float = 0.0  # of freeing the cheapest centre
    alarm: float = 0.0


class _Site(NamedTuple):
    gain: float
    point: Floats
    distances: Floats
    won: NDArray[np.bool_]


def relocate(
    batch: MemoryRows, centers: Floats, seen: Totals, caution: Caution
) -> tuple[Floats, Totals, Caution, Labels, int]:
    """New centres, totals without the batch, caution, the batch's labels, and how many moved."""
    assignment = assigned(batch, centers)
    labels = assignment.labels
    worst = np.bincount(labels, batch.weighted(assignment.distances())).max()
    if len(centers) == 1 or worst <= max(caution):
        return centers, seen, Caution(caution.price, caution.alarm * _ALARM_DECAY), labels, 0
    search = _Search(assignment, centers, seen)
    price, n_moved = caution.price, 0
    while n_moved < len(centers) and search.errors().any():
        site = search.best_site()
        if site.gain <= price:
            break
        mover, heir, price = search.cheapest_merge()
        if site.gain <= price:
            break
        search.move(mover, heir, site)
        price, n_moved = 0.0, n_moved + 1
    caution = Caution(price, _ALARM * search.errors().max())
    return search.centers, search.seen, caution, search.labels, n_moved


class _Search:
    def __init__(self, batch: MemoryAssignment, centers: Floats, seen: Totals) -> None:
        self.centers, self.seen, self.labels = centers, seen, batch.labels
        self._batch, self._distances = batch.rows, batch.distances()
        self._weights = batch.rows.all_weights()
        self._gaps: Floats | None = None  # squared, from each centre to its nearest
        self._copied = False

    def _by_cluster(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.labels, values, len(self.centers)), FLOAT64)

    def errors(self) -> Floats:
        """Each cluster's SSE in the batch."""
        return self._by_cluster(self._weights * self._distances)

    def _sizes(self) -> Floats:
        return self.seen.weights + self._by_cluster(self._weights)

    def best_site(self) -> _Site:
        """Around the costliest row, or amid the costliest cluster's rows, or half of them."""
        batch, costs = self._batch, self._weights * self._distances
        worst = self.labels == self.errors().argmax()
        around = batch.distances_to(batch.take(costs.argmax(0, keepdims=True))) < self._distances
        # In many dimensions a single row is nearest to no other, but it still gives a direction.
        pole = batch.take((costs * worst).argmax(0, keepdims=True))
        lead = batch.distances_to(pole) - self._distances
        half = worst & (lead <= np.median(lead[worst & (self._weights > 0)]))
        sites = [self._site(around), self._site(worst), self._site(self._site(half).won)]
        return max(sites, key=lambda site: site.gain)

    def _site(self, members: NDArray[np.bool_]) -> _Site:
        totals = self._batch.totals_of(members.astype(np.int32) - 1, 1)
        point = self._batch.means(totals, self.centers[:1])[0]
        distances = self._batch.distances_to(point)
        won = distances < self._distances
        taken = self._weights * won
        # Without the move, a centre would have gone part of the way to these rows.
        sizes = self._sizes()
        staying = 1 - self._by_cluster(taken) / np.where(sizes > 0, sizes, 1)
        gain = (self._by_cluster(taken * (self._distances - distances)) * staying).sum()
        return _Site(gain, point, distances, won)

    def cheapest_merge(self) -> tuple[int, int, float]:
        """The centre that is missed least, the one to inherit its rows, and the gain needed."""
        points = rows_of(Matrix(self.centers, FLOAT64), None, False, self._batch.n_threads)
        if self._gaps is None:
            self._gaps = assigned(points, self.centers).runner_up_distances()
        sizes = self._sizes()
        while True:
            mover = int((sizes * self._gaps).argmin())
            gaps = points.distances_to(self.centers[mover : mover + 1])
            gaps[mover] = np.inf
            heir = int(gaps.argmin())
            if gaps[heir] <= self._gaps[mover]:
                break
            self._gaps[mover] = gaps[heir]  # its neighbour has moved away
        share = sizes[mover] and sizes[heir] / (sizes[mover] + sizes[heir])
        return mover, heir, _MARGIN * sizes[mover] * share * gaps[heir]

    def move(self, mover: int, heir: int, site: _Site) -> None:
        assert self._gaps is not None
        if not self._copied:
            self.centers, self.labels = self.centers.copy(), self.labels.copy()
            self.seen, self._copied = Totals(*map(np.copy, self.seen)), True
        for total in self.seen:
            total[heir] += total[mover]
            total[mover] = 0
        self.labels[self.labels == mover] = heir
        self.labels[site.won] = mover
        self.centers[mover] = site.point
        # The heir goes to the mean of all it now holds.
        own = self._batch.totals_of((self.labels == heir).astype(np.int32) - 1, 1)
        at = slice(heir, heir + 1)
        joined = Totals(own.sums + self.seen.sums[at], own.weights + self.seen.weights[at])
        self.centers[at] = self._batch.means(joined, self.centers[at])[0]
        to_heir = self._batch.distances_to(self.centers[at])
        self._distances = np.where(self.labels == heir, to_heir, self._distances)
        self._distances[site.won] = site.distances[site.won]
        self._gaps[[mover, heir]] = 0  # unknown, so measured when next needed
