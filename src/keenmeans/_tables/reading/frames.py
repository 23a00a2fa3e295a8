"""Frames in memory, typed as the same table in a file would be."""

from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from keenmeans._tables.reading.arrow import grid_of, spelled
from keenmeans._tables.reading.dates import dates_from_numbers
from keenmeans._tables.reading.layout import Cells, cut_table
from keenmeans._tables.reading.names import names_a_date, names_an_id
from keenmeans._tables.reading.strings import column_of, number_text, trim
from keenmeans._tables.reading.table import STRING, Table, check_conventions, type_columns


def load_frame(frame: Any, decimal: str | None = None, date_order: str | None = None) -> Table:
    """Read a pandas frame, or anything that gives an Arrow stream, as a Polars frame does."""
    check_conventions(decimal, date_order)
    if not isinstance(frame, pd.DataFrame):
        grid = grid_of(pa.table(_exportable(frame)))
        return type_columns(*cut_table(grid), grid.notes, decimal=decimal, date_order=date_order)

    frame = frame.set_axis([str(name) for name in frame.columns], axis="columns")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"two columns are named {repeated!r}: rename one")
    typed, untyped, offsets = frame.infer_objects(), [], dict[str, np.ndarray]()
    for name in frame.columns:
        # pandas turns whole numbers beside a NaN into floats, which lose a long id's digits.
        if typed[name].dtype.kind == "f" and frame[name].dtype == object:
            typed[name] = frame[name]
        if (cells := _cells(name, typed[name])) is not None:
            untyped.append(cells)
        else:
            typed[name] = _plain(name, typed[name], offsets)
    table = type_columns(untyped, np.arange(len(frame)), [], decimal=decimal, date_order=date_order)
    for name in table.frame.columns:
        read = table.frame[name]
        if not (typed[name].dtype == "category" and read.dtype == STRING):
            typed[name] = read.array
    table.frame, table.cells = typed, frame
    table.offsets |= offsets
    return table


def _exportable(frame: Any) -> Any:
    """Arrow has no type for Polars' 128-bit integers, so they go as their digits."""
    types = frame.schema if isinstance(getattr(frame, "schema", None), Mapping) else {}
    wide = {name: str for name, kind in types.items() if str(kind) in ("Int128", "UInt128")}
    return frame.cast(wide) if wide else frame


def _cells(name: str, column: pd.Series) -> Cells | None:
    """A column as text, unless its type already says what it holds."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype.kind in "OM":
        column = column.astype("str")
    dtype = column.dtype
    if isinstance(dtype, pd.StringDtype | pd.ArrowDtype) and dtype.kind not in "biuf":
        values = pa.array(column)
        text, stored = spelled(pa.chunked_array(getattr(values, "chunks", [values]), values.type))
    elif pd.api.types.is_object_dtype(dtype):
        objects = column.where(column.notna(), "").tolist()
        stored = np.array([_is_number(cell) for cell in objects], dtype=bool)
        text = column_of([number_text(c) if isinstance(c, float) else str(c) for c in objects])
    else:
        return None
    return Cells(name, text, trim(text), stored)


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _plain(name: str, column: pd.Series, offsets: dict[str, np.ndarray]) -> pd.Series | np.ndarray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    as_date = names_a_date(name)
    if column.dtype.kind in "iuf" and (as_date or not names_an_id(name)):
        dates = dates_from_numbers(column.to_numpy(np.float64, na_value=np.nan), as_date)
        if dates is not None and dates.offsets is not None:
            offsets[name] = dates.offsets
        return column if dates is None else dates.values(None)
    return column
