"""Names for RFM segments. The centre suggests each word, and the members must bear it out."""

import re
from enum import IntEnum

import numpy as np

from keenmeans._tables.segments.naming import EXTREME, NOTABLE, distinct_names

NEARLY_ALL, MOST = 0.9, 0.6  # of the members: for a plain word, and for one with "mostly"
ABSENT_DAYS = 30  # nobody has lapsed sooner, however often the others buy
YEAR = 365  # and nobody is recent later, however seldom the others buy
FREQUENT_ORDERS = 3  # two orders are a repeat, not a habit
RARE_ORDERS = 3  # more are not rare, however often the others buy
# Every name that this module makes, or that a version 1 model was given.
_TITLES = (
    "Valuable at risk|At risk|Lapsed|Inactive|New or light|Drifting|Light buyers|Promising"
    "|Needing attention|Big spenders|Champions|Loyal|Valuable but quiet|Steady"
)
_TRAIT = (
    "(very |mostly )?(long absent|over a year ago|(less )?(recent|frequent)|one order|few orders"
    "|rare|repeat buyers|occasional|(mixed|mid|high|low) (recency|frequency|spend))"
)
_MADE = re.compile(rf"(Empty|({_TITLES}) \({_TRAIT}(, {_TRAIT}){{2}}\))( #\d+)?")


class Level(IntEnum):
    LOW = -1
    MIDDLE = 0
    HIGH = 1


class _Trait:
    """One measure in one segment, beside the median of all customers."""

    def __init__(self, center: float, members: np.ndarray, median: float) -> None:
        self.members, self.very = members, "very " if abs(center) >= EXTREME else ""
        leaning = Level(int(np.sign(center)) if abs(center) >= NOTABLE else 0)
        share = np.mean(members > median if leaning is Level.HIGH else members <= median)
        self.level = leaning if share >= MOST else Level.MIDDLE
        self.is_mixed = self.level is not leaning
        self.is_plain = bool(share >= NEARLY_ALL)

    def holds(self, condition: np.ndarray) -> bool:
        return bool(condition.mean() >= NEARLY_ALL)

    def graded(self, word: str) -> str:
        return f"{self.very if self.is_plain else 'mostly '}{word}"


def is_edited(name: str) -> bool:
    return not _MADE.fullmatch(name)


def name_by_rfm(centers: np.ndarray, values: list[np.ndarray], segments: np.ndarray) -> list[str]:
    """`values` are the customers' days, orders and spend."""
    richest = np.argmax(np.bincount(segments, values[-1]) / np.maximum(np.bincount(segments), 1))
    medians, names = [np.median(column) for column in values], list[str]()
    for i, center in enumerate(centers):
        if not (members := segments == i).any():
            names.append("Empty")
            continue
        own = [column[members] for column in values]
        recency, frequency, spend = map(_Trait, center, own, medians, strict=True)
        if recency.level is Level.LOW:
            recency = _Trait(center[0], own[0], min(medians[0], YEAR))
        traits = _recency(recency), _frequency(frequency), _spend(spend)
        names.append(
            f"{_title(recency, frequency, spend, bool(i == richest))} ({', '.join(traits)})"
        )
    return distinct_names(names)


def _is_absent(recency: _Trait) -> bool:
    is_long = recency.holds(recency.members > ABSENT_DAYS)
    return recency.level is Level.HIGH and recency.is_plain and is_long


def _title(recency: _Trait, frequency: _Trait, spend: _Trait, is_richest: bool) -> str:
    worth, come_back = frequency.level + spend.level, frequency.holds(frequency.members > 1)
    if _is_absent(recency):
        return "Valuable at risk" if worth > 0 else "At risk" if worth == 0 else "Lapsed"
    if recency.holds(recency.members > YEAR):
        return "Inactive"
    is_recent = recency.level is Level.LOW
    if worth < 0:
        return "New or light" if is_recent else "Drifting" if recency.level else "Light buyers"
    if worth == 0:
        return "Promising" if is_recent else "Needing attention"
    if not come_back:
        return "Big spenders" if spend.level is Level.HIGH else "Promising"
    if is_recent:
        return "Champions" if is_richest else "Loyal"
    return "Valuable but quiet" if recency.level else "Steady"


def _recency(trait: _Trait) -> str:
    if _is_absent(trait):
        return trait.graded("long absent")
    if trait.holds(trait.members > YEAR):
        return "over a year ago"
    if trait.level is Level.LOW:
        return trait.graded("recent")
    if trait.level is Level.HIGH:
        return "less recent" if trait.is_plain else "mostly less recent"
    return "mixed recency" if trait.is_mixed else "mid recency"


def _frequency(trait: _Trait) -> str:
    orders = trait.members
    if (once := np.mean(orders == 1)) >= MOST:
        return "one order" if once == 1 else "mostly one order"
    if trait.level is Level.HIGH and trait.holds(orders >= FREQUENT_ORDERS):
        return trait.graded("frequent")
    if not trait.holds(orders > 1):
        return "few orders" if trait.holds(orders <= 2 * RARE_ORDERS) else "mixed frequency"
    if trait.level is Level.LOW:
        if trait.holds(orders <= RARE_ORDERS):
            return "rare"
        return "less frequent" if trait.is_plain else "mostly less frequent"
    if trait.level is Level.HIGH:
        return "repeat buyers"
    return "occasional" if trait.holds(orders <= 2 * RARE_ORDERS) else "mid frequency"


def _spend(trait: _Trait) -> str:
    if trait.level is Level.MIDDLE:
        return "mixed spend" if trait.is_mixed else "mid spend"
    return trait.graded("high spend" if trait.level is Level.HIGH else "low spend")
