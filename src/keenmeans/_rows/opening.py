"""The right kind of rows for what the user passed, and of assignment and survey for those rows."""

from typing import Any

from .assignment import MemoryAssignment
from .base import Assignment, Rows
from .checks import is_dask
from .in_memory import open_in_memory
from .memory import MemoryRows
from .survey import MemorySurvey, Survey
lazy from .dask.assignment import DaskAssignment
lazy from .dask.rows import DaskRows
lazy from .dask.survey import DaskSurvey


def open_rows(
    X: Any, sample_weight: Any = None, spherical: bool = False, n_threads: int | None = None
) -> Rows:
    opener = DaskRows if is_dask(X) else open_in_memory
    return opener(X, sample_weight, spherical, n_threads)


def assignment_of(rows: Rows, trim: float = 0.0) -> Assignment:
    if isinstance(rows, MemoryRows):
        return MemoryAssignment(rows, trim)
    assert isinstance(rows, DaskRows)
    return DaskAssignment(rows, trim)


def survey_of(rows: Rows) -> Survey:
    if isinstance(rows, MemoryRows):
        return MemorySurvey(rows)
    assert isinstance(rows, DaskRows)
    return DaskSurvey(rows)
