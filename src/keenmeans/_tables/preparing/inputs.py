"""Columns as numbers: a category is a 0/1 measure for each level, a date a count of days."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal

import numpy as np
import pandas as pd

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.preparing.days import ONE_DAY, PLACEHOLDERS, Day, days_in, parse_day
from keenmeans._tables.preparing.filters import Levels
from keenmeans._tables.preparing.source import find_column, numbers, settled
from keenmeans._tables.preparing.treatment import Measure
from keenmeans._tables.reading import Table
from keenmeans._tables.reading.kinds import Kind, classify
from keenmeans._tables.reading.strings import column_of
from keenmeans._tables.wording import count, listed, percent, quote

RARE_SHARE = 0.01  # half the smallest segment worth a campaign; it also bounds the levels at 100
MOST_POOLED = 0.5  # of the rows; past this a column is names or free text
MOST_BANDS = 12  # values such as "1", "2", "3+" are levels; more are numbers with faults
KIND_SAMPLE = 1000  # different values looked at to tell numbers from words
FEWEST_TO_DOUBT = 5  # rows; fewer may all have a new level by chance
POOLED = "other"


def kind_of(table: Table, name: str) -> Literal["number", "date", "category"]:
    column = table.frame[name]
    if name in table.doubts:
        return "number" if table.doubts[name].option is Option.DECIMAL else "date"
    if column.dtype.kind in "biufmcM":
        return "date" if column.dtype.kind == "M" else "number"
    values = pd.Series(column.dropna().unique()[:KIND_SAMPLE]).astype("str")
    if pd.to_numeric(values, errors="coerce").notna().all():
        return "number"
    if len(values) > MOST_BANDS:
        kinds = classify(column_of(values.tolist()))
        if np.mean(kinds == Kind.NUMBER) > 0.5:
            return "number"
        if np.mean(kinds == Kind.DATE) > 0.5:
            return "date"
    return "category"


def true_dates(table: Table, name: str) -> np.ndarray:
    """A column's days, without the placeholders that lie outside all the others."""
    days = days_in(table, name)
    suspect = np.isin(days, PLACEHOLDERS)
    others = days[~suspect & ~np.isnat(days)]
    if len(others):
        suspect &= (days < others.min()) | (days > others.max())
    return np.where(suspect, np.datetime64("NaT", "D"), days)


def day_after(dates: Sequence[np.ndarray]) -> np.datetime64:
    known = np.concatenate([days[~np.isnat(days)] for days in dates])
    if not len(known):
        raise ValueError("the date columns hold no true dates")
    return known.max() + ONE_DAY


def fit_category(table: Table, name: str) -> list[Measure]:
    """A measure for each common level. Their variances add up to one, as one z-score's does."""
    levels = Levels.of(table.frame[name])
    sizes = np.bincount(levels.codes, minlength=len(levels.labels))
    found = pd.DataFrame({"label": levels.labels, "rows": sizes})[:-1]
    found = found.sort_values(["rows", "label"], ascending=[False, True])
    found = found.groupby(_keys(found["label"])).agg({"label": "first", "rows": "sum"})
    found = found.sort_values("rows", ascending=False, kind="stable")
    total = int(found["rows"].sum())
    common = found[(found["rows"] >= RARE_SHARE * total) & (found["rows"] > 1)]
    n_pooled = total - int(common["rows"].sum())
    if n_pooled > MOST_POOLED * total:
        raise ValueError(
            f"column {name!r} holds neither numbers nor a category: most rows have one of "
            f"{count(len(found) - len(common), 'rare value')}, "
            f"such as {quote(found['label'].iloc[-1])}"
        )
    labels, shares = common["label"].tolist(), (common["rows"] / total).tolist()
    if n_pooled:
        pool = POOLED
        while pool in common.index:
            pool += " (rare)"
        labels, shares = [*labels, pool], [*shares, n_pooled / total]
    variance = sum(share * (1 - share) for share in shares) * total / len(levels.codes)
    std = float(np.sqrt(variance)) or 1.0
    measures = [
        Measure(f"{name} = {label}", share, None, None, None, share, std, source=name, level=label)
        for label, share in zip(labels, shares, strict=True)
    ]
    measures[-1] = replace(measures[-1], pooled=bool(n_pooled))
    return measures


