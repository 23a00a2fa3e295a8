"""Put times that were written in UTC, or with offsets, on the shop's own clock."""

import re
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.reading.table import Table
from keenmeans._tables.vocabulary import UTC_NAME
from keenmeans._tables.wording import quote, words

MINUTE, HOUR = np.timedelta64(1, "m"), np.timedelta64(1, "h")
CLOCK_CHANGE = 60  # minutes; offsets further apart are those of several places
# Opening hours that keep within these in UTC are on the same date wherever the shop is.
DAYTIME = (5, 21)


def is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except LookupError, ValueError, OSError, TypeError:
        return False
    return True


def check_zone(name: str | None) -> None:
    if name is not None and not is_zone(name):
        raise Refusal(t"{Option.TIME_ZONE} takes a name such as Europe/Paris or UTC, not {name!r}")


def put_in_zone(table: Table, zone: str | None) -> None:
    """Convert the times to `zone`. Without one, record the columns whose days depend on it."""
    table.time_zone = zone
    converted = False
    for name in table.frame.columns:
        if (found := _clock_and_offsets(table, name)) is None:
            continue
        clock, offsets = found
        zoned = ~np.isnan(offsets) & ~np.isnat(clock)
        times = clock[zoned]
        hours = (times - times.astype("datetime64[D]")) / HOUR
        if not hours.any():  # dates, with a time and a zone added by the export
            continue
        if zone is not None:
            utc = pd.DatetimeIndex(times - offsets[zoned].astype(np.int64) * MINUTE, tz="UTC")
            clock = clock.copy()
            clock[zoned] = utc.tz_convert(zone).tz_localize(None).to_numpy()
            table.frame[name], converted = clock, True
            table.notes[:] = [note for note in table.notes if not _says_kept(note, name)]
            table.notes.append(f"Column {quote(name)} was converted to {zone} time.")
        elif np.ptp(offsets[zoned]) > CLOCK_CHANGE:
            table.unzoned[name] = "several time zones"
        elif not offsets[zoned].any() and (hours.min() < DAYTIME[0] or hours.max() >= DAYTIME[1]):
            table.unzoned[name] = "UTC"
    if zone is not None and not converted:
        table.notes.append(f"No time is marked as UTC or has an offset: all are taken as {zone}.")


def _says_kept(note: str, name: str) -> bool:
    return note.startswith(f"Column {quote(name)} has times with a zone")


def _clock_and_offsets(table: Table, name: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The times as written, and how many minutes each is ahead of UTC (NaN if it does not say)."""
    column = table.frame[name]
    if column.dtype.kind != "M":
        return None
    if column.dt.tz is not None:
        clock = column.dt.tz_localize(None).to_numpy()
        return clock, (clock - column.dt.tz_convert(None).to_numpy()) / MINUTE
    if name in table.offsets:
        return column.to_numpy(), table.offsets[name]
    if UTC_NAME.search(" ".join(words(name))) and not re.search(r"[-+] ?\d", name):
        return column.to_numpy(), np.zeros(len(column))
    return None
