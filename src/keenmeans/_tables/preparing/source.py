"""The table a job works on, from a path or a DataFrame, and its columns by name."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence, Sized
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd

from keenmeans._tables.reading import Table, load_frame, load_table
from keenmeans._tables.reading.zones import check_zone, put_in_zone
from keenmeans._tables.wording import listed, quote


class ArrowFrame(Protocol):
    """A Polars frame or an Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...
    def __len__(self) -> int: ...


type File = str | PathLike[str]
type Source = File | Sequence[File] | pd.DataFrame | ArrowFrame
type Names = str | Iterable[str]
type Progress = Callable[[str], object]

# Squares of larger values overflow, and no real measure comes near.
LARGEST_VALUE = 1e100
_READING = ("encoding", "sheet", "separator", "decimal", "date_order", "time_zone")


def quietly(step: str) -> None:
    """Ignore a progress message."""


def check_keywords(options: Iterable[str], own: Collection[str]) -> None:
    """Refuse a keyword that is neither a job's `own` nor one for reading."""
    known = [*own, *_READING]
    for name in options:
        if name not in known:
            likely = get_close_matches(name, known, n=1, cutoff=0.8)
            hint = f": did you mean {likely[0]!r}?" if likely else ""
            raise TypeError(f"unexpected keyword argument {name!r}{hint}")


def open_table(
    source: Source, *, version_1: bool = False, time_zone: str | None = None, **reading: Any
) -> Table:
    """Read a file, several files as one table, or a frame.

    A version 1 model was fitted on one sheet, on times in UTC and on the fractions behind a
    workbook's percentages, so `version_1` reads a file that way.
    """
    table: Table | None
    check_zone(time_zone)
    if paths := paths_of(source):
        if twice := [path for path, n in Counter(p.resolve() for p in paths).items() if n > 1]:
            raise ValueError(f"{twice[0].name!r} was given twice")
        table = load_table(
            *_files(source), **reading, utc=version_1, one_sheet=version_1, percent=not version_1
        )
    elif hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns"):
        conventions = {name: reading.pop(name, None) for name in ("decimal", "date_order")}
        if given := [name for name, value in reading.items() if value is not None]:
            raise ValueError(f"{given[0]!r} is not an option for a DataFrame")
        table = load_frame(source, **conventions) if len(cast(Sized, source)) else None
    else:
        raise ValueError(
            "expected a path or a pandas DataFrame, Polars frame or Arrow table, or several paths, "
            f"not {type(source).__name__}"
        )
    if table is None or table.frame.empty:
        raise ValueError("the table has no rows of data")
    if not version_1:
        put_in_zone(table, time_zone)
    return table


def paths_of(source: Source) -> list[Path]:
    return [Path(file).absolute() for file in _files(source)]


def _files(source: Source) -> Sequence[File]:
    files: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    return files if all(isinstance(file, str | PathLike) for file in files) else []


def find_column(table: Table, name: str) -> str | None:
    """Return the column called `name`, forgiving case and spacing if only one then matches."""
    if name in table.frame.columns:
        return name
    alike = [column for column in table.frame.columns if _plain(column) == _plain(name)]
    return alike[0] if len(alike) == 1 else None


def require_column(table: Table, name: str) -> str:
    name = str(name)  # a frame's columns may have been numbered
    if (column := find_column(table, name)) is not None:
        return column
    choices = get_close_matches(name, table.frame.columns, n=1)
    hint = f"did you mean {choices[0]!r}?" if choices else f"it has {listed(table.frame.columns)}"
    raise ValueError(f"the table has no column {name!r}: {hint}")


def as_names(names: Names) -> list[str]:
    """One name or several, as text."""
    is_several = isinstance(names, Iterable) and not isinstance(names, str)
    return list(map(str, names)) if is_several else [str(names)]


def require_columns(table: Table, names: Names) -> list[str]:
    """Resolve names, each of which may be a comma-separated list of names."""
    found = []
    for name in as_names(names):
        parts = name.split(",") if find_column(table, name) is None else [name]
        found += [require_column(table, part) for part in parts]
    return list(dict.fromkeys(found))


def settled(table: Table, name: str) -> pd.Series:
    """Return a column that the result depends on, unless it can be read in two ways."""
    if name in table.doubts:
        raise table.doubts[name].refusal()
    return table.frame[name]


def numbers(table: Table, name: str) -> np.ndarray:
    """Return a column as float64, with NaN for what is missing or infinite."""
    column = settled(table, name)
    if column.dtype.kind in "mMc":
        raise ValueError(f"column {name!r} does not hold plain numbers")
    if column.dtype.kind not in "biuf":
        parsed = pd.to_numeric(column.astype("str"), errors="coerce")
        column = all_parsed(column, parsed, "numbers")
    values = column.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    values[np.isinf(values)] = np.nan
    if (np.abs(values) > LARGEST_VALUE).any():
        raise ValueError(f"column {name!r} has a value beyond the limit of {LARGEST_VALUE:g}")
    return values


def all_parsed(column: pd.Series, parsed: pd.Series, what: str) -> pd.Series:
    """Return `parsed`, unless it lost one of the column's values."""
    if (lost := (parsed.isna() & column.notna()).to_numpy()).any():
        row = int(lost.argmax())
        raise ValueError(
            f"column {column.name!r} should hold {what}, but data row {row + 1} has "
            f"{quote(str(column.iloc[row]))}"
        )
    return parsed


def with_columns(frame: pd.DataFrame, added: dict[str, Any]) -> pd.DataFrame:
    """Append columns, keeping any that had the same name as "NAME (input)"."""
    for name in added:
        spare = name
        while spare in frame.columns:
            spare += " (input)"
        frame = frame.rename(columns={name: spare})
    return frame.assign(**added)


def _plain(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
