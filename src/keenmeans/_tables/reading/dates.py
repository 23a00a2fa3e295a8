"""Dates as people write them, with or without a time of day."""

import re
import string
import unicodedata
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keenmeans._tables.reading.conventions import Reading
from keenmeans._tables.reading.strings import (
    distinct,
    filled,
    matches,
    normalize,
    null_where,
    replace_where,
    sample,
    split_at,
    to_floats,
)
from keenmeans._tables.vocabulary import MONTH_NAMES, WEEKDAY

STAMP = "datetime64[us]"
NOT_A_DATE = np.datetime64("NaT", "us")
# Two-digit years below this are in this century: past birthdays outnumber far-off due dates.
CENTURY_PIVOT = 40
MONTHS = {
    name[:length]: month
    for month, names in enumerate(MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}
_WORD = "[A-Za-zäéûçÄÉÛÇ]{3,}"
_GAP = r"[-/., ]*"
_YEAR = r"(?:\d\d|\d{4})"
_ORDINAL = r"\d\d?(?:st|nd|rd|th|er)?"
DAY = (
    rf"(?:{WEEKDAY}\.?,? )?(?:\d{{4}}[-/.年년] ?\d\d?[-/.月월] ?\d\d?[日일.]?|(?:19|20)\d{{6}}"
    rf"|\d\d?[-/]\d\d?[-/]{_YEAR}|\d\d?\. ?\d\d?\. ?\d{{4}}|\d\d\.\d\d\.\d\d"
    rf"|{_ORDINAL}{_GAP}(?:de )?{_WORD}{_GAP}(?:de )?{_YEAR}"
    rf"|{_WORD}{_GAP}{_ORDINAL}[-/., ]+{_YEAR}|\d{{4}}[-/ ]{_WORD}[-/ ]\d\d?)"
)
CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?"
    r"(?P<half>[AaPp]\.? ?[Mm]\.?)? ?(?P<utc>Z|UTC|GMT)? ?"
    r"(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?"
)
_BEFORE_CLOCK = r"(?:T|,? +(?:at )?)"
DATE = rf"^{DAY}(?:{_BEFORE_CLOCK}{CLOCK})?$"
ISO = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?$"
SERIAL_ZERO = np.datetime64("1899-12-30", "us")
# Serial days from 1908 to 2119, and Unix times from 1973 to 2096.
SERIAL_RANGE = (3_000, 80_000)
UNIX_RANGE = (1e8, 4e9)
# Under a date's name, a few of the numbers may be mistyped days.
MOSTLY_DAYS = 0.9
# With this many different values, a pattern that all of them follow is no accident.
MANY_DAYS = 8


def read_dates(text: pa.ChunkedArray, utc: bool) -> Reading:
    """Read a column both day-first and month-first, with times in UTC or else as written."""
    present = filled(text)
    if matches(sample(text, present), ISO).all():
        try:
            stamps = np.asarray(pc.cast(null_where(text, ~present), pa.timestamp("us")))
            return _certain(stamps)
        except pa.ArrowInvalid:
            pass

    # Days and times of day each repeat far more than their combinations do.
    day_text, clock_text = _split_clock(normalize(text, "NFKC"))
    days, day_rows = distinct(day_text)
    days = pc.replace_substring_regex(days, rf"^(.*\d[日일.]?){_BEFORE_CLOCK}$", r"\1")
    days = replace_where(days, ~matches(days, f"^{DAY}$"), "")
    clocks, clock_rows = distinct(clock_text)
    times, offsets = _read_clocks(clocks, utc)
    by_order, notes = _read_days(days.to_pylist())
    if np.nan_to_num(offsets).any():
        how = "converted to UTC" if utc else "kept as the local times they show"
        notes.append(f"has times with a zone, which were {how}")
    return Reading(
        {order: day[day_rows] + times[clock_rows] for order, day in by_order.items()},
        # No country writes the month first with points.
        likely=None if matches(days, r"^\d\d?[-/]\d").any() else "dmy",
        notes=notes,
        offsets=None if np.isnan(offsets).all() else offsets[clock_rows],
    )


def _certain(stamps: np.ndarray, *notes: str) -> Reading:
    return Reading({"dmy": stamps, "mdy": stamps}, notes=list(notes))


