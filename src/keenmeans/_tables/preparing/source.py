"""The table a job works on, from a path or a DataFrame, and its columns by name."""

import unicodedata
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keenmeans._tables.reading import Table, load_table
from keenmeans._tables.wording import listed, quote

type Source = str | PathLike[str] | pd.DataFrame
type Names = str | Iterable[str]
type Progress = Callable[[str], object]

# Squares of larger values overflow, and no real measure comes near.
LARGEST_VALUE = 1e100
_FROM_OBJECTS: dict[str, Callable[[pd.Series], pd.Series]] = {
    **dict.fromkeys(["decimal", "integer", "floating", "mixed-integer-float"], pd.to_numeric),
    "date": pd.to_datetime,
}


def quietly(step: str) -> None:
    """Ignore a progress message."""


def open_table(source: Source, **reading: Any) -> Table:
    """Read `source`, or wrap it if it is a DataFrame already."""
    if isinstance(source, pd.DataFrame):
        if given := [name for name, value in reading.items() if value is not None]:
            raise ValueError(f"{given[0]!r} is not an option for a DataFrame")
        frame = source.set_axis([str(name) for name in source.columns], axis="columns")
        if frame.columns.has_duplicates:
            repeated = frame.columns[frame.columns.duplicated()][0]
            raise ValueError(f"two columns are named {repeated!r}: rename one")
        table = Table(_typed(frame), frame)
    elif isinstance(source, str | PathLike):
        table = load_table(source, **reading)
    else:
        raise ValueError(f"expected a path or a pandas DataFrame, not {type(source).__name__}")
    if table.frame.empty:
        raise ValueError("the table has no rows of data")
    return table


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Give plain types to columns of objects, such as a database's decimals and dates."""
    typed = frame.infer_objects()
    for name, dtype in typed.dtypes.items():
        if isinstance(dtype, pd.SparseDtype):
            typed[name] = typed[name].sparse.to_dense()
        elif pd.api.types.is_object_dtype(dtype):
            kind = pd.api.types.infer_dtype(typed[name])
            typed[name] = _FROM_OBJECTS.get(kind, lambda column: column.astype("str"))(typed[name])
    return typed


def path_of(source: Source) -> Path | None:
    return None if isinstance(source, pd.DataFrame) else Path(source).absolute()


def find_column(table: Table, name: str) -> str | None:
    """Return the column called `name`, forgiving case and spacing if only one then matches."""
    if name in table.frame.columns:
        return name
    alike = [column for column in table.frame.columns if _plain(column) == _plain(name)]
    return alike[0] if len(alike) == 1 else None


def require_column(table: Table, name: str) -> str:
    if (column := find_column(table, name)) is not None:
        return column
    choices = get_close_matches(name, table.frame.columns, n=1)
    hint = f"did you mean {choices[0]!r}?" if choices else f"it has {listed(table.frame.columns)}"
    raise ValueError(f"the table has no column {name!r}: {hint}")


def require_columns(table: Table, names: Names) -> list[str]:
    """Resolve names, each of which may be a comma-separated list of names."""
    found = []
    for name in map(str, [names] if isinstance(names, str) else names):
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
