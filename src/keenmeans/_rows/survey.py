"""What the sampler needs of rows: a glance at them, a census, and a draw."""

from abc import ABC, abstractmethod

import numpy as np

from .._kernels import kernels
from .assignment import assigned
from .base import Census, Chances, Indices
from .checks import Floats
from .memory import MemoryRows

type Drawn = tuple[Indices, Floats]  # row numbers, and weights that keep sums unbiased


class Survey(ABC):
    @abstractmethod
    def present(self) -> MemoryRows:
        """All rows that have weight."""

    @abstractmethod
    def glance(self, size: int, random: np.random.RandomState) -> MemoryRows:
        """About this many draws by weight alone."""

    @abstractmethod
    def census(self, centers: Floats) -> Census:
        """One pass. `draw` then goes by these centres."""

    @abstractmethod
    def draw(self, chances: Chances) -> MemoryRows: ...


class MemorySurvey(Survey):
    def __init__(self, rows: MemoryRows) -> None:
        self.rows = rows

    def present(self) -> MemoryRows:
        return self.rows.present()

    def glance(self, size: int, random: np.random.RandomState) -> MemoryRows:
        return self.rows.subset(*self.pick_by_weight(random.random_sample(size)))

    def pick_by_weight(self, uniforms: Floats) -> Drawn:
        """A row from each of len(uniforms) equal strata of the weight."""
        size, weights = len(uniforms), self.rows.weights
        stratum = self.rows.total_weight() / size
        marks = (np.arange(size) + uniforms) * stratum
        if weights is None:
            return np.minimum(marks.astype(np.intp), self.rows.shape[0] - 1), np.full(size, stratum)
        running = np.cumsum(weights)
        marks = np.minimum(marks, np.nextafter(running[-1], 0))
        rows, hits = np.unique(running.searchsorted(marks, side="right"), return_counts=True)
        return rows, hits * stratum

    def look(self, centers: Floats) -> None:
        found = assigned(self.rows, centers)
        self.labels, self.distances = found.labels, found.distances()

    def census(self, centers: Floats) -> Census:
        self.look(centers)
        return Census(
            *kernels.Census(self.rows.data, self.labels, self.distances).take(len(centers))
        )

    def pick(self, chances: Chances) -> Drawn:
        return kernels.Lottery(self.rows.data, self.labels, self.distances).draw(*chances)

    def draw(self, chances: Chances) -> MemoryRows:
        self.rows.release()
        return self.rows.subset(*self.pick(chances))
