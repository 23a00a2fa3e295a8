"""The few sentences that the report opens with."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from keenmeans._tables.preparing.revenue import Revenue
from keenmeans._tables.segments.grouping import Grouping
from keenmeans._tables.segments.outcome import Outcome, outcome_text
from keenmeans._tables.segments.succession import Earlier
from keenmeans._tables.wording import count, percent
from keenmeans._tables.wording import money as in_cents


class Money(NamedTuple):
    """What the money is called, and each segment's share of it."""

    title: str
    shares: np.ndarray


def findings(
    profile: pd.DataFrame,
    grouping: Grouping,
    noun: str,
    money: Money | None,
    revenue: Revenue | None,
    outcome: Outcome | None,
    earlier: Earlier | None,
) -> list[str]:
    n_rows, shares = len(grouping.labels), profile["share"].to_numpy()
    if len(profile) == 1:
        return [f"All {count(n_rows, noun)} are in one segment."]
    kind = (
        "They follow natural groups." if grouping.clear else "They are slices, not natural groups."
    )
    sizes = " to ".join(dict.fromkeys(map(percent, (shares.min(), shares.max()))))
    found = [
        f"{count(n_rows, noun)} make {len(profile)} segments, each with {sizes} of them. {kind}"
    ]
    if money:
        best = int(np.argmax(money.shares / np.where(shares > 0, shares, np.inf)))
        found.append(
            f"Segment {_called(profile, best + 1)} has {percent(shares[best])} of the {noun}s and "
            f"{percent(money.shares[best])} of {money.title}."
        )
    if revenue and revenue.left_out:
        found.append(
            f"The segments hold revenue of {in_cents(revenue.segmented)}, and the file's total is "
            f"{in_cents(revenue.total)}. The difference is set out under the method."
        )
    if outcome and profile["outcome"].count() > 1:
        found.append(_outcome_range(profile, outcome))
    if earlier:
        moved = int((earlier.labels != grouping.labels).sum())
        found.append(
            f"The refit moved {count(moved, noun)} ({percent(moved / n_rows)}) from the segment "
            "that the earlier model gives them."
        )
    return found


def _called(profile: pd.DataFrame, segment: int) -> str:
    return f"{segment}, \u201c{profile['name'][segment]}\u201d,"


def _outcome_range(profile: pd.DataFrame, outcome: Outcome) -> str:
    values = profile["outcome"]
    low, high = int(values.idxmin()), int(values.idxmax())
    least, most, usual = (
        outcome_text(value, outcome.is_rate)
        for value in (values[low], values[high], np.nanmean(outcome.values))
    )
    subject = outcome.title if outcome.is_rate else f"Mean {outcome.title}"
    if low == high:
        return f"{subject} is {most} in every segment where it is known."
    apart = profile["outcome_high"][low] < profile["outcome_low"][high]
    return (
        f"{subject} is highest in segment {_called(profile, high)} at {most}, and lowest in "
        f"segment {_called(profile, low)} at {least}. Overall it is {usual}."
        + ("" if apart else " With so few rows or so small a gap, that may be chance.")
    )
