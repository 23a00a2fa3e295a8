"""The interface between the algorithms and the data: `Rows`, and an `Assignment` of them.

Centres are C-ordered float64 matrices whose values are already rounded to `Rows.dtype`. They are
never changed in place, so the same object means the same centres.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .checks import FLOAT32, Floats, check_spread
from .prepared import Prepared

type Labels = NDArray[np.int32]
type Indices = NDArray[np.intp]


class Totals(NamedTuple):
    """Each cluster's weighted sum of `Rows.offsets`, and weight. Valid until the next `update`."""

    sums: Floats
    weights: Floats


class Outliers(NamedTuple):
    """Rows that count and are off their centre, farthest first, then by row number."""

    points: Floats
    weights: Floats
    labels: Labels
    distances: Floats


class Labelling(NamedTuple):
    labels: Any  # lazy for Dask, as is `trimmed`
    inertia: float
    trimmed: Any  # None without trimming
    n_filled: int  # distinct labels


class Census(NamedTuple):
    """How rows lie around rough centres. A row's cost is its weighted squared distance."""

    counts: Floats  # of rows, by the octave of their cost
    costs: Floats  # summed, by the same octaves
    weights: Floats  # by centre


class Chances(NamedTuple):
    """A row is drawn with the chance cost * per_cost + weight * per_weight[its rough centre]."""

    per_cost: float
    per_weight: Floats
    seed: int
    most_stripes: int  # that the rows may be cut into, and still give each centre a draw


class Rows(ABC):
    source: Any  # what a callable `init` is shown
    shape: tuple[int, int]
    dtype: np.dtype[Any]  # of centres and distances
    spherical: bool  # rows and centres have unit length
    n_threads: int
    origin: Floats | None  # what rows are summed from, if a huge offset would swamp raw sums

    @abstractmethod
    def predict(self, centers: Floats) -> Any:
        """Each row's label."""

    def serve(self, prepared: Prepared) -> Any:
        """`predict`, by centres that are kept between calls."""
        return self.predict(prepared.centers)

    @abstractmethod
    def nearest(self, prepared: Prepared, count: int) -> tuple[Any, Any]:
        """Each row's `count` nearest centres in order, and the distances of `transform`."""

    @abstractmethod
    def transform(self, centers: Floats) -> Any:
        """Each row's distance to each centre; 1 - cos when spherical."""

    @abstractmethod
    def total_weight(self) -> float: ...

    @abstractmethod
    def variance(self) -> float:
        """The mean of the columns' weighted variances."""

    @abstractmethod
    def n_present(self) -> int:
        """How many rows have weight."""

    def check_spread(self) -> None:
        """Raise if the rows differ, but by so little that squared distances underflow."""
        check_spread(self.source)

    def means(
        self, totals: Totals, old: Floats, overwrite: bool = False
    ) -> tuple[Floats, float, int]:
        """New centres, their summed squared shift, and how many are empty and stay put.

        With `overwrite`, the centres take the place of the sums.
        """
        kind = self.dtype == FLOAT32, self.spherical
        return kernels.means(*totals, old, *kind, self.n_threads, self.origin, overwrite)

    def ahead_of(self, centers: Floats, old: Floats, momentum: float) -> Floats:
        """Centres that have gone this share of their step from `old` further."""
        ones, kind = np.ones(len(old)), (self.dtype == FLOAT32, self.spherical)
        return kernels.means(centers, ones, old, *kind, self.n_threads, None, False, momentum)[0]

    def offsets(self, points: Floats) -> Floats:
        """Points as totals count them."""
        return points if self.origin is None else points - self.origin

    def as_centers(self, points: Any) -> Floats:
        """Points made valid as centres: of unit length if spherical, and rounded."""
        points = np.ascontiguousarray(points, np.float64)
        if self.spherical:  # a power of two changes no direction, and keeps the squares in range
            points = np.ldexp(points, -np.frexp(np.abs(points).max(axis=1, keepdims=True))[1])
        ones, single = np.ones(len(points)), self.dtype == FLOAT32
        kind, is_copy = (single, self.spherical), self.spherical
        return kernels.means(points, ones, points, *kind, self.n_threads, None, is_copy)[0]


class Assignment(ABC):
    """Rows under the centres they were last given, less the farthest share `trim` of the weight."""

    rows: Rows
    trim: float
    n_fixed = 0  # the first centres, which never move

    @abstractmethod
    def restart(self) -> None:
        """Begin a descent: the next totals are summed afresh."""

    @abstractmethod
    def update(self, centers: Floats) -> Totals:
        """Label the rows, and total those that are not trimmed."""

    @abstractmethod
    def mended(self, means: Floats, weights: Floats) -> Floats:
        """The means of the last update, with the digits its sums lost; if none, the same object."""

    def means(self, totals: Totals, old: Floats) -> tuple[Floats, float, int]:
        """As `Rows.means`, for the totals of the last update and the centres that may move. Unless
        some cluster is empty, it may use up their sums.
        """
        rough, shift, n_empty = self.rows.means(totals, old, self._gives_up(totals))
        means = self.mended(rough, totals.weights)
        if n := self.n_fixed:
            means[:n], n_empty = old[:n], int(np.count_nonzero(~(totals.weights[n:] > 0)))
        if n or means is not rough:
            shift = float(((means - old) ** 2).sum())
        return means, shift, n_empty

    def _gives_up(self, totals: Totals) -> bool:
        """Whether the means may overwrite these sums, which are then not used again."""
        return False

    @abstractmethod
    def inertia(self) -> float: ...

    @abstractmethod
    def farthest(self, count: int) -> Outliers:
        """Up to `count` rows."""

    @abstractmethod
    def labelling(self, centers: Floats) -> Labelling:
        """The outcome for these centres; later calls do not change it."""

    @abstractmethod
    def trimmable_weight(self) -> float:
        """The weight of all rows, with the zero rows that `Rows.total_weight` leaves out."""

    def allowance(self) -> float:
        """The most weight that is trimmed. The excess keeps a whole row from rounding away."""
        return self.trim and self.trim * self.trimmable_weight() * (1 + 1e-12)
