"""Samples of a Dask array. Each chunk is surveyed as rows in memory are."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..base import Census, Chances
from ..checks import Floats, Matrix, as_matrix
from ..in_memory import rows_of
from ..memory import MemoryRows
from ..survey import MemorySurvey, Survey
from .moments import stack
from .rows import DaskRows


class _Part(NamedTuple):
    values: Any
    weights: Floats


class DaskSurvey(Survey):
    def __init__(self, rows: DaskRows) -> None:
        self.rows, self._chunks = rows, rows.chunks

    def present(self) -> MemoryRows:
        part = self._chunks.reduce(_present_rows, stack)
        return self._opened(part.values, part.weights if self.rows.weighted else None)

    def glance(self, size: int, random: np.random.RandomState) -> MemoryRows:
        weights = self.rows.moments.chunk_weights
        # Systematic rounding: each count is its share of `size` on average, however small.
        ends = np.cumsum(weights / weights.sum()) * size + random.random_sample()
        counts = np.diff(np.minimum(ends.astype(int), size), prepend=0)
        stratum = weights.sum() / size
        works = [partial(_glance, random.random_sample(n), stratum) if n else None for n in counts]
        return self._opened(*self._chunks.reduce_each(works, stack))

    def census(self, centers: Floats) -> Census:
        self._centers = centers
        return self._chunks.reduce(partial(_census, centers), _add)

    def draw(self, chances: Chances) -> MemoryRows:
        return self._opened(*self._chunks.reduce(partial(_draw, self._centers, chances), stack))

    def _opened(self, values: Any, weights: Floats | None) -> MemoryRows:
        matrix = Matrix(as_matrix(values).values, self.rows.dtype)
        return rows_of(matrix, weights, self.rows.spherical, self.rows.n_threads)


def _present_rows(rows: MemoryRows, first_row: int) -> _Part:
    present = np.flatnonzero(rows.all_weights())
    return _Part(rows.source[present], rows.all_weights()[present])


def _glance(uniforms: Floats, stratum: float, rows: MemoryRows, first_row: int) -> _Part:
    chosen, weights = MemorySurvey(rows).pick_by_weight(uniforms)
    return _Part(rows.source[chosen], weights / weights.sum() * (stratum * len(uniforms)))


def _census(centers: Floats, rows: MemoryRows, first_row: int) -> Census:
    return MemorySurvey(rows).census(centers)


def _add(parts: Sequence[Census]) -> Census:
    return Census._make(np.sum(field, axis=0) for field in zip(*parts, strict=True))


def _draw(centers: Floats, chances: Chances, rows: MemoryRows, first_row: int) -> _Part:
    survey = MemorySurvey(rows)
    survey.look(centers)
    chosen, weights = survey.pick(chances._replace(seed=chances.seed + first_row))
    return _Part(rows.source[chosen], weights)
