"""The day of each line of a log, and the days that cannot be true."""

import datetime as dt

import numpy as np
import pandas as pd

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.preparing.filters import Filter
from keenmeans._tables.preparing.lines import Lines
from keenmeans._tables.preparing.source import all_parsed, settled
from keenmeans._tables.reading import Table
from keenmeans._tables.wording import listing, quote

type Day = str | dt.date | np.datetime64

ONE_DAY = np.timedelta64(1, "D")
# What databases, spreadsheets and Unix write for "no date".
PLACEHOLDERS = np.array(
    [
        *("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01"),
        *("1969-12-31", "1970-01-01", "2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"),
    ],
    dtype="datetime64[D]",
)
# A few rows are strays if a silence parts them from the rest that is longer than a season, and
# several times any other. An early stray moves only its own customer, so it is given years.
STRAY_SHARE, STRAY_ROWS = 0.01, 2
LATE_SILENCE, EARLY_SILENCE, TIMES_USUAL = 90, 3650, 5
FEWEST_DAYS = 10  # fewer show no usual silence


def days_of(log: Table, name: str) -> np.ndarray:
    """The day of each sale, on the shop's own calendar."""
    if name in log.unzoned:
        raise Refusal(
            t"{quote(name)} has times in {log.unzoned[name]}, so the day of a sale depends on "
            t"where the shop is: give its zone, as in "
            t"{Setting(Option.TIME_ZONE, 'America/New_York')}, or "
            t"{Setting(Option.TIME_ZONE, 'UTC')} to count days in UTC"
        )
    days = days_in(log, name)
    if np.isnat(days).all():
        raise ValueError(f"column {name!r} holds no dates")
    return days


def days_in(table: Table, name: str) -> np.ndarray:
    column = settled(table, name)
    if column.dtype.kind != "M":
        # Of dates that are still text, only year-first ones are certain.
        parsed = pd.to_datetime(column.astype("str"), format="ISO8601", errors="coerce")
        column = all_parsed(column, parsed, "dates such as 2024-12-31")
    return np.asarray(column.dt.tz_localize(None).to_numpy().astype("datetime64[D]"))


def is_day(text: str) -> bool:
    return not pd.isna(pd.to_datetime(text, format="ISO8601", errors="coerce"))


def parse_day(value: Day) -> np.datetime64:
    if not is_day(str(value)):
        raise Refusal(t"{Option.AS_OF} must be a date such as 2024-12-31, not {value!r}")
    return np.datetime64(pd.Timestamp(str(value)).date(), "D")


def true_days(lines: Lines, dated: np.ndarray, as_of: np.datetime64 | None) -> np.ndarray:
    """Leave out placeholders and ask about strays. Return which of the `dated` rows remain."""
    name = lines.ledger.date
    vouched = lines.rules.values(Option.KEEP, name)
    days = np.sort(pd.unique(lines.day[dated].view(np.int64))).view("datetime64[D]")
    unreal = np.intersect1d(days, PLACEHOLDERS)
    for day in unreal:
        # A log that runs through such a day means it.
        is_alone = (np.abs(days - day) <= LATE_SILENCE * ONE_DAY).sum() <= len(unreal)
        if is_alone and str(day) not in vouched:
            lines.leave_out(lines.day == day, f"with the placeholder date {day}")
            dated = dated & (lines.day != day)

    judged = dated if as_of is None else dated & (lines.day <= as_of)
    counts = pd.Series(lines.day[judged].view(np.int64)).value_counts().sort_index()
    numbers, rows = counts.index.to_numpy(), counts.to_numpy()
    late = _strays(numbers, rows, LATE_SILENCE) if as_of is None else numbers[:0]
    early = -_strays(-numbers[::-1], rows[::-1], EARLY_SILENCE)
    for strays, is_late in ((late, True), (early, False)):
        found = strays.astype("datetime64[D]")
        if odd := [str(day) for day in found if str(day) not in vouched]:
            rest = np.setdiff1d(numbers, strays).astype("datetime64[D]")
            chosen = Filter(name, odd)
            drop = (
                Setting(Option.AS_OF, str(rest[-1] + ONE_DAY))
                if is_late
                else chosen.setting(Option.EXCLUDE)
            )
            raise Refusal(
                t"{quote(name)} runs from {rest[0]} to {rest[-1]}, but also has {listing(odd)} "
                t"({lines.worth(np.isin(lines.day, found))}): give {drop} to leave that out, or "
                t"{chosen.setting(Option.KEEP)} if it is right"
            )
    return dated


def _strays(days: np.ndarray, rows: np.ndarray, silence: int) -> np.ndarray:
    """The last of the ascending `days`, if they lie far beyond the rest."""
    if len(days) < 2:
        return days[:0]
    gaps, later = np.diff(days), rows.sum() - np.cumsum(rows)[:-1]
    is_few = later <= max(STRAY_ROWS, STRAY_SHARE * rows.sum())
    usual = np.quantile(gaps[~is_few], 1 - STRAY_SHARE) if not is_few.all() else 0
    least = max(silence if len(days) >= FEWEST_DAYS else EARLY_SILENCE, TIMES_USUAL * usual)
    # However many rows have it, a single day that is years from all others is no trading day.
    is_few[-1] |= gaps[-1] > EARLY_SILENCE and len(days) >= FEWEST_DAYS
    far = is_few & (gaps > least)
    return days[far.argmax() + 1 :] if far.any() else days[:0]
