"""Numbers as people write them: 1,234.5 or 1 234,5, ($12), 40%, 3 kg."""

import re
import string

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keenmeans._tables.reading.conventions import Reading
from keenmeans._tables.reading.strings import (
    contains,
    distinct,
    filled,
    matches,
    normalize,
    sample,
    to_floats,
)
from keenmeans._tables.vocabulary import (
    CURRENCY,
    SAME_CURRENCY,
    SCALES,
    SIGNS,
    UNIT,
    UNIT_CHARACTERS,
)

GROUP_MARKS = " '\u2019"


def _digits(point: str, group: str) -> str:
    # Groups of two are Indian: 12,34,567.
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{group}{GROUP_MARKS}]\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    )
    return rf"(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"


DIGITS = {".": _digits(r"\.", ","), ",": _digits(",", r"\.")}
_ANY = rf"(?:{DIGITS['.']}|{DIGITS[',']})"
_AMOUNT = rf"{_ANY}[{''.join(SCALES)}]?"
_MINUS = "[-\u2212\u2013]"
_SIGN = rf"(?:{_MINUS}|\+)"
# Accounting formats show zero as a currency sign and a dash.
ZERO = rf"^(?:{CURRENCY} *{_MINUS}|{_MINUS} *[{SIGNS}])$"
NUMBER = (
    rf"^(?:(?:{_SIGN} ?)?(?:{CURRENCY} *)?{_AMOUNT}{UNIT}?|{CURRENCY} *{_SIGN} ?{_AMOUNT}"
    rf"|(?:{CURRENCY} *)?(?:{_AMOUNT}{_MINUS}|\( *(?:{CURRENCY} *)?{_AMOUNT}{UNIT}? *\)){UNIT}?)$"
    rf"|{ZERO}"
)
BARE = r"^-?[\d.,]*$"
PUNCTUATION = "()+-\u2212\u2013" + GROUP_MARKS
AFFIX_CHARACTERS = string.ascii_letters + SIGNS + PUNCTUATION + UNIT_CHARACTERS
EITHER_WAY = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
# With this many different values, three digits after the mark in all of them is no accident.
MANY_VALUES = 20
# Whole numbers of three digits: the largest that need no thousands mark.
HUNDREDS, THOUSAND = 100, 1000


class MixedUnitsError(ValueError):
    """The cells of a column are in different units or currencies."""


