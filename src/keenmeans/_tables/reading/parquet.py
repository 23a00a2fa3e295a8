"""Parquet files, with what pandas keeps only in their metadata."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from keenmeans._tables.reading.arrow import grid_of
from keenmeans._tables.reading.grid import Grid, check_shape
from keenmeans._tables.wording import one_line


def read_parquet(data: bytes) -> Grid:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
        table.validate(full=True)
        if written := table.schema.pandas_metadata:
            table = _with_index(_with_periods(table, written), written)
    except (pa.ArrowException, OSError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it is a damaged Parquet file ({one_line(error)})") from None
    return grid_of(table)


def _with_periods(table: pa.Table, written: dict[str, Any]) -> pa.Table:
    """A period is stored as a count from 1970. It becomes its first moment."""
    for entry in written["columns"]:
        name, dtype = entry.get("field_name"), entry["numpy_type"]
        if dtype.startswith("period[") and (at := table.schema.get_field_index(name)) >= 0:
            counts = table[at].cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
            periods = pd.PeriodIndex.from_ordinals(counts, freq=pd.PeriodDtype(dtype).freq)
            table = table.set_column(at, name, pa.array(periods.to_timestamp()))
    return table


def _with_index(table: pa.Table, written: dict[str, Any]) -> pa.Table:
    """An index that counts evenly is stored as its ends, and one without a name as a column."""
    for index in written["index_columns"]:
        if isinstance(index, dict) and index["name"] is not None:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == len(table):  # other programs keep the metadata when they drop rows
                column = pa.array(np.arange(values.start, values.stop, values.step))
                table = table.append_column(str(index["name"]), column)
    names = ["index" if name.startswith("__index_level_") else name for name in table.column_names]
    return table.rename_columns(names)
