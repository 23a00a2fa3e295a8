"""Exports joined end to end: each repeats the header, perhaps in another case or order."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keenmeans._tables.reading.grid import Grid
from keenmeans._tables.reading.header import Header, cells_at
from keenmeans._tables.reading.kinds import Kind, classify, is_value, kinds_of
from keenmeans._tables.reading.strings import TEXT, among, column_of, filled, matches, take
from keenmeans._tables.vocabulary import MISSING
from keenmeans._tables.wording import rows_at

# After a byte-order mark, a quote no longer opens a cell and so stays in it.
AROUND_A_NAME = '\ufeff" '
# Only these columns are searched in full. A later export may start with one new column.
SEARCHED_COLUMNS = 2
SEPARATORS = ",;\t|"
# Words in more rows of a column of values than this stand for blanks, and are no headers.
MOST_HEADERS = 50


@dataclass
class LaterHeaders:
    rows: np.ndarray  # those with the first header's names
    orders: np.ndarray  # for each of them, where each of the table's columns now is
    unlike: np.ndarray  # those with most of its names, but not all or not only those

    @property
    def reordered(self) -> np.ndarray:
        return np.asarray(self.rows[(self.orders != np.arange(self.orders.shape[1])).any(axis=1)])


def find_later_headers(text: list[pa.ChunkedArray], header: Header) -> LaterHeaders:
    width, nothing = len(text), np.array([], dtype=np.intp)
    none = LaterHeaders(nothing, nothing.reshape(0, width), nothing)
    if header.position is None:
        return none
    # Without a column of values to stand out in, "b, a" under "A, B" may well be a record.
    loosely = bool(is_value(header.kinds).any())
    written = column_of([column[header.position].as_py() for column in text])
    names, named = _bare(written, loosely), filled(written)
    spellings = {re.sub("[ _]", gap, name) for name in names.to_pylist() for gap in ("", " ", "_")}
    spellings |= set(names.to_pylist())
    suspect = np.zeros(len(text[0]), dtype=bool)
    for position in np.flatnonzero(named)[:SEARCHED_COLUMNS]:
        suspect |= among(_bare(text[position], loosely), spellings - {""})
    suspect[: header.position + 1] = False
    if not len(rows := np.flatnonzero(suspect)):
        return none

    cells = [_bare(take(column, rows), loosely) for column in text]
    keys = _without_gaps(names).combine_chunks()
    own = np.asarray(pc.index_in(keys, keys))
    found = np.array([pc.index_in(_without_gaps(c), keys).fill_null(-1) for c in cells]).T
    same = (found == own).all(axis=1)
    # Numbers among the names, such as 0, 1, 2, may come in any order in a record.
    is_word = np.append(classify(written) == Kind.WORD, False)
    worded = loosely & ~np.any([is_value(classify(column)) for column in cells], axis=0)
    known = np.sort(np.where(is_word[found], found, -1), axis=1)
    n_known = (np.diff(known, axis=1, prepend=-1) > 0).sum(axis=1)
    alike = worded & ~same & (n_known > 1) & (2 * n_known > named.sum())
    moved = alike & (np.sort(found, axis=1) == np.sort(own)).all(axis=1)
    orders = np.empty_like(found)
    orders[:, np.argsort(own, kind="stable")] = np.argsort(found, axis=1, kind="stable")
    return LaterHeaders(rows[same | moved], orders[same | moved], rows[alike & ~moved])


def find_foreign_headers(text: list[pa.ChunkedArray], header: Header) -> np.ndarray:
    """Later headers that cannot be matched: with another separator, or with other names."""
    if header.position is None or len(text) == 1:
        return np.array([], dtype=np.intp)
    names = [column[header.position].as_py() for column in text]
    found = among(text[0], [mark.join(filter(None, names)) for mark in SEPARATORS])
    valued = np.flatnonzero(is_value(header.kinds))
    if len(valued) > 1:
        # No number or date is without a digit.
        rows = np.flatnonzero(matches(text[valued[0]], r"^\D+$")[:-1])
        rows = rows[(rows >= header.first_row) & ~among(take(text[valued[0]], rows), MISSING)]
        for row in rows if len(rows) <= MOST_HEADERS else []:
            cells, below = cells_at(text, np.array([row, row + 1]))
            kinds, kinds_below = np.array(kinds_of([cells, below]))
            found[row] |= (
                (kinds[header.kinds != Kind.BLANK] == Kind.WORD).all()
                and len({cells[j] for j in valued} - set(MISSING)) == len(valued)
                and not any(map(str.isdigit, "".join(cells)))
                and is_value(kinds_below).sum() >= len(valued)
            )
    found[: header.first_row] = False
    return np.flatnonzero(found)


def later_titles(
    text: list[pa.ChunkedArray], n_filled: np.ndarray, header: Header, later: LaterHeaders
) -> np.ndarray:
    """The rows above each later header that hold one cell, or start as one above the first does."""
    if not header.position or not len(later.rows):
        return later.rows[:0]
    labels = set(text[0].slice(0, header.position).to_pylist()) - {""}
    is_title = ((n_filled <= 1) | among(text[0], labels)) & (n_filled < n_filled[header.position])
    others = np.flatnonzero(~is_title)
    before = others[np.searchsorted(others, later.rows) - 1]
    starts = np.maximum(before + 1, later.rows - header.position)
    return np.concatenate([np.arange(*span) for span in zip(starts, later.rows, strict=True)])


def _bare(text: pa.ChunkedArray, loosely: bool) -> pa.ChunkedArray:
    text = pc.utf8_trim(text, AROUND_A_NAME)
    return pc.utf8_lower(text) if loosely else text


def _without_gaps(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(text, "[ _]", "")


def restore_order(grid: Grid, later: LaterHeaders) -> None:
    """Move the cells under each later header into the columns of the first."""
    n_rows, width = len(grid.columns[0]), len(grid.columns)
    orders = np.vstack([np.arange(width), later.orders])
    lengths = np.diff([0, *later.rows, n_rows])
    cells = pa.chunked_array([chunk for c in grid.columns for chunk in c.chunks], TEXT)
    cells = pa.chunked_array([cells.combine_chunks()])
    stored = np.concatenate(grid.stored) if grid.stored else None
    for position in range(width):
        sources = np.repeat(orders[:, position].astype(np.intp), lengths)
        places = sources * n_rows + np.arange(n_rows)
        grid.columns[position] = cells.take(places)
        if grid.stored and stored is not None:
            grid.stored[position] = stored[places]
    grid.notes.append(
        f"The columns change order at {rows_at(later.reordered)}; they were matched by name."
    )