def values_of(
    table: Table, measures: Sequence[Measure], as_of: Day | None = None
) -> list[np.ndarray]:
    """Each measure's values. Dates are counted to `as_of`, by default the fitted day."""
    values = []
    for name, group in _by_column(table, measures):
        first = group[0]
        if first.level is not None:
            places = _places(table, name, group)
            if group[-1].pooled:
                places[places == len(group)] = len(group) - 1
            # A level that has no place is as unknown as a blank, and favours no segment.
            unknown = (places < 0) | (places == len(group))
            values += [np.where(unknown, np.nan, places == j) for j in range(len(group))]
        elif first.before is not None:
            values.append(_days_before(table, name, first, as_of))
        else:
            values.append(numbers(table, name))
    return values


def treatments(
    table: Table,
    measures: Sequence[Measure],
    values: Sequence[np.ndarray],
    as_of: Day | None = None,
) -> dict[str, str]:
    """What was done to each column, in words."""
    done, columns = {}, dict(zip((m.name for m in measures), values, strict=True))
    for name, group in _by_column(table, measures):
        first = group[0]
        if first.level is not None:
            done[first.column] = _describe_category(table, name, group)
            continue
        day = first.before and (first.before if as_of is None else parse_day(as_of))
        done[first.column] = f"days before {day}, " if day else ""
        done[first.column] += first.describe(columns[first.name])
    return done


def strangers(table: Table, measures: Sequence[Measure]) -> Iterator[str]:
    """The categories and dates that say nothing in the model's terms."""
    if len(table.frame) < FEWEST_TO_DOUBT:
        return
    for name, group in _by_column(table, measures):
        if group[0].source is not None and table.frame[name].isna().all():
            yield f"{quote(name)} is empty, so the model's fill value would decide"
        elif group[0].level is not None:
            new = _places(table, name, group) == len(group)
            usual = group[-1].mean if group[-1].pooled else 0.0
            if new.mean() > (1 + usual) / 2:
                yield (
                    f"{quote(name)} has levels that the model lacks in {percent(new.mean())} of "
                    f"the rows ({listed(map(str, table.frame[name][new].unique()))})"
                )


def _by_column(table: Table, measures: Sequence[Measure]) -> Iterator[tuple[str, list[Measure]]]:
    for name, group in groupby(measures, lambda measure: measure.column):
        yield find_column(table, name) or name, list(group)


def _keys(labels: pd.Series) -> pd.Series:
    return labels.map(str.lower)


def _places(table: Table, name: str, group: list[Measure]) -> np.ndarray:
    """Each row's place in `group`: -1 for a blank, and one past the end for any other level."""
    levels = Levels.of(settled(table, name))
    own = {str(m.level).lower(): j for j, m in enumerate(group) if not m.pooled}
    places = _keys(levels.labels).map(own).fillna(len(group)).to_numpy(np.intp, copy=True)
    places[-1] = -1
    return places[levels.codes]


def _describe_category(table: Table, name: str, group: list[Measure]) -> str:
    places = _places(table, name, group)
    steps = [f"category of {count(len(group), 'level')}, weighted as one measure"]
    if n_others := int((places == len(group)).sum()):
        fate = f"pooled as {group[-1].level!r}" if group[-1].pooled else "taken as unknown"
        steps.append(f"{count(n_others, 'row')} of rare or new levels {fate}")
    if n_blank := int((places < 0).sum()):
        steps.append(f"{n_blank:,} missing taken as unknown")
    return ", ".join(steps)


def _days_before(table: Table, name: str, measure: Measure, as_of: Day | None) -> np.ndarray:
    dates, day = true_dates(table, name), parse_day(as_of or measure.before or "")
    if as_of is None and not measure.runs_later and (dates > day).any():
        later = day_after([dates])
        raise Refusal(
            t"{quote(name)} runs to {later - ONE_DAY}, and the model counted days to {day}: give "
            t"the day of this export, such as {Setting(Option.AS_OF, str(later))}, or "
            t"{Setting(Option.AS_OF, str(day))} to count to the same day"
        )
    return np.asarray((day - dates) / ONE_DAY)
