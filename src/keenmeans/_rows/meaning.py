"""Values that NumPy would turn into numbers although they are none: masked ones, and times."""

import datetime
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

_TIMES = (np.datetime64, np.timedelta64, datetime.date, datetime.time, datetime.timedelta)


def check_meaning(values: Any, name: str = "X") -> None:
    """Raise if an array, frame, series or list holds masked values, dates or durations."""
    if hasattr(values, "columns"):
        for label, column in _doubtful_columns(values):
            check_meaning(column, f"{name} (column {label!r})")
        return
    parts = values if isinstance(values, list | tuple) else [values]
    kinds = set(map(type, parts))
    if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds) and any(map(_is_masked, parts)):
        raise ValueError(f"Input {name} has masked values; fill or drop them first.")
    if not kinds <= {int, float} and _holds_times(np.asarray(values)):
        raise ValueError(
            f"Input {name} holds dates, times or durations, whose unit would be a guess. Convert "
            "them to numbers, such as days, and fill or drop any NaT."
        )


def _is_masked(part: Any) -> bool:
    return isinstance(part, np.ma.MaskedArray) and bool(np.ma.is_masked(part))


def _holds_times(array: np.ndarray) -> bool:
    if array.dtype.names:
        return any(_holds_times(array[field]) for field in array.dtype.names)
    if array.dtype.kind == "O":
        return any(issubclass(kind, _TIMES) for kind in set(map(type, array.flat)))
    return array.dtype.kind in "mM"


def _doubtful_columns(frame: Any) -> Iterator[tuple[Any, Any]]:
    """The columns of a pandas, Polars or Arrow table whose type is not a plain number's."""
    if hasattr(frame, "iloc"):
        for at, dtype in enumerate(frame.dtypes):
            if dtype.kind not in "fiub":
                yield frame.columns[at], frame.iloc[:, at]
    elif hasattr(frame, "to_series"):
        for at, dtype in enumerate(frame.dtypes):
            if not dtype.is_numeric():
                yield frame.columns[at], frame.to_series(at)
    elif hasattr(frame, "itercolumns"):
        types = sys.modules["pyarrow"].types
        for at, field in enumerate(frame.schema):
            if not (types.is_floating(field.type) or types.is_integer(field.type)):
                yield field.name, frame.column(at)
