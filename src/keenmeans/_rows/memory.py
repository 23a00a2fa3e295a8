"""What dense and sparse rows share: values and weights, but no labels."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Indices, Labels, Rows, Totals
from .checks import Floats, Matrix, check_values
from .mending import mend
from .prepared import Prepared
from .screens import Tracker


def as_reported(distances: NDArray[Any], spherical: bool, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Euclidean distances, which may be overwritten, in the metric and dtype of results."""
    if spherical:
        distances *= distances
        distances /= 2
    if distances.dtype != dtype and distances.max() > np.finfo(dtype).max:
        raise ValueError("The distances overflow float32; pass X as float64.")
    return distances.astype(dtype, copy=False)


class MemoryRows(Rows):
    def __init__(
        self,
        matrix: Matrix,
        weights: Floats | None = None,
        spherical: bool = False,
        n_threads: int = 1,
        explain: Callable[[], None] | None = None,
    ) -> None:
        """For a part of the input, `explain` raises for a bad value, placing it in the whole."""
        self.source, self.dtype = matrix
        self.shape = self.source.shape
        self.weights, self.spherical, self.n_threads = weights, spherical, n_threads
        self._check_values = explain or partial(check_values, self.source)
        self._checked = False
        self._scales: Floats | None = None
        self.blank: Indices | None = None  # zero rows, when spherical
        self.given_weights = weights  # in which the zero rows keep theirs
        self.data = self._describe()
        if spherical:
            self._scale_to_unit_length()

    @abstractmethod
    def _describe(self) -> kernels.Data:
        """The kernels' view of the values, weights and scales."""

    @abstractmethod
    def tracker(self, brief: bool) -> Tracker:
        """A new source of labellers for one assignment. A `brief` one keeps no bounds."""

    @abstractmethod
    def labeller(self, centers: Floats) -> kernels.Labeller:
        """A new labeller for one pass."""

    @abstractmethod
    def seeder(self, n_trials: int, n_clusters: int) -> kernels.Seeder: ...

    @abstractmethod
    def _euclidean(self, centers: Floats) -> NDArray[Any]:
        """The distance from each row to each centre."""

    @abstractmethod
    def _neighbours(self, prepared: Prepared, count: int) -> tuple[Labels, Floats]:
        """Each row's `count` nearest centres, and its squared distances to them."""

    def _scale_to_unit_length(self) -> None:
        self._scales = kernels.inverse_lengths(self.data)
        self.check()
        if not self._scales.all():
            # A zero row has no direction: it moves no centre, and costs 1 - cos = 1 anywhere.
            self.blank = np.flatnonzero(self._scales == 0)
            self.weights = self.all_weights().copy()
            self.weights[self.blank] = 0
        self.data = self._describe()

    @cached_property
    def origin(self) -> Floats | None:  # type: ignore[override]
        return kernels.far_origin(self.data)

    def check(self) -> None:
        """Raise if a kernel met a bad value. Kernels notice these in passing."""
        if self.data.suspect and not self._checked:
            self._check_values()
            self._checked = True

    def all_weights(self) -> Floats:
        return np.ones(self.shape[0]) if self.weights is None else self.weights

    def total(self, values: Floats) -> float:
        """The weighted sum of a value per row."""
        return kernels.weighted_total(self.data, values)

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def total_weight(self) -> float:
        return float(self.shape[0] if self.weights is None else self.weights.sum())

    def take(self, rows: Indices) -> Floats:
        """Some rows as dense float64, of unit length if spherical."""
        return self.data.take(rows)

    def subset(self, rows: Indices | None, weights: Floats | None, alone: bool = False) -> Self:
        """Some rows, or all of them without a copy, under other weights.

        A part that is `alone` is worked on by one thread.
        """
        n_threads = 1 if alone else self.n_threads
        matrix = Matrix(self.source if rows is None else self._gather(rows, n_threads), self.dtype)
        part = type(self)(matrix, weights, self.spherical, n_threads, self._check_values)
        part.origin = self.origin
        return part

    def _gather(self, rows: Indices, n_threads: int) -> Any:
        return self.source[rows]

    def release(self) -> None:
        """Free what is kept only for speed, before a subset takes the room."""

    def distances_to(self, centers: Floats, labels: Labels | None = None) -> Floats:
        """Each row's squared distance to the centre of its label, or to the first."""
        found = kernels.own_distances(self.data, kernels.Centers(self.data, centers), labels)
        self.check()
        return found

    def totals_of(self, labels: Labels, n_clusters: int) -> Totals:
        totals = kernels.Totals(self.data, n_clusters, self.origin)
        totals.update(labels)
        return Totals(totals.sums, totals.weights)

    def means_of(self, labels: Labels, n_clusters: int) -> tuple[Floats, Floats]:
        """Each cluster's unrounded mean (zero if it has no weight), and its weight."""
        totals = self.totals_of(labels, n_clusters)
        zeros = np.zeros(totals.sums.shape)
        means = kernels.means(*totals, zeros, False, False, self.n_threads, self.origin)[0]
        return self.mended(means, totals.weights, labels), totals.weights

    def mended(
        self, means: Floats, weights: Floats, labels: Labels, earlier: Floats | None = None
    ) -> Floats:
        """The means of these labels, with any digits that their sums lost beside huge values."""
        spread = kernels.typical_spread(self.data, labels, len(means))
        residuals = partial(kernels.residuals, self.data, labels)
        return mend(means, weights, self.origin, spread, residuals, earlier)

    def predict(self, centers: Floats) -> Labels:
        return self._label(self.labeller(centers), kernels.Centers(self.data, centers))

    def _label(self, labeller: kernels.Labeller, centers: kernels.Centers) -> Labels:
        labeller.label(centers)
        self.check()
        return self.settle_blanks(labeller.labels)

    def settle_blanks(self, labels: Labels) -> Labels:
        if self.blank is not None:
            labels[self.blank] = 0  # all centres tie, whatever rounding did to their lengths
        return labels

    def transform(self, centers: Floats) -> NDArray[Any]:
        return self._as_reported(self._euclidean(centers))

    def nearest(self, prepared: Prepared, count: int) -> tuple[Labels, NDArray[Any]]:
        indices, squares = self._neighbours(prepared, count)
        if self.blank is not None:
            indices[self.blank] = np.arange(count)
        return indices, self._as_reported(np.sqrt(squares, out=squares))

    def _as_reported(self, found: NDArray[Any]) -> NDArray[Any]:
        self.check()
        found = as_reported(found, self.spherical, self.dtype)
        if self.blank is not None:
            found[self.blank] = 1
        return found

    def mean(self) -> Floats:
        """The weighted mean, as one row."""
        return self.means_of(np.zeros(self.shape[0], np.int32), 1)[0]

    def spread(self) -> float:
        """The SSE about the mean."""
        return self.total(self.distances_to(self.mean()))

    def variance(self) -> float:
        return self.spread() / self.total_weight() / self.shape[1]

    def n_present(self) -> int:
        return self.shape[0] if self.weights is None else int(np.count_nonzero(self.weights))

    def present(self) -> Self:
        """The rows that have weight."""
        if self.n_present() == self.shape[0]:
            return self
        rows = np.flatnonzero(self.all_weights())
        return self.subset(rows, self.all_weights()[rows])
