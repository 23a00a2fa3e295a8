"""Find the row of column names, under any titles and above any units."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from keenmeans._tables.reading.kinds import Kind, is_value, kinds_of
from keenmeans._tables.vocabulary import HEADING
from keenmeans._tables.wording import quote, rows_at

# Titles take a few rows; the rest of these show what the columns hold.
TOP_ROWS = 120
# This many full rows of data in a row are the table, not details above it.
DATA_RUN = 3
# Titles and names lie within the first of this many parts of the top rows.
TOP_PARTS = 3
# With this many rows or columns, one can be set aside and the rest still show a pattern.
SEVERAL = 3
# A detail of the export is a label and its value; a row of names has at least as many cells.
PAIR = 2
# A value seen this often is a category, not a coincidence.
CATEGORY_ROWS = 3
# Successive numbers in this range are years.
FIRST_YEAR, LAST_YEAR = 1900, 2100
# A record may well read 1, 2, 3, but hardly counts on to this.
LONG_COUNT = 4
UNIT = re.compile(r"[(\[].*[)\]]|-|")


@dataclass
class Header:
    names: list[str]
    first_row: int  # where the data start
    position: int | None
    kinds: np.ndarray  # what each column mostly holds


def cells_at(text: list[pa.ChunkedArray], rows: np.ndarray) -> list[list[str]]:
    return [[column[row].as_py() for column in text] for row in rows.tolist()]


def describe(row: list[str]) -> str:
    return quote(" ".join(filter(None, row)))


def find_header(text: list[pa.ChunkedArray], n_filled: np.ndarray, notes: list[str]) -> Header:
    positions = np.flatnonzero(n_filled)[:TOP_ROWS]
    rows = cells_at(text, positions)
    kinds = np.array(kinds_of(rows))
    usual = np.median(n_filled[positions[len(positions) // 2 :]])
    wide = np.flatnonzero(2 * n_filled[positions] > usual)
    records = wide[len(wide) // TOP_PARTS + 1 :] if len(wide) >= SEVERAL else wide[-1:]
    column_kinds = _column_kinds(kinds[records])
    if len(wide) == 1:
        column_kinds[:] = Kind.WORD
    found = _find_names(rows, kinds, column_kinds, wide, positions, usual)
    if found is not None and _names_follow(rows[found + 1 :], kinds[found + 1 :], column_kinds):
        found += 1

    top = int(wide[0]) if found is None else found
    for row, position in zip(rows[:top], positions.tolist(), strict=False):
        notes.append(f"Skipped {rows_at([position])}, above the table: {describe(row)}.")
    if found is None:
        notes.append("Found no row of column names, so the columns are numbered.")
        return Header([""] * len(text), int(positions[top]), None, column_kinds)

    names, last = [re.sub(r"^# (?!of )", "", rows[top][0]), *rows[top][1:]], top
    if top > 0 and positions[top - 1] == positions[top] - 1 and n_filled[positions[top - 1]] > 1:
        joined = _with_groups(rows[top - 1], names, only_if_needed=True)
        names = [
            new if kind else old for old, new, kind in zip(names, joined, column_kinds, strict=True)
        ]
    if top + 1 < len(rows) and _is_subheading(rows[top + 1], kinds[top + 1], column_kinds):
        last = top + 1
        if any(below and not name for name, below in zip(names, rows[last], strict=True)):
            names = _with_groups(names, rows[last], only_if_needed=False)
        notes.append(
            f"Took {rows_at([int(positions[last])])} as part of the header: {describe(rows[last])}."
        )
    return Header(names, int(positions[last]) + 1, int(positions[top]), column_kinds)


def _column_kinds(kinds: np.ndarray) -> np.ndarray:
    options = np.array([Kind.BLANK, Kind.NUMBER, Kind.DATE, Kind.WORD])
    counts = (kinds == options[:, None, None]).sum(axis=1)
    counts[0] = 0
    return np.asarray(options[counts.argmax(axis=0)])


def _find_names(
    rows: list[list[str]],
    kinds: np.ndarray,
    column_kinds: np.ndarray,
    wide: np.ndarray,
    positions: np.ndarray,
    usual: float,
) -> int | None:
    """The row with most different labels, among those with labels where values should be."""
    valued = is_value(column_kinds)
    is_label = (kinds == Kind.WORD) | ((kinds == Kind.DATE) & (column_kinds == Kind.NUMBER))
    best, most, run = None, 0, 0
    for index in wide.tolist():
        if rows[index][0].endswith(":") and np.count_nonzero(kinds[index]) == PAIR:
            continue  # a detail of the export, as "Source:, CRM"
        below = kinds[index + 1 : index + 2]
        if rows[index][0].startswith("# ") and valued.any() and not is_value(below).any():
            continue  # a comment, unless the data follow at once
        labels = {rows[index][column] for column in np.flatnonzero(is_label[index])}
        n_labels, n_misfits = is_label[index].sum(), is_label[index, valued].sum()
        numbered = _counts_up(rows[index], kinds[index]) and (best is None or not run)
        if numbered and (index == wide[0] or len(labels) > 0) and not _repeats(rows, kinds, index):
            labels, n_misfits = set(rows[index]) - {""}, valued.sum()
        if valued.any() and 2 * n_misfits < valued.sum():
            run += int(np.count_nonzero(kinds[index]) >= usual)
            if run == DATA_RUN or (run and most >= max(usual - 1, PAIR)):
                break
            continue
        after_gap = index > 0 and positions[index] > positions[index - 1] + 1
        if len(labels) > most or (len(labels) == most and after_gap and valued.any()):
            best, most = index, len(labels)
        if not valued.any() and n_labels >= usual - (usual > PAIR):
            break
    if best is None and is_label[wide[0], valued].any():
        return int(wide[0])
    return best


def _names_follow(rows: list[list[str]], kinds: np.ndarray, column_kinds: np.ndarray) -> bool:
    """Whether the first row is the lower half of a header, under as many group names.

    "City, Spend" must be told from a record such as "Ann, pending", so each column of text has to
    show that the cell is not one of its own.
    """
    valued, worded = is_value(column_kinds), column_kinds == Kind.WORD
    if len(rows) <= DATA_RUN or not (valued.any() and worded.any()):
        return False
    if (kinds[0, valued | worded] != Kind.WORD).any() or any(
        map(UNIT.fullmatch, filter(None, rows[0]))
    ):
        return False
    return (
        all(
            _stands_out(rows[0][column], [row[column] for row in rows[1:] if row[column]])
            for column in np.flatnonzero(worded)
        )
        and not (kinds[1:, valued] == Kind.WORD).any()
    )


def _stands_out(cell: str, below: list[str]) -> bool:
    """Whether a cell is new among categories, a word among codes, or the only heading."""
    counts = Counter(below)
    if cell in counts:
        return False
    has_digit = [any(map(str.isdigit, text)) for text in (cell, *counts)]
    return (
        min(counts.values(), default=0) >= CATEGORY_ROWS
        or (not has_digit[0] and all(has_digit[1:]))
        or (bool(HEADING.search(cell)) and not any(map(HEADING.search, counts)))
    )


def _counts_up(row: list[str], kinds: np.ndarray) -> bool:
    """Whether a row's numbers are 0, 1, 2 or successive years, which name columns."""
    numbers = [cell for cell, kind in zip(row, kinds, strict=True) if kind == Kind.NUMBER]
    if len(numbers) < PAIR or not all(re.fullmatch(r"[0-9]{1,4}", cell) for cell in numbers):
        return False
    start = int(numbers[0])
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    if FIRST_YEAR <= start <= LAST_YEAR:
        return steps in ({1}, {-1})
    return steps == {1} and (start == 0 or (start == 1 and len(numbers) >= LONG_COUNT))


def _repeats(rows: list[list[str]], kinds: np.ndarray, index: int) -> bool:
    """Whether a numbered row may be data: a row of names above it is as full as it is."""
    width = np.count_nonzero(kinds[index])
    return bool(((kinds[:index] == Kind.WORD).sum(axis=1) >= width - 1).any() and width >= SEVERAL)


def _is_subheading(row: list[str], kinds: np.ndarray, column_kinds: np.ndarray) -> bool:
    """Whether a row holds only units or further names, over the columns of values."""
    valued = is_value(column_kinds)
    return bool(valued.any()) and all(
        (UNIT.fullmatch(cell) and kind != Kind.NUMBER) or (is_valued and kind == Kind.WORD)
        for cell, kind, is_valued in zip(row, kinds, valued, strict=True)
    )


def _with_groups(groups: list[str], names: list[str], only_if_needed: bool) -> list[str]:
    """Join a two-row header, where a group's name stands over its first column alone."""
    written = [name for name in names if name]
    prefix = not only_if_needed or len(set(written)) < len(written)
    joined, group = [], ""
    for above, name in zip(groups, names, strict=True):
        group = above or group
        joined.append(f"{group} {name}".strip() if name and prefix else name or above)
    return joined