def _split_clock(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Cut each cell before the hour, which is the digits ahead of its first colon."""
    colon = np.asarray(pc.find_substring(text, ":"))
    lengths = np.asarray(pc.binary_length(text))
    before, _ = split_at(text, np.where(colon < 0, lengths, colon))
    hour = np.asarray(pc.binary_length(pc.ascii_rtrim(before, string.digits)))
    return split_at(text, np.where(colon < 0, lengths, hour))


def _read_clocks(clocks: pa.ChunkedArray, utc: bool) -> tuple[np.ndarray, np.ndarray]:
    """The time since midnight for each clock reading, and its offset in minutes, if any."""
    found = pc.extract_regex(clocks, f"^{CLOCK}$")

    def part(name: str) -> pa.ChunkedArray:
        return pc.fill_null(pc.struct_field(found, name), "")

    def number(name: str) -> np.ndarray:
        digits = pc.replace_substring(part(name), ",", ".")
        return np.nan_to_num(to_floats(digits, filled(digits)))

    hour, minute, second = number("hour"), number("minute"), number("second")
    valid = (hour <= 24) & (minute < 60) & (second < 61) & (filled(part("hour")) | ~filled(clocks))
    twelve_hour = filled(part("half")) & (hour <= 12)
    hour = np.where(twelve_hour, hour % 12 + 12 * matches(part("half"), "^[Pp]"), hour)
    zone = 60 * number("zone_hour") + np.copysign(number("zone_minute"), number("zone_hour"))
    seconds = 60 * (60 * hour + minute - (zone if utc else 0)) + second
    offsets = np.where(filled(part("utc")) | filled(part("zone_hour")), zone, np.nan)
    return _microseconds(np.where(valid, 1e6 * seconds, np.nan)), offsets


def _microseconds(numbers: np.ndarray) -> np.ndarray:
    return np.round(numbers).astype("timedelta64[us]")


def _read_days(days: list[str]) -> tuple[dict[str, np.ndarray], list[str]]:
    fields = [_fields(day) for day in days]
    notes = []
    by_digits = [parts for parts, order in fields if order is None]
    if _year_comes_first(by_digits):
        fields = [(parts, order or "ymd") for parts, order in fields]
        notes.append("was read with its two-digit year first")
    elif _half_swapped(fields):
        fields = [(parts, "ydm" if order == "ymd" else order) for parts, order in fields]
        notes.append("had day and month swapped by a spreadsheet in some cells; they were put back")
    if any(parts and len(parts[(order or "dmy").index("y")]) == 2 for parts, order in fields):
        notes.append(
            f"has two-digit years, read as {1900 + CENTURY_PIVOT} to {1999 + CENTURY_PIVOT}"
        )
    return {
        rival: np.array([_day(parts, order or rival) for parts, order in fields], dtype=STAMP)
        for rival in ("dmy", "mdy")
    }, notes


type Fields = tuple[list[str], str | None]


def _fields(day: str) -> Fields:
    """A day's three numbers, and their order if the spelling settles it."""
    numbers = re.findall(r"[0-9]+", day)
    if len(numbers) == 1 and len(day) == 8:
        return [day[:4], day[4:6], day[6:]], "ymd"
    if len(numbers) == 3:
        return numbers, "ymd" if len(numbers[0]) == 4 else None
    unaccented = unicodedata.normalize("NFD", day.lower()).encode("ascii", "ignore").decode()
    months = [MONTHS[word] for word in re.findall("[a-z]+", unaccented) if word in MONTHS]
    if len(numbers) == 2 and months:
        return [numbers[0], str(months[-1]), numbers[1]], "ymd" if len(numbers[0]) == 4 else "dmy"
    return [], "ymd"


def _day(parts: list[str], order: str) -> date | None:
    if not parts:
        return None
    year, month, day = (int(parts[order.index(letter)]) for letter in "ymd")
    if len(parts[order.index("y")]) == 2:
        year += 2000 if year < CENTURY_PIVOT else 1900
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _year_comes_first(days: list[list[str]]) -> bool:
    """In 24/01/05, the field that runs through a month's days is the day, not the year."""
    firsts, lasts = {int(day[0]) for day in days}, {int(day[2]) for day in days}
    return (
        len(lasts) >= max(MANY_DAYS, 2 * len(firsts))
        and min(firsts) > 12
        and all(len(day[0]) == 2 and _day(day, "ymd") for day in days)
    )


def _half_swapped(fields: list[Fields]) -> bool:
    """A spreadsheet of the other order converts days 1 to 12, wrongly, and leaves the rest text."""
    converted = [parts for parts, order in fields if parts and order == "ymd"]
    left = [parts for parts, order in fields if order is None]
    return (
        min(len(converted), len(left)) >= MANY_DAYS
        and all(int(parts[2]) <= 12 for parts in converted)
        and all(max(int(parts[0]), int(parts[1])) > 12 for parts in left)
    )


def dates_from_numbers(numbers: np.ndarray, named_as_date: bool) -> Reading | None:
    """Read 19970101 as a date and, under a date's name, serial days and Unix times as well."""
    if named_as_date:
        numbers = np.where(np.isin(numbers, (0, 99991231, 99999999)), np.nan, numbers)
    if np.isnan(numbers).all():
        return None
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if low >= 1900_01_01 and high <= 2099_12_31:
        days, rows = np.unique(np.nan_to_num(numbers), return_inverse=True)
        stamps = _compact_days(days)
        share = np.mean(~np.isnat(stamps[days > 0]))
        if share > MOSTLY_DAYS if named_as_date else share == 1 and len(days) >= MANY_DAYS:
            return _certain(stamps[rows])
    if not named_as_date:
        return None
    if SERIAL_RANGE[0] <= low and high <= SERIAL_RANGE[1]:
        stamps = SERIAL_ZERO + _microseconds(1e6 * np.round(numbers * 86_400))
        return _certain(stamps, "was read as spreadsheet serial days (45292 is 2024-01-01)")
    for unit, per_second in (("seconds", 1), ("milliseconds", 1e3)):
        if UNIX_RANGE[0] <= low / per_second and high / per_second <= UNIX_RANGE[1]:
            stamps = np.datetime64(0, "us") + _microseconds(numbers * (1e6 / per_second))
            reading = _certain(stamps, f"was read as {unit} since 1970, in UTC")
            reading.offsets = np.zeros(len(stamps))
            return reading
    return None


def _compact_days(numbers: np.ndarray) -> np.ndarray:
    year, month, day = numbers // 10_000, numbers // 100 % 100, numbers % 100
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    days = months + (day - 1).astype(np.int64).astype("timedelta64[D]")
    valid = (month >= 1) & (month <= 12) & (day % 1 == 0) & (days.astype(months.dtype) == months)
    return np.where(valid, days.astype(STAMP), NOT_A_DATE)
