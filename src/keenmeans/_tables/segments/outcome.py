"""A column that the segments are judged by, and never clustered on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import stdtrit

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.preparing.filters import parse_filters, unwanted
from keenmeans._tables.preparing.source import find_column, numbers, require_column, settled
from keenmeans._tables.reading import Table
from keenmeans._tables.vocabulary import NO, YES
from keenmeans._tables.wording import MOST_NAMED, count, listed, number, pattern, phrase, quote

Z = 1.959963984540054  # of a 95% interval


@dataclass(frozen=True, eq=False)
class Outcome:
    """A value for each row: 1 or 0 for a rate, and NaN where it is not known."""

    column: str
    title: str
    values: np.ndarray
    is_rate: bool
    notes: tuple[str, ...] = ()

    def by_customer(self, owners: np.ndarray, n_customers: int) -> Outcome:
        """From the rows of a log. `owners` holds each one's customer, or -1."""
        known = (owners >= 0) & ~np.isnan(self.values)
        rows = np.bincount(owners[known], minlength=n_customers)
        sums = np.bincount(owners[known], self.values[known], n_customers)
        means = sums / np.where(rows, rows, np.nan)
        how = "holds if it does on any" if self.is_rate else "is the mean"
        note = f"For a customer, {self.title} {how} of their rows."
        if not known.any():
            raise ValueError(f"the outcome {self.column!r} is empty for these customers")
        values = np.ceil(means) if self.is_rate else means
        return replace(self, values=values, notes=(*self.notes, note))

    def remarks(self, noun: str) -> list[str]:
        n_blank = np.isnan(self.values).sum()
        blank = f"{count(n_blank, noun)} without {self.column} did not count towards the outcome."
        return [*self.notes, *([blank] if n_blank else [])]

    def estimates(self, labels: np.ndarray, k: int) -> pd.DataFrame:
        """Each segment's rate with Wilson's 95% interval, or its mean with Student's."""
        groups = pd.Series(self.values).groupby(labels)
        found = groups.agg(["count", "mean", "sem"]).reindex(range(k))
        n, mean = found["count"].where(found["count"] > 0), found["mean"]
        if self.is_rate:
            middle = (n * mean + Z**2 / 2) / (n + Z**2)
            reach = Z * (n * mean * (1 - mean) + Z**2 / 4) ** 0.5 / (n + Z**2)
            low, high = (middle - reach).clip(0, mean), (middle + reach).clip(mean, 1)
        else:
            reach = stdtrit(n - 1, 0.975) * found["sem"]
            low, high = mean - reach, mean + reach
        rows = n.fillna(0).astype(int)
        return pd.DataFrame(
            {"outcome": mean, "outcome_low": low, "outcome_high": high, "outcome_rows": rows}
        )

    def summary(self, profile: pd.DataFrame) -> dict[str, Any]:
        def plain(name: str) -> list[float | None]:
            return [None if np.isnan(value) else value for value in profile[name].tolist()]

        ends = zip(plain("outcome_low"), plain("outcome_high"), strict=True)
        return {
            "outcome": plain("outcome"),
            "outcome_intervals": list(map(list, ends)),
            "outcome_rows": profile["outcome_rows"].tolist(),
            "outcome_name": self.title,
            "outcome_kind": "rate" if self.is_rate else "mean",
        }


def outcome_text(value: float | None, is_rate: bool) -> str:
    if value is None or np.isnan(value):
        return "n/a"
    return f"{value:.1%}" if is_rate else number(value)


def outcome_column(table: Table, asked: str) -> str:
    """The column of "COLUMN" or "COLUMN=VALUE[,VALUE]"."""
    if not isinstance(asked, str):
        raise Refusal(t"{Option.OUTCOME} takes the name of one column, not {asked!r}")
    if "=" not in asked or find_column(table, asked):
        return require_column(table, asked)
    return parse_filters(table, Option.OUTCOME, asked)[0].column


def read_outcome(table: Table, asked: str) -> Outcome:
    """The rate of yes or of the named values, or else the mean of a number."""
    name = outcome_column(table, asked)
    if not find_column(table, asked):
        return _of_values(table, asked)
    column = settled(table, name)
    if column.dtype.kind in "biuf":
        values = numbers(table, name)
        known = values[~np.isnan(values)]
        is_rate = bool(((known == 0) | (known == 1)).all())
    else:
        values = _truths(name, column)
        known, is_rate = values[~np.isnan(values)], True
    if not len(known):
        raise ValueError(f"the outcome {name!r} is empty")
    if is_rate and len(known) < len(values) and known.all():
        yes = str(table.cells[name].iloc[np.argmax(values == 1)]).strip()
        raise Refusal(
            t"the outcome {name!r} is {quote(yes)} or blank: to count a blank as no, give "
            t"{Setting(Option.OUTCOME, f'{name}={yes}')}"
        )
    return Outcome(name, name, values, is_rate)


def _of_values(table: Table, asked: str) -> Outcome:
    [chosen] = parse_filters(table, Option.OUTCOME, asked)
    [(others, _)] = unwanted(table, [chosen], [])
    title = f"{chosen.column} = {' or '.join(value or 'blank' for value in chosen.values)}"
    n_blank = (table.frame[chosen.column].isna().to_numpy() & others).sum()
    notes = (f"Counted {count(n_blank, 'row')} without {chosen.column} as no.",) if n_blank else ()
    return Outcome(chosen.column, title, (~others).astype(np.float64), True, notes)


def _truths(name: str, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        raise ValueError(f"the outcome {name!r} holds dates or times, not numbers or yes and no")
    codes, levels = pd.factorize(column)
    texts = [str(level).strip() for level in levels[: MOST_NAMED + 1]]
    truths = list(map(_truth, texts))
    if None in truths or len(levels) > len(texts) or (len(truths) > 1 and all(truths)):
        example = next((text for text, t in zip(texts, truths, strict=True) if t != 0), texts[0])
        choice = Setting(Option.OUTCOME, f"{name}={example.replace(',', r'\,')}")
        raise Refusal(
            t"the outcome {name!r} is not plainly numbers or yes and no, as it has "
            t"{listed(texts[:MOST_NAMED])}: name the values to count, as in {choice}"
        )
    return np.array([*truths, np.nan], dtype=np.float64)[codes]


def _truth(text: str) -> int | None:
    word = text if text in ("0", "1") else phrase(text) if text.isalpha() else "?"
    return 1 if pattern(YES).fullmatch(word) else 0 if pattern(NO).fullmatch(word) else None
