"""Cut the table out of a grid, with a note on every row and column left behind."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from keenmeans._tables.reading.grid import Grid
from keenmeans._tables.reading.header import Header, cells_at, describe, find_header
from keenmeans._tables.reading.kinds import Kind, is_value, kinds_of
from keenmeans._tables.reading.names import tidy_names
from keenmeans._tables.reading.strings import among, filled, matches, take, trim
from keenmeans._tables.reading.summaries import find_footer, find_totals
from keenmeans._tables.reading.surplus import check_widths
from keenmeans._tables.wording import count, listing, quote, rows_at

# Only the first gaps are examined for the start of another table.
MOST_GAPS = 50


@dataclass
class Cells:
    """One column's data cells."""

    name: str
    typed: pa.ChunkedArray
    text: pa.ChunkedArray  # without surrounding spaces
    stored: np.ndarray | None


def cut_table(grid: Grid) -> tuple[list[Cells], np.ndarray]:
    """The table's columns, and the position in the file of each of its rows."""
    notes = grid.notes
    text = [trim(column) for column in grid.columns]
    masks = [filled(column) for column in text]
    if not any(mask.any() for mask in masks):
        raise ValueError("it is empty" if grid.names is None else "it has no rows of data")
    if grid.names is not None:
        names, rows = grid.names, np.arange(len(text[0]))
    else:
        n_filled = sum(masks, np.zeros(len(text[0]), dtype=np.int32))
        header = find_header(text, n_filled, notes)
        rows = _data_rows(text, n_filled, header, grid)
        check_widths(text, header, rows, grid)
        names = header.names

    has_data = [mask[rows].any() for mask in masks]
    kept = [j for j, name in enumerate(names) if name or has_data[j]]
    if len(kept) < len(names):
        notes.append(f"Skipped {count(len(names) - len(kept), 'empty column')} without a name.")
    tidy = tidy_names([names[j] for j in kept], kept, notes)
    if empty := [quote(name) for name, j in zip(tidy, kept, strict=True) if not has_data[j]]:
        notes.append(f"Found no values under {listing(empty)}.")
    columns = []
    for name, j in zip(tidy, kept, strict=True):
        typed = take(grid.columns[j], rows)
        trimmed = typed if text[j] is grid.columns[j] else take(text[j], rows)
        columns.append(Cells(name, typed, trimmed, grid.stored[j][rows] if grid.stored else None))
    return columns, rows


def _data_rows(
    text: list[pa.ChunkedArray], n_filled: np.ndarray, header: Header, grid: Grid
) -> np.ndarray:
    keep = np.arange(len(n_filled)) >= header.first_row

    def skip(rows: np.ndarray, what: str) -> None:
        rows = rows[keep[rows]]
        if len(rows):
            example = f": {describe(cells_at(text, rows[:1])[0])}" if n_filled[rows[0]] else ""
            grid.notes.append(f"Skipped {count(len(rows), what)} ({rows_at(rows)}){example}.")
            keep[rows] = False
        if not keep.any():
            raise ValueError("it has no rows of data under its column names")

    skip(np.flatnonzero(n_filled == 0), "empty row")
    skip(_comments(text, n_filled, header), "comment row")
    skip(_repeated_headers(text, header), "repeated header row")
    skip(_next_table(text, header, np.flatnonzero(keep)), "second-table row")
    skip(find_footer(text, header.kinds, np.flatnonzero(keep), grid.widths), "footer row")
    skip(find_totals(text, header.kinds, np.flatnonzero(keep)), "total row")
    return np.flatnonzero(keep)


def _comments(text: list[pa.ChunkedArray], n_filled: np.ndarray, header: Header) -> np.ndarray:
    lone = np.flatnonzero(n_filled == 1)
    if np.count_nonzero(header.kinds) < 2 or not len(lone):
        return lone[:0]
    return np.asarray(lone[matches(take(text[0], lone), r"^(#\s|#$|[-=]{3}[-=+ ]*$)")])


def _repeated_headers(text: list[pa.ChunkedArray], header: Header) -> np.ndarray:
    """Files joined end to end repeat their header, sometimes after a byte-order mark."""
    if header.position is None:
        return np.array([], dtype=np.intp)
    same = np.arange(len(text[0])) > header.position
    for column in text:
        name = column[header.position].as_py()
        same &= among(column, [name, "\ufeff" + name])
        if not same.any():
            break
    return np.flatnonzero(same)


def _next_table(text: list[pa.ChunkedArray], header: Header, rows: np.ndarray) -> np.ndarray:
    """The rows from a gap on, if another row of names follows it."""
    valued = is_value(header.kinds)
    starts = np.flatnonzero(np.diff(rows[:-1]) > 1)[:MOST_GAPS] + 1
    for start in starts.tolist():
        names, below = np.array(kinds_of(cells_at(text, rows[start : start + 2])))
        over_values = (names == Kind.WORD) & is_value(below) & valued
        if not is_value(names).any() and over_values.sum() >= 2:
            if 2 * start < len(rows):
                raise ValueError(
                    f"a second, longer table starts at {rows_at(rows[start : start + 1])}; "
                    "keep one table in the file"
                )
            return rows[start:]
    return rows[:0]
