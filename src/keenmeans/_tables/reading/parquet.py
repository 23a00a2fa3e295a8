"""Parquet files."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from keenmeans._tables.reading.grid import Grid, check_shape
from keenmeans._tables.reading.strings import TEXT, column_of
from keenmeans._tables.wording import one_line


def read_parquet(data: bytes) -> Grid:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
        table.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"it is a damaged Parquet file ({one_line(error)})") from None
    return Grid(
        [_as_text(column) for column in table.columns],
        names=["" if name.startswith("__index_level_") else name for name in table.column_names],
        stored=[np.asarray(column.is_valid()) & _is_number(column.type) for column in table],
    )


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        text = pc.cast(column, TEXT)
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:  # lists, structs and raw bytes
        return column_of(["" if cell is None else str(cell) for cell in column.to_pylist()])
    if pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(text, r"\.0+$", "")
    return pc.fill_null(text, "")
