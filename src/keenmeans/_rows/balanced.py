"""An assignment whose clusters keep within limits on their number of rows."""

from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from .._kernels import kernels
from .assignment import MemoryAssignment
from .base import Labels
from .checks import Floats
from .memory import MemoryRows

# What the promise on memory leaves for a cluster's routes (see routes.pxi): so many bytes for each
# of its rows and for each column, or enough for a few dozen routes if that is more.
_BYTES_PER_ROW, _BYTES_PER_COLUMN, _FEWEST_BYTES = 32, 32, 2048
_ROUTE_BYTES, _EXIT_BYTES = 24, 16
_ENOUGH_ROUTES = 100  # routes are made shallower until this many fit
_THINNING = 8  # rows for each one in the sample that guesses prices
_WORTH_GUESSING = 4  # times the misfit that a guess leaves
# Prices this many times the inertia are left over from other rows or centres, and their rounding
# could hide the gaps between rows.
_STALE = 16
_GOLDEN = (sqrt(5) - 1) / 2


class Sizes(NamedTuple):
    """Each cluster of `n_rows` rows in all has from `least` to `most`."""

    least: int
    most: int
    n_rows: int

    def scaled(self, n_rows: int) -> Sizes:
        """For a sample. Rounding outwards keeps limits that can be met so."""
        least, most = self.least * n_rows // self.n_rows, -(-self.most * n_rows // self.n_rows)
        return Sizes(least, most, n_rows)

    def tightened(self, k: int) -> Sizes:
        """The same limits, without sizes that the other clusters rule out."""
        least = max(self.least, self.n_rows - (k - 1) * self.most)
        return Sizes(least, min(self.most, self.n_rows - (k - 1) * self.least), self.n_rows)

    def misfit(self, labels: Labels, k: int) -> float:
        """The summed squares of what the clusters have too many or too few."""
        counts = np.bincount(labels, minlength=k)
        return float(((counts - counts.clip(self.least, self.most)) ** 2).sum())


class BalancedAssignment(MemoryAssignment):
    """The labels of least weighted SSE within the limits, for a fixed number of centres.

    Keep one through a descent: each labelling starts from the prices that proved the last optimal.
    """

    def __init__(self, rows: MemoryRows, sizes: Sizes, prices: Floats | None = None) -> None:
        super().__init__(rows)
        self.sizes, self.prices = sizes.scaled(rows.shape[0]), prices
        self.balancer: kernels.Balancer | None = None

    def label(self, centers: Floats, measured: bool = False, descending: bool = False) -> Labels:
        if centers is not self._centers:
            self._centers = self._distances = None
            self.labels = self._optimal(centers)
            self._centers = centers
        return self.labels

    def passes(self) -> float:
        """The solver's work so far, in distances from every row to every centre."""
        if self.balancer is None or self.prices is None:
            return 0.0
        return self.balancer.n_distances / (self.rows.shape[0] * len(self.prices))

    def _optimal(self, centers: Floats) -> Labels:
        k, prices = len(centers), self.prices
        sizes, zeros = self.sizes.tightened(k), np.zeros(k)
        guessed = False
        if prices is None or not prices.any():
            nearest = self.rows.predict(centers)
            if not (misfit := sizes.misfit(nearest, k)):
                return nearest
            del nearest
            guessed = self._is_worth_guessing(misfit, k)
            prices = self._guess(centers, None) if guessed else zeros
        if self.balancer is None:
            self.balancer = _balancer(self.rows, k, sizes)
        balancer = self.balancer
        misfit = balancer.start(centers, prices)
        self.rows.check()
        if not guessed and self._is_worth_guessing(misfit, k):
            prices = self._guess(centers, prices)
            balancer.start(centers, prices)
        proof = balancer.finish()
        if abs(prices).max() > _STALE * self.rows.total(balancer.distances):
            balancer.start(centers, zeros)
            proof = balancer.finish()
        # With equal sizes only the differences count, and searches drive all prices up.
        self.prices = proof - np.median(proof) if sizes.least == sizes.most else proof
        self._distances = balancer.distances
        return balancer.labels

    def _is_worth_guessing(self, misfit: float, k: int) -> bool:
        """A sample's prices miss each size with a variance of `_THINNING` times that size."""
        n = self.rows.shape[0]
        return 2 * n >= _THINNING * k and misfit > _WORTH_GUESSING * _THINNING * n

    def _guess(self, centers: Floats, prices: Floats | None) -> Floats:
        k = len(centers)  # a multiple of it keeps equal sizes equal
        sample = thinned(self.rows, k * max(self.rows.shape[0] // (_THINNING * k), 1))
        rough = BalancedAssignment(sample, self.sizes, prices)
        rough.label(centers)
        return np.zeros(k) if rough.prices is None else rough.prices


def thinned(rows: MemoryRows, count: int, phase: float = 0.0) -> MemoryRows:
    """One row from each of `count` stretches, with its own weight, as sizes count rows.

    The place within a stretch never repeats, so rows that come in cycles are sampled evenly.
    """
    edges = np.arange(count + 1) * rows.shape[0] // count
    places = (phase + _GOLDEN * np.arange(count)) % 1
    chosen = edges[:-1] + (places * np.diff(edges)).astype(np.intp)
    return rows.subset(chosen, None if rows.weights is None else rows.weights[chosen])


def _balancer(rows: MemoryRows, k: int, sizes: Sizes) -> kernels.Balancer:
    """Deep routes cost more to fill in each pass, and shallow ones to refill: a root evens them."""
    size = rows.shape[0] // k
    room = max(_BYTES_PER_ROW * size + _BYTES_PER_COLUMN * rows.shape[1], _FEWEST_BYTES)
    deepest = (room // min(k - 1, _ENOUGH_ROUTES) - _ROUTE_BYTES) // _EXIT_BYTES
    depth = max(2, min(ceil(sqrt(size) / 2), deepest))
    n_routes = min(k - 1, room // (_ROUTE_BYTES + _EXIT_BYTES * depth))
    return kernels.Balancer(rows.data, k, sizes.least, sizes.most, n_routes, depth)
