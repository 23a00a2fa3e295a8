"""The rectangle of text that every file format is read into, and the limits on its size."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

# Each is well above real use: ten million customers by twenty columns; Excel's own width; a
# compressed file or workbook of several million rows.
MAX_CELLS = 200_000_000
MAX_COLUMNS = 16_384
MAX_EXPANDED_BYTES = 2**30
# Calamine allocates the whole rectangle from the first cell to the last, at 32 bytes a cell, so
# one stray value far from the table could exhaust memory.
MAX_SHEET_CELLS = 50_000_000


@dataclass
class Grid:
    """Every row of a file, titles and blanks included, so that a position is a row number."""

    columns: list[pa.ChunkedArray]
    notes: list[str] = field(default_factory=list)
    # Only where the format names its columns itself; then every row is data.
    names: list[str] | None = None
    # By column, the cells that the file stores as numbers, whose decimal mark is beyond doubt.
    stored: list[np.ndarray] | None = None
    # For delimited text: its separator, and the number of fields each row had.
    separator: str | None = None
    widths: np.ndarray | None = None
    # For a workbook: its sheet, and the unread ones that have the same columns.
    sheet: str = ""
    like_sheets: list[str] = field(default_factory=list)


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"it has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}")
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"it has {n_rows:,} rows of {n_columns:,} columns, and the limit is {MAX_CELLS:,} cells"
        )


def check_span(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_SHEET_CELLS:
        raise ValueError(
            f"a sheet spans {n_rows:,} rows by {n_columns:,} columns, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells; delete any stray cells far from the table"
        )
    check_shape(n_rows, n_columns)


def check_expanded_size(n_bytes: int) -> None:
    if n_bytes > MAX_EXPANDED_BYTES:
        raise ValueError(
            f"it expands to more than the limit of {MAX_EXPANDED_BYTES // 2**20:,} MiB, or is "
            "damaged; a table that large can be given as plain CSV or Parquet"
        )
