"""Find the rows among or under the data that are not data: totals and footnotes."""

import re
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa

from keenmeans._tables.reading.header import cells_at
from keenmeans._tables.reading.kinds import Kind, classify, is_value, kinds_of
from keenmeans._tables.reading.numbers import MixedUnitsError, read_numbers
from keenmeans._tables.reading.strings import filled, matches, take
from keenmeans._tables.threads import each_column
from keenmeans._tables.vocabulary import FOOTNOTE, MENTIONS_TOTAL, STATISTIC, TOTAL

# A total of rounded cells differs from their sum by about this much at most.
SUM_TOLERANCE = 1e-3
# A remark this few rows under a gap or a total is still apart from the table.
DETACHED_ROWS = 3
# Remarks and statistics under a table run to fewer rows than this.
FOOTER_ROWS = 30
# Blanks beside its label that make a row a total: at either end of the table, and within it.
BLANKS_AT_END, BLANKS_WITHIN = 1, 2
# A subtotal adds up at least this many rows.
BLOCK_ROWS = 2


def find_footer(
    text: list[pa.ChunkedArray], kinds: np.ndarray, rows: np.ndarray, widths: np.ndarray | None
) -> np.ndarray:
    """The last of `rows`, as far as they hold a remark or a statistic and not a record."""
    tail = rows[-FOOTER_ROWS - 1 :]
    cells = cells_at(text, tail)
    cell_kinds = np.array(kinds_of(cells))
    n_used = np.count_nonzero(kinds)
    is_total = np.array([any(re.match(TOTAL, cell) for cell in row) for row in cells])
    # Whether a gap or a total has already closed the table above each row.
    closed = np.concatenate([[False], (np.diff(tail) > 1) | is_total[:-1]])
    start = len(tail)
    for index in range(len(tail) - 1, 0, -1):
        used = np.flatnonzero(cell_kinds[index])
        label = cells[index][used[0]]
        if cell_kinds[index, used[0]] != Kind.WORD:
            break
        detached = closed[max(index - DETACHED_ROWS, 0) : index + 1].any()
        if len(used) == 1 and n_used > 1:
            alone = widths is not None and widths[tail[index]] == 1
            ends = alone or closed[index] or is_value(kinds[used[0]]) or FOOTNOTE.search(label)
        elif STATISTIC.fullmatch(label):
            only_numbers = (cell_kinds[index, used[1:]] == Kind.NUMBER).all()
            # Max is also a name, and Average a rating.
            sparse = len(used) < n_used and label.lower() not in ("max", "min")
            ends = only_numbers and (detached or sparse or is_value(kinds[used[0]]))
        else:
            ends = 2 * len(used) <= n_used and (label.endswith(":") or label.startswith("# "))
        if not ends:
            break
        start = index
    return tail[start:]


def find_totals(text: list[pa.ChunkedArray], kinds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those of `rows` that total others: by their label and blanks, or by their arithmetic."""
    if len(rows) < 2:
        return rows[:0]
    used = np.flatnonzero(kinds).tolist()
    wordy = [text[at] for at in used if at == used[0] or kinds[at] == Kind.WORD]
    suspect = np.zeros(len(text[0]), dtype=bool)
    for found in each_column(partial(matches, pattern=MENTIONS_TOTAL), wordy, len(rows)):
        suspect |= found
    suspect = suspect[rows]
    # An unlabelled last row is suspect if it leaves blank a column that the others fill.
    (last,) = cells_at(text, rows[-1:])
    suspect[-1] |= any(
        re.match(TOTAL, last[position])
        or (not last[position] and filled(text[position])[rows[:-1]].all())
        for position in used
    )
    if not suspect.any() or suspect.all():
        return rows[:0]

    at = np.flatnonzero(suspect)
    cells = [take(column, rows[at]) for column in text]
    cell_kinds = np.array([classify(column) for column in cells])
    labelled = np.any([matches(column, TOTAL) for column in cells], axis=0)
    n_words = np.isin(cell_kinds, (Kind.WORD, Kind.DATE)).sum(axis=0)
    n_described = np.isin(kinds, (Kind.WORD, Kind.DATE)).sum()
    misplaced = (cell_kinds[is_value(kinds)] == Kind.WORD).any(axis=0)
    bare = labelled & (n_words == 1)
    at_end = (at == 0) | (at == len(rows) - 1)
    # One blank beside the word may be an accident, unless the row is where totals go.
    is_total = bare & (misplaced | (n_described > np.where(at_end, BLANKS_AT_END, BLANKS_WITHIN)))
    if not is_total.all():
        adds_up, is_largest = _compare_with_sums(text, kinds, rows, suspect, bare)
        is_total |= adds_up | (bare & is_largest & at_end)
    return np.asarray(rows[at[is_total]])


def _compare_with_sums(
    text: list[pa.ChunkedArray],
    kinds: np.ndarray,
    rows: np.ndarray,
    suspect: np.ndarray,
    bare: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each suspect row: are most of its numbers sums, and are most above all the others?"""
    at = np.flatnonzero(suspect)
    n_numbers, n_sums, n_largest = np.zeros((3, len(at)))
    # Equalling a single row is too easy, except for a row that says nothing but "Total".
    has_block = (np.diff(at, prepend=-1) > BLOCK_ROWS) | bare
    for position in np.flatnonzero(kinds == Kind.NUMBER):
        with suppress(MixedUnitsError), np.errstate(all="ignore"):
            reading = read_numbers(text[position])
            readings = [reading.values(mark)[rows] for mark in ".,"]
            is_sum = np.zeros(len(at), dtype=bool)
            for numbers in readings:
                own, others = numbers[at], np.where(suspect, 0, np.nan_to_num(numbers))
                running = np.cumsum(others)
                block = np.diff(running[at], prepend=0)
                is_sum |= np.isclose(own, block, SUM_TOLERANCE, 0) & has_block
                is_sum |= np.isclose(own, running[-1], SUM_TOLERANCE, 0) & ((~suspect).sum() > 1)
            counted = ~np.isnan(own) & (own != 0)
            n_numbers += counted
            n_sums += counted & is_sum
            n_largest += counted & (own >= others.max())
    return (n_sums > 0) & (2 * n_sums >= n_numbers), 2 * n_largest >= n_numbers