def read_numbers(
    text: pa.ChunkedArray,
    stored: np.ndarray | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Reading:
    """Read a column under both decimal marks. `stored` marks cells that were never text."""
    present = filled(text)
    stored = np.zeros(len(text), dtype=bool) if stored is None else stored & present
    typed = present & ~stored
    some = sample(text, typed)
    if (plain := _read_plain(text, present, typed, some, decimal)) is not None:
        return plain

    repeats = len(pc.unique(some)) < len(some)
    values, rows = distinct(text) if repeats else (text, slice(None))
    by_mark, units, is_percent = _read_written(values)
    by_mark = {mark: numbers[rows] for mark, numbers in by_mark.items()}
    if stored.any():
        exact = _finite(to_floats(pc.ascii_rtrim(text, "%"), stored))
        by_mark = {mark: np.where(stored, exact, numbers) for mark, numbers in by_mark.items()}
    notes = []
    if "%" in units:
        notes.append(_align_percentages(by_mark, is_percent[rows]))
    reading = Reading(by_mark, notes=notes)
    if reading.unclear.any() and not reading.shown:
        reading.likely = _likely_mark(text, reading, units, separator)
    return reading


def _finite(numbers: np.ndarray) -> np.ndarray:
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


def _read_plain(
    text: pa.ChunkedArray,
    present: np.ndarray,
    typed: np.ndarray,
    some: pa.ChunkedArray,
    decimal: str | None,
) -> Reading | None:
    """The quick way, for numbers as programs write them whose point cannot mark thousands."""
    if not matches(some, r"^[-+\d.eE]+$").all():
        return None
    proven = decimal != "," and (contains(some, ".") & ~matches(some, EITHER_WAY)).any()
    if not proven and (contains(text, ".") & typed).any():
        return None
    try:
        numbers = _finite(to_floats(text, present))
    except pa.ArrowInvalid:
        return None
    return Reading({".": numbers, ",": numbers}, shown={"."} if proven else set())


def _read_written(text: pa.ChunkedArray) -> tuple[dict[str, np.ndarray], set[str], np.ndarray]:
    """Each cell's value by decimal mark, the column's unit if any, and which cells are in %."""
    text = normalize(text, "NFKC")  # full-width digits and no-break spaces
    factor, units = np.ones(len(text)), set()
    is_percent = is_zero = np.zeros(len(text), dtype=bool)
    sign = "-?"
    if not matches(text, BARE).all():
        valid = matches(text, NUMBER)
        factor[matches(text, rf"^\D*(?:{_MINUS}|\()|{_MINUS}\D*$")] = -1
        factor[~valid] = np.nan
        affixes = pc.utf8_trim(text, string.digits + ".," + PUNCTUATION)
        for affix in _affixes(affixes.filter(valid)):
            if affix in SCALES:
                factor[matches(text, rf"\d{affix}(?:[^a-zA-Zč]|$)")] *= SCALES[affix]
            else:
                units.add(SAME_CURRENCY.get(affix, affix.removesuffix("s") or affix))
        if len(units) > 1:
            raise MixedUnitsError(" and ".join(sorted(units)))
        is_percent = contains(text, "%") if "%" in units else is_percent
        is_zero = matches(text, ZERO)
        text, sign = pc.utf8_trim(text, AFFIX_CHARACTERS), ""
    by_mark = {}
    for mark, group in (".,", ",."):
        valid = matches(text, f"^{sign}{DIGITS[mark]}$")
        digits = text
        for character in group + ("" if sign else GROUP_MARKS):
            if (contains(digits, character) & valid).any():
                digits = pc.replace_substring(digits, character, "")
        digits = pc.replace_substring(digits, ",", ".") if mark == "," else digits
        with np.errstate(over="ignore"):
            by_mark[mark] = np.where(is_zero, 0.0, _finite(to_floats(digits, valid) * factor))
    return by_mark, units, is_percent


def _affixes(trimmed: pa.ChunkedArray) -> set[str]:
    """The different signs, units and scales around valid numbers."""
    outside = pc.replace_substring_regex(pc.unique(trimmed), r"\d.*\d|\d", " ")
    scales = "".join(SCALES)
    affix = re.compile(rf"[{scales}](?![a-zA-Zč])|[^\s.,()+\-\u2212\u2013]+")
    found = {part for cell in pc.unique(outside).to_pylist() for part in affix.findall(cell)}
    return found - {"e", "E"}


def _align_percentages(by_mark: dict[str, np.ndarray], is_percent: np.ndarray) -> str:
    """Where 0.5 stands beside 40%, it means 50%."""
    bare = np.abs(np.fmin(*by_mark.values())[~is_percent])
    bare = bare[bare > 0]
    signed = np.abs(np.fmin(*by_mark.values())[is_percent])
    if len(bare) and bare.max() <= 1 and (signed > 1).any():
        for mark, numbers in by_mark.items():
            by_mark[mark] = np.where(is_percent, numbers, 100 * numbers)
        return "mixes percentages and fractions; both were read as percentages (0.4 as 40)"
    return "is in percent (40% was read as 40)"


def _likely_mark(
    text: pa.ChunkedArray, reading: Reading, units: set[str], separator: str | None
) -> str | None:
    """The decimal mark of a column such as 1,200, where its other cells leave little doubt."""
    unclear = text.filter(reading.unclear)
    has_comma, has_point = contains(unclear, ",").any(), contains(unclear, ".").any()
    if has_comma and has_point:
        return None
    # Whatever writes 1.2 as 1,200 would write 850 as 850,000, so 850 beside it means thousands.
    whole = np.abs(reading.values(None)[~reading.unclear])
    grouped = ((whole >= HUNDREDS) & (whole < THOUSAND)).any() and matches(unclear, r"0\D*$").any()
    if grouped and (whole >= THOUSAND).any():
        return None
    many = len(pc.unique(unclear)) >= MANY_VALUES
    if has_comma:
        english_money = bool(units & {"$", "£", "¥"})
        return "." if english_money or (grouped and (many or separator == ",")) else None
    if separator in (";", "\t", "|"):  # as used where the comma is the decimal mark
        return "," if grouped and many else None
    return None if grouped or "€" in units else "."
