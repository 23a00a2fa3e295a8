"""Decide whether a column holds numbers, dates, ids or text."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keenmeans._tables.reading.arrow import EXACT_BELOW
from keenmeans._tables.reading.conventions import Reading
from keenmeans._tables.reading.dates import dates_from_numbers, read_dates
from keenmeans._tables.reading.kinds import Kind, classify
from keenmeans._tables.reading.layout import Cells
from keenmeans._tables.reading.names import names_a_date, names_an_id
from keenmeans._tables.reading.numbers import MixedUnitsError, read_numbers
from keenmeans._tables.reading.strings import (
    among,
    distinct,
    filled,
    matches,
    normalize,
    null_where,
    replace_where,
    sample,
)
from keenmeans._tables.vocabulary import MISSING, NULLS
from keenmeans._tables.wording import count, listing, quote, rows_at

# Below this share of values in a sample, a column is not worth parsing in full.
WORTH_PARSING = 0.3
# Cells such as "about 12" or "3+" carry a value that would be lost, so few are tolerated.
MOST_GARBLED = 0.05
# In a short column, this many are tolerated whatever their share.
FEW_GARBLED = 2
# Words such as "unknown" only stand for a blank, so long as they are rare or few kinds.
MOST_WORDS = 0.2
MOST_PLACEHOLDERS = 3
# Enough of the odd cells for a note to show what they are like.
MOST_EXAMPLES = 3
# With fractions in more than this share of its cells, a column is no id, whatever its name.
MOST_FRACTIONS = 0.5
# An id that passed through a float column, as 17850.0.
FLOAT_ENDS = (".0", ",0", ".00", ",00")
CODE = r"^[A-Za-z]{1,3}-?\d{3,}[A-Za-z]*$|^\d{4,}[A-Za-z]{1,2}$"


@dataclass
class Column:
    cells: Cells
    # Set for numbers and dates; ids and text have none.
    reading: Reading | None = None
    is_id: bool = False
    # Each continues the sentence "Column 'name' ...".
    notes: list[str] = field(default_factory=list)

    def as_text(self) -> pa.ChunkedArray:
        """The column as text, with nulls for blanks."""
        text = normalize(self.cells.text, "NFC")
        if text is not self.cells.text:
            text = pc.replace_substring(text, "\u00a0", " ")
        blanks = ("", *(MISSING if self.is_id else NULLS))
        if self.is_id and any(np.asarray(pc.ends_with(text, end)).any() for end in FLOAT_ENDS):
            values, rows = distinct(text)
            values = pc.replace_substring_regex(values, r"^(\d+)[.,]00?$", r"\1")
            return null_where(values, among(values, blanks)).take(rows)
        return null_where(text, among(text, blanks))


def read_column(
    cells: Cells, rows: np.ndarray, separator: str | None, decimal: str | None, utc: bool
) -> Column:
    """`rows` are the positions of the cells in the file, for the notes."""
    written = filled(cells.text)
    some = sample(cells.text, written)
    as_date = names_a_date(cells.name)
    if names_an_id(cells.name) and not as_date and not _has_fractions(some):
        return Column(cells, is_id=True)
    if len(some) and (classify(some) == Kind.WORD).all():
        return Column(cells)

    marked = among(cells.text, MISSING)
    present = written & ~marked
    text = replace_where(cells.text, marked, "")
    if not present.any():
        nothing = np.full(len(text), np.nan)
        all_blank = among(cells.text, ("", *NULLS)).all()
        return Column(cells, Reading({".": nothing, ",": nothing}) if all_blank else None)
    kinds = classify(sample(text, present) if marked.any() else some)
    if np.mean(kinds == Kind.DATE) >= WORTH_PARSING:
        reading, what = read_dates(text, utc), "date"
    elif np.mean(kinds == Kind.NUMBER) >= WORTH_PARSING:
        try:
            reading, what = read_numbers(text, cells.stored, separator, decimal), "number"
        except MixedUnitsError as units:
            return Column(cells, notes=[f"mixes {units}, so it was kept as text"])
        numbers = reading.values(None)
        if _are_codes(text, numbers):
            return Column(cells, is_id=True)
        if not reading.unclear.any() and (dates := dates_from_numbers(numbers, as_date)):
            reading, what = dates, "date"
    else:
        return Column(cells)
    return _weigh_strays(Column(cells, reading), reading, what, present, marked, rows)


def _has_fractions(some: pa.ChunkedArray) -> bool:
    return len(some) > 0 and matches(some, r"^-?\d+[.,]\d?[1-9]$|^0\.\d+$").mean() > MOST_FRACTIONS


def _are_codes(text: pa.ChunkedArray, numbers: np.ndarray) -> bool:
    """Whole numbers that arithmetic would damage: 00001, +4930123456, or twenty digits."""
    if (numbers > np.floor(numbers)).any():
        return False
    if (np.abs(numbers) >= EXACT_BELOW).any() and matches(text, r"^\d{16}\d*$").any():
        return True
    if not any(np.asarray(pc.starts_with(text, start)).any() for start in "0+"):
        return False
    padded = matches(text, r"^0\d+$|^\+\d{9}")
    # One 007 among ordinary amounts is a slip; padded codes have a common length.
    lengths = np.asarray(pc.binary_length(text))[~np.isnan(numbers)] if padded.any() else None
    return lengths is not None and bool(padded.mean() > MOST_GARBLED or np.ptp(lengths) == 0)


def _weigh_strays(
    column: Column,
    reading: Reading,
    what: str,
    present: np.ndarray,
    marked: np.ndarray,
    rows: np.ndarray,
) -> Column:
    """Keep the values and blank the few cells that are something else, or fall back to text."""
    text = column.cells.text
    stray = present & ~reading.readable
    n_present, n_stray = present.sum(), stray.sum()

    def examples(where: np.ndarray) -> str:
        values = [
            quote(value) for value in pc.unique(sample(text, where)).to_pylist()[:MOST_EXAMPLES]
        ]
        return f"{listing(values)}; {rows_at(rows[where])}"

    if n_stray:
        strays = text.filter(stray)
        if 2 * n_stray > n_present:
            return Column(column.cells)
        n_garbled = matches(strays, r"\d").sum()
        codes = strays.filter(matches(strays, CODE))
        is_id = what == "number" and len(pc.unique(codes)) > 1 and 2 * len(codes) > n_stray
        few_words = n_stray <= MOST_WORDS * n_present or len(pc.unique(strays)) <= MOST_PLACEHOLDERS
        if is_id or n_garbled > max(FEW_GARBLED, MOST_GARBLED * n_present) or not few_words:
            note = f"was kept as text: it has {count(n_stray, 'cell')} with no {what}"
            return Column(column.cells, None, is_id, [f"{note} ({examples(stray)})"])
        column.notes.append(
            f"has {count(n_stray, 'cell')} with no {what} ({examples(stray)}), read as missing"
        )
    if marked.any():
        column.notes.append(
            f"has {count(marked.sum(), 'cell')} marked missing ({examples(marked)})"
        )
    column.notes += reading.notes
    return column
