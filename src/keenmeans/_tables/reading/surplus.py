"""Rows of delimited text with more or fewer fields than the header."""

import numpy as np
import pyarrow as pa

from keenmeans._tables.reading.grid import Grid
from keenmeans._tables.reading.header import Header, cells_at, describe
from keenmeans._tables.reading.kinds import Kind, classify, is_value
from keenmeans._tables.reading.names import names_an_id
from keenmeans._tables.reading.strings import SAMPLE_SIZE, filled, matches, take
from keenmeans._tables.wording import count, rows_at

# What an unquoted comma cuts off a number: its cents, or a group of thousands.
TAIL_DIGITS = (2, 3)
# Fewer rows may count 1, 2 by chance.
FEWEST_NUMBERED = 3


def check_widths(text: list[pa.ChunkedArray], header: Header, rows: np.ndarray, grid: Grid) -> None:
    """Note short and long rows, and refuse one whose cells have slid into the wrong columns."""
    if grid.widths is None:
        return
    widths = grid.widths[rows]
    usual = int(np.median(widths))
    width = usual if header.position is None else int(grid.widths[header.position])
    named = max((j + 1 for j, name in enumerate(header.names) if name), default=width)
    if len(short := rows[widths < named]):
        grid.notes.append(
            f"Found too few fields in {count(len(short), 'row')} ({rows_at(short)}); "
            "the last columns were left blank there."
        )
    if not len(long := rows[widths > width]):
        return
    spills = np.any([filled(column)[long] for column in text[named:]], axis=0)
    if not spills.any():
        grid.notes.append(f"Ignored empty surplus fields at the end of {count(len(long), 'row')}.")
        return
    every_row = widths.min() == widths.max()
    if every_row and usual == width + 1 and _has_row_names(text[0], header, rows):
        header.names = ["", *header.names[:-1]]
        grid.notes.append("The header has no name for the row numbers in the first column.")
        return
    long = long[spills]
    if every_row:  # an unnamed last column, unless it holds the cents or thousands of another
        tails = take(text[named], long)
        is_tail = any(matches(tails, rf"^\d{{{n}}}$").all() for n in TAIL_DIGITS)
        slid = matches(take(text[named - 1], long), r"\d$") & is_tail & (grid.separator == ",")
    else:
        kinds = np.array([classify(take(column, long)) for column in text])
        expected = header.kinds[:named, None]
        misfits = is_value(kinds[:named]) & (expected == Kind.WORD)
        misfits |= (kinds[:named] == Kind.WORD) & is_value(expected)
        slid = misfits.any(axis=0) | is_value(kinds[named:]).any(axis=0)
    if slid.any():
        row = long[slid][:1]
        raise ValueError(
            f"{rows_at(row)} ({describe(cells_at(text, row)[0])}) has {grid.widths[row[0]]} "
            f"fields where the header has {width}; put quotes around any cell that "
            f"holds {grid.separator!r}, or name the extra column"
        )
    grid.notes.append(
        f"Found more fields than names in {count(len(long), 'row')} ({rows_at(long)}); "
        "they were kept in numbered columns."
    )


def _has_row_names(column: pa.ChunkedArray, header: Header, rows: np.ndarray) -> bool:
    """R numbers its rows in a first column that the header does not count."""
    top = take(column, rows[:SAMPLE_SIZE]).to_pylist()
    counts_rows = len(top) >= FEWEST_NUMBERED and top == [
        str(number + 1) for number in range(len(top))
    ]
    return counts_rows and not names_an_id(header.names[0])
