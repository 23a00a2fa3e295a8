"""Typed Arrow columns as the text that a file would hold."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keenmeans._tables.reading.grid import Grid, check_shape
from keenmeans._tables.reading.strings import TEXT, column_of

# Past this, float64 no longer holds every whole number.
EXACT_BELOW = 2.0**53


def grid_of(table: pa.Table) -> Grid:
    check_shape(table.num_rows, table.num_columns)
    columns = [spelled(column) for column in table.columns]
    return Grid(
        [text for text, _ in columns],
        names=table.column_names,
        stored=[stored for _, stored in columns],
    )


def spelled(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, np.ndarray]:
    """A column's text, and which of its cells are numbers."""
    kind = column.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    return pc.fill_null(_as_text(column), ""), np.asarray(column.is_valid(), dtype=bool) & is_number


def is_whole(floats: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.and_(pc.equal(floats, pc.floor(floats)), pc.less(pc.abs(floats), EXACT_BELOW))


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_duration(column.type):  # Arrow would write a bare count of its unit
        return _by_python(column.cast(pa.duration("us"), safe=False))
    try:
        text = pc.cast(column, TEXT)
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:  # lists, structs and raw bytes
        return _by_python(column)
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(text, r"\.0+$", "")
    if pa.types.is_float64(column.type):
        # Arrow writes eleven digits or more with an exponent, which would spoil an id.
        whole = is_whole(column)
        if pc.any(whole).as_py():
            digits = pc.if_else(whole, column, 0.0).cast(pa.int64()).cast(TEXT)
            return pc.if_else(whole, digits, text)
    return text


def _by_python(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column_of(["" if cell is None else str(cell) for cell in column.to_pylist()])
