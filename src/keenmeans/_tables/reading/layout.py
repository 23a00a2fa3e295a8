"""Cut the table out of a grid, with a note on every row and column left behind."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from keenmeans._tables.reading.grid import Grid, check_shape
from keenmeans._tables.reading.header import Header, cells_at, describe, find_header
from keenmeans._tables.reading.joins import (
    LaterHeaders,
    find_foreign_headers,
    find_later_headers,
    later_titles,
    restore_order,
)
from keenmeans._tables.reading.kinds import Kind, is_value, kinds_of
from keenmeans._tables.reading.names import tidy_names
from keenmeans._tables.reading.strings import TEXT, filled, matches, take, trim
from keenmeans._tables.reading.summaries import find_footer, find_totals
from keenmeans._tables.reading.surplus import check_widths
from keenmeans._tables.wording import count, listing, quote, rows_at

# Only the first gaps are examined for the start of another table.
MOST_GAPS = 50
# One word over a value may be a stray cell; this many in a row are names.
FEWEST_NAMES = 2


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
        later = find_later_headers(text, header)
        if len(later.reordered):
            restore_order(grid, later)
            text = [trim(column) for column in grid.columns]
            masks = [filled(column) for column in text]
        rows = _data_rows(text, n_filled, header, later, grid)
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


# A table's columns, the position of each row in its file or sheet, and the notes.
type Cut = tuple[list[Cells], np.ndarray, list[str]]


def cut_sheets(grids: list[Grid]) -> Cut:
    cuts = [(*cut_table(grid), grid.notes) for grid in grids]
    return join_cuts(cuts, [grid.sheet for grid in grids], "sheet")


def join_cuts(cuts: list[Cut], titles: list[str], kind: str) -> Cut:
    """The tables of several sheets or files as one, with their columns matched by name."""
    if len(cuts) == 1:
        return cuts[0]
    tables, rows, own_notes = zip(*cuts, strict=True)
    check_shape(sum(map(len, rows)), len(tables[0]))
    by_name = [{cells.name.casefold(): cells for cells in table} for table in tables]
    notes = [f"Joined the {kind}s {listing([quote(title) for title in titles])}."]
    for title, table, columns, own in zip(titles, tables, by_name, own_notes, strict=True):
        if len(columns) < len(table):
            raise ValueError(f"the {kind} {quote(title)} has names that differ only in case")
        if odd := sorted(columns.keys() ^ by_name[0].keys()):
            raise ValueError(
                f"the {kind}s {quote(titles[0])} and {quote(title)} do not both have "
                f"{listing([quote(name) for name in odd])}; give them the same columns"
            )
        notes += [f"{kind.title()} {quote(title)}: {note}" for note in own]
    joined = [_end_to_end([columns[name] for columns in by_name]) for name in by_name[0]]
    return joined, np.concatenate(rows), notes


def _end_to_end(parts: list[Cells]) -> Cells:
    stored = [np.zeros(len(p.text), dtype=bool) if p.stored is None else p.stored for p in parts]
    return Cells(
        parts[0].name,
        pa.chunked_array([chunk for part in parts for chunk in part.typed.chunks], TEXT),
        pa.chunked_array([chunk for part in parts for chunk in part.text.chunks], TEXT),
        None if all(part.stored is None for part in parts) else np.concatenate(stored),
    )


def _data_rows(
    text: list[pa.ChunkedArray],
    n_filled: np.ndarray,
    header: Header,
    later: LaterHeaders,
    grid: Grid,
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
    skip(later.rows, "repeated header row")
    skip(later_titles(text, n_filled, header, later), "repeated title row")
    skip(_next_table(text, header, np.flatnonzero(keep)), "second-table row")
    unlike = np.union1d(later.unlike, find_foreign_headers(text, header))
    if len(unlike := unlike[keep[unlike]][:1]):
        raise ValueError(
            f"{rows_at(unlike)} ({describe(cells_at(text, unlike)[0])}) is another header, with "
            "other names or separators than the first; give both parts the same"
        )
    skip(find_footer(text, header.kinds, np.flatnonzero(keep), grid.widths), "footer row")
    skip(find_totals(text, header.kinds, np.flatnonzero(keep)), "total row")
    return np.flatnonzero(keep)


def _comments(text: list[pa.ChunkedArray], n_filled: np.ndarray, header: Header) -> np.ndarray:
    lone = np.flatnonzero(n_filled == 1)
    if np.count_nonzero(header.kinds) < 2 or not len(lone):
        return lone[:0]
    return np.asarray(lone[matches(take(text[0], lone), r"^(#\s|#$|[-=]{3}[-=+ ]*$)")])


def _next_table(text: list[pa.ChunkedArray], header: Header, rows: np.ndarray) -> np.ndarray:
    """The rows from a gap on, if another row of names follows it."""
    valued = is_value(header.kinds)
    starts = np.flatnonzero(np.diff(rows[:-1]) > 1)[:MOST_GAPS] + 1
    for start in starts.tolist():
        names, below = np.array(kinds_of(cells_at(text, rows[start : start + 2])))
        over_values = (names == Kind.WORD) & is_value(below) & valued
        if not is_value(names).any() and over_values.sum() >= FEWEST_NAMES:
            if 2 * start < len(rows):
                raise ValueError(
                    f"a second, longer table starts at {rows_at(rows[start : start + 1])}; "
                    "keep one table in the file"
                )
            return rows[start:]
    return rows[:0]
