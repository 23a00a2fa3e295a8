"""Choose rows by the values of a column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.preparing.source import find_column, require_column
from keenmeans._tables.reading import Table
from keenmeans._tables.wording import count, listed, listing, quote

# {"Status": ["Paid", "Sent"]}, or as on the command line: "Status=Paid,Sent", or a list of those.
type Choices = Mapping[str, Any] | str | Iterable[str]

MISSPELT = 0.8  # likeness of two words; one wrong letter in five
MOST_COMPARED = 1000  # values searched for a likely spelling


@dataclass(frozen=True)
class Filter:
    """Some values of a column. The empty value stands for a blank."""

    column: str
    values: Sequence[str]

    def setting(self, option: Option) -> Setting:
        escaped = (value.replace(",", r"\,") for value in self.values)
        return Setting(option, f"{self.column}={','.join(escaped)}")

    def __str__(self) -> str:
        return listing([quote(value) if value else "blank" for value in self.values])


class Levels(NamedTuple):
    """A column's different values as text, the last of them "", and which each row has."""

    labels: pd.Series
    codes: np.ndarray

    @classmethod
    def of(cls, column: pd.Series) -> Levels:
        is_date = column.dtype.kind == "M"
        codes, distinct = pd.factorize(column.dt.tz_localize(None) if is_date else column)
        text = np.datetime_as_string(distinct.to_numpy(), "D") if is_date else distinct
        labels = pd.concat([pd.Series(text).astype("str").str.strip(), pd.Series([""])])
        if column.dtype.kind == "f":
            labels = labels.str.removesuffix(".0")
        blank = np.append((labels == "").to_numpy()[:-1], True)
        return cls(labels.reset_index(drop=True), np.where(blank[codes], len(distinct), codes))

    @property
    def blank(self) -> np.ndarray:
        return np.asarray(self.codes == len(self.labels) - 1)

    def named(self, values: Iterable[str]) -> np.ndarray:
        """Which labels are among `values`, forgiving case and a float's ".0".

        In a value such as "CN-*", each star stands for a run of digits.
        """
        labels, wanted = _plain(self.labels), _plain(pd.Series([*values], dtype="str"))
        found = labels.isin(wanted)
        if wanted.str.contains("*", regex=False).any():
            found |= series_of(labels).isin(wanted)
        return np.asarray(found)

    def continued(self, leaders: np.ndarray | None) -> Levels:
        """Give a blank the value on the first line of its order."""
        if leaders is None:
            return self
        return Levels(self.labels, np.where(self.blank, self.codes[leaders], self.codes))


def series_of(numbers: pd.Series) -> pd.Series:
    """What is left of each number with a star for its digits: "CN-0017" is of the series "CN-*"."""
    return numbers.str.replace("[0-9]+", "*", regex=True)


def _plain(text: pd.Series) -> pd.Series:
    return text.str.strip().str.lower().str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)


def matching(table: Table, chosen: Filter, leaders: np.ndarray | None = None) -> np.ndarray:
    """The rows that have one of the values, as it was read or as it was typed."""
    name = find_column(table, chosen.column)
    if name is None:
        raise Refusal(
            t"the table lacks {quote(chosen.column)}, by which the model chooses rows: add it, or "
            t"give {Setting(Option.IGNORE, chosen.column)} to take every row"
        )
    found = np.zeros(len(table.frame), dtype=bool)
    for column in (table.frame[name], table.cells[name]):
        levels = Levels.of(column).continued(leaders)
        found |= levels.named(chosen.values)[levels.codes]
    return found


def parse_filters(table: Table, option: Option, given: Choices | None) -> list[Filter]:
    """One filter for each column that is named, refusing what looks like a slip."""
    if isinstance(given, Mapping):
        pairs = [(require_column(table, str(name)), values) for name, values in given.items()]
    else:
        texts = [given] if isinstance(given, str) else given or ()
        pairs = [_split(table, option, text) for text in texts]
    merged: dict[str, list[str]] = {}
    for name, values in pairs:
        labels = [Levels.of(frame[name]).labels for frame in (table.frame, table.cells)]
        known = pd.Index(_plain(pd.concat(labels))).unique()
        merged.setdefault(name, []).extend(_values(values, known))
        if any("*" in value for value in merged[name]):
            known = known.union(pd.Index(series_of(known.to_series()).unique()), sort=False)
        _check_spelling(option, Filter(name, merged[name]), known, labels[0][:-1])
    return [Filter(name, list(dict.fromkeys(values))) for name, values in merged.items()]


def _split(table: Table, option: Option, text: str) -> tuple[str, str]:
    if not isinstance(text, str) or "=" not in text:
        raise Refusal(t"{option} takes COLUMN=VALUE[,VALUE], not {text!r}")
    signs = [sign.start() for sign in re.finditer("=", text)]
    at = next((at for at in signs if find_column(table, text[:at])), signs[0])
    return require_column(table, text[:at]), text[at + 1 :]


def _values(given: Any, known: pd.Index) -> list[str]:
    if isinstance(given, str):
        parts = [given] if given.strip().lower() in known else re.split(r"(?<!\\),", given)
        return [part.replace(r"\,", ",").strip() for part in parts]
    values = given if isinstance(given, Iterable) else [given]
    return ["" if pd.isna(v) else str(v).removesuffix(" 00:00:00").strip() for v in values]


def _check_spelling(option: Option, chosen: Filter, known: pd.Index, labels: pd.Series) -> None:
    """A value may be absent this month, unless all are or it resembles one that is there."""
    if not chosen.values:
        raise Refusal(t"{option} names no value of {quote(chosen.column)}")
    plain = _plain(pd.Series(chosen.values, dtype="str"))
    absent = plain[~plain.isin(known)]
    others = known.difference(plain.tolist(), sort=False)[:MOST_COMPARED].tolist()
    for at, value in zip(absent.index, absent, strict=True):
        if len(absent) == len(plain) or get_close_matches(value, others, 1, MISSPELT):
            raise Refusal(
                t"{quote(chosen.column)} is never {quote(chosen.values[at])}, which {option} "
                t"names: it has {listed(labels.unique())}"
            )


def unwanted(
    table: Table,
    only: Sequence[Filter],
    exclude: Sequence[Filter],
    leaders: np.ndarray | None = None,
) -> list[tuple[np.ndarray, str]]:
    """The rows that each filter leaves out, and why."""
    found = [(~matching(table, f, leaders), f"where {f.column} is not {f}") for f in only]
    found += [(matching(table, f, leaders), f"where {f.column} is {f}") for f in exclude]
    if found and np.any([rows for rows, _ in found], axis=0).all():
        reasons = " or ".join(why for _, why in found)
        raise ValueError(f"no row is left: the filters remove the rows {reasons}")
    return found


def select_rows(
    table: Table, only: Sequence[Filter], exclude: Sequence[Filter]
) -> tuple[Table, np.ndarray]:
    """The rows that pass the filters, and their positions in `table`."""
    kept, notes = np.ones(len(table.frame), dtype=bool), list(table.notes)
    for rows, why in unwanted(table, only, exclude):
        notes.append(f"Left out {count((rows & kept).sum(), 'row')} {why}.")
        kept &= ~rows
    if not kept.all():
        table = replace(table, frame=table.frame[kept], cells=table.cells[kept])
    return replace(table, notes=notes), np.flatnonzero(kept)
