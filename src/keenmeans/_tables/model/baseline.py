"""What the fitted data were like, to tell when new rows are not comparable."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from keenmeans._tables.preparing.inputs import strangers
from keenmeans._tables.preparing.money import unit_of
from keenmeans._tables.preparing.source import numbers, require_column
from keenmeans._tables.preparing.transactions import Customers
from keenmeans._tables.preparing.treatment import Measure
from keenmeans._tables.reading import Table
from keenmeans._tables.threads import each_column
from keenmeans._tables.wording import count, number, quote

TAIL = 0.005  # left out at each end of a range, so that a typing error does not set it
# A change of unit moves the median and pushes values out of the fitted range, which a subset of
# the same customers does not. Pairs of (times the median, share outside); these are judgements.
# The first catches pounds for kilograms, the second a long-tailed column in cents or thousands.
SHIFTS = ((1.5, 0.5), (5.0, 0.1))
FEWEST_ROWS = 5  # fewer may all be unusual, so they must be this many times beyond the range:
FAR_BEYOND = 10.0
# Frequency and spend grow with the period, so these put most customers a segment off.
SHORTEST, LONGEST = 0.5, 3.0
ORDER_TOTAL = "order total"


@dataclass(frozen=True)
class Scale:
    """The sizes of a column's values other than zero, and the unit they were typed with."""

    name: str
    low: float
    median: float
    high: float
    unit: str | None


@dataclass(frozen=True)
class Baseline:
    """A scale for each measure, or for a log's order totals; and the days that a log covers."""

    scales: Sequence[Scale]
    days: float | None = None


@dataclass(frozen=True)
class Sample:
    """A column's values and unit."""

    name: str
    values: np.ndarray
    unit: str | None

    @property
    def sizes(self) -> np.ndarray:
        return np.abs(self.values[(self.values != 0) & ~np.isnan(self.values)])


def baseline_of(table: Table, measures: Sequence[Measure]) -> Baseline:
    def scale_of(sample: Sample) -> Scale:
        sizes = sample.sizes
        sizes = sizes if len(sizes) else np.zeros(1)
        low, median, high = np.quantile(sizes, [TAIL, 0.5, 1 - TAIL]).tolist()
        return Scale(sample.name, low, median, high, sample.unit)

    scales = each_column(scale_of, _samples(table, measures), len(table.frame))
    return Baseline(scales, _days(table))


def mismatches(baseline: Baseline, table: Table, measures: Sequence[Measure]) -> Iterator[str]:
    """How `table` differs from the fitted data."""
    days = _days(table)
    if days and baseline.days and not SHORTEST <= days / baseline.days <= LONGEST:
        yield (
            f"the log covers about {count(round(days), 'day')} and the model's covered "
            f"{number(baseline.days)}, so frequency and spend are not comparable"
        )
    yield from strangers(table, measures)
    scales = {scale.name: scale for scale in baseline.scales}
    for sample in _samples(table, measures):
        if (scale := scales.get(sample.name)) and (fault := _compare(scale, sample)):
            name = table.ledger.formula if isinstance(table, Customers) else sample.name
            yield f"{quote(name)} {fault}"


def _samples(table: Table, measures: Sequence[Measure]) -> Iterator[Sample]:
    if isinstance(table, Customers):
        yield Sample(ORDER_TOTAL, table.order_totals, table.currency)
        return
    for name in (measure.name for measure in measures if measure.source is None):
        column = require_column(table, name)
        yield Sample(name, numbers(table, column), unit_of(table, column))


def _days(table: Table) -> float | None:
    if not isinstance(table, Customers):
        return None
    return float(np.ptp(np.quantile(table.order_days, [TAIL, 1 - TAIL], method="nearest")) + 1)


def _compare(scale: Scale, sample: Sample) -> str | None:
    if scale.unit and sample.unit and scale.unit != sample.unit:
        return f"is in {quote(sample.unit)}, and the model's was in {quote(scale.unit)}"
    if len(sample.values) >= FEWEST_ROWS and np.isnan(sample.values).all():
        return "is empty, so the model's fill value would decide"
    sizes = sample.sizes
    if not len(sizes) or scale.median <= 0:
        return None
    median = float(np.median(sizes))
    if len(sizes) < FEWEST_ROWS:
        shifted = sizes.min() > FAR_BEYOND * scale.high or sizes.max() < scale.low / FAR_BEYOND
    else:
        ratio = max(median / scale.median, scale.median / median)
        outside = np.mean(sizes > scale.high if median > scale.median else sizes < scale.low)
        shifted = any(ratio >= times and outside > share for times, share in SHIFTS)
    if not shifted:
        return None
    return (
        f"seems to be on another scale: typically {number(median)}, "
        f"against the model's {number(scale.median)}"
    )
