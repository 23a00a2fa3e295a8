"""The lines of a transaction log, with an account of every amount that is left out."""

from functools import cached_property

import numpy as np
import pandas as pd

from keenmeans._tables.preparing.filters import Levels
from keenmeans._tables.preparing.ledger import Ledger, sample_of_rows
from keenmeans._tables.preparing.revenue import LeftOut, worth
from keenmeans._tables.preparing.rules import Rules
from keenmeans._tables.reading import Table
from keenmeans._tables.wording import count

MOST_LABELS = 40  # a status or a currency has fewer values


class Lines:
    """Arrays with an item for each row of the log. Steps narrow `kept` and lower `value`."""

    def __init__(
        self,
        log: Table,
        ledger: Ledger,
        rules: Rules,
        *,
        customers: Levels,
        day: np.ndarray,
        order: np.ndarray,
        value: np.ndarray,
        leaders: np.ndarray | None,
    ) -> None:
        self.log, self.ledger, self.rules = log, ledger, rules
        self.customers, self.day, self.order, self.leaders = customers, day, order, leaders
        self.unpriced = np.isnan(value)
        self.value = self.written = np.nan_to_num(value)
        self.kept = np.ones(len(value), dtype=bool)
        self.left_out: list[LeftOut] = []

    def leave_out(self, rows: np.ndarray, why: str) -> None:
        if (rows := rows & self.kept).any():
            self.account(f"{count(rows.sum(), 'row')} {why}", rows, self.value[rows].sum())
            self.kept = self.kept & ~rows

    def take_off(self, amounts: np.ndarray, what: str) -> None:
        if (rows := self.kept & (amounts != 0)).any():
            self.account(f"{what}, on {count(rows.sum(), 'row')}", rows, amounts[rows].sum())
            self.value = self.value - amounts

    def account(self, reason: str, rows: np.ndarray, amount: float) -> None:
        self.left_out.append(LeftOut(reason, int(rows.sum()), float(amount)))

    def worth(self, rows: np.ndarray) -> str:
        rows = rows & self.kept
        return worth(int(rows.sum()), self.value[rows].sum())

    def tally(self, levels: Levels) -> pd.DataFrame:
        """The `label`, `rows` and `money` of each value that a kept row has, commonest first."""
        codes, n = levels.codes[self.kept], len(levels.labels)
        rows, money = np.bincount(codes, minlength=n), np.bincount(codes, self.value[self.kept], n)
        found = pd.DataFrame({"label": levels.labels, "rows": rows, "money": money})
        return found[rows > 0].sort_values("rows", ascending=False, kind="stable")

    def shown(self, levels: Levels) -> str:
        """Each value with its rows and money."""
        return "; ".join(
            f"{repr(label) if label else 'blank'} ({worth(rows, money)})"
            for label, rows, money in self.tally(levels).head(MOST_LABELS).to_numpy()
        )

    def levels(self, name: str) -> Levels:
        return Levels.of(self.log.frame[name]).continued(self.leaders)

    @property
    def spare(self) -> list[str]:
        """The columns that have no part yet, and that the user has not set aside."""
        rules = self.rules
        used = {*self.ledger.columns.values(), *rules.ignore, *rules.subtract, rules.discount_rate}
        return [name for name in self.log.frame.columns if name not in used]

    @cached_property
    def labelled(self) -> dict[str, Levels]:
        """The spare columns of text that have few values."""
        frame = self.log.frame
        few = [
            name
            for name in self.spare
            if frame[name].dtype.kind not in "iufmM"
            and sample_of_rows(frame[name]).nunique() <= MOST_LABELS
        ]
        found = {name: self.levels(name) for name in few}
        return {name: levels for name, levels in found.items() if len(levels.labels) > 1}

    @cached_property
    def purchase(self) -> np.ndarray:
        """A number for each order of each customer. Lines without an id make one order a day."""
        dated = ~np.isnat(self.day)
        days = np.where(dated, self.day.view(np.int64) - self.day[dated].min().view(np.int64), -1)
        by_day = self.order < 0 if not self.orders_restart else True
        return joint_codes(self.customers.codes, self.order + 1, np.where(by_day, days + 1, 0))

    @cached_property
    def orders_restart(self) -> bool:
        """Whether an order number is given out again: then several customers have it."""
        known = (self.order >= 0) & ~self.customers.blank
        order, customer = self.order[known], self.customers.codes[known]
        owner = np.zeros(self.order.max() + 1, dtype=customer.dtype)
        owner[order] = customer
        return bool((owner[order] != customer).any())


def joint_codes(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Number the different combinations of whole numbers from 0, in order of appearance."""
    codes = first.astype(np.int64)
    for other in others:
        width = int(other.max(initial=0)) + 1
        if int(codes.max(initial=0)) + 1 > np.iinfo(np.int64).max // width:
            codes = pd.factorize(codes)[0]
        codes = codes * width + other
    return pd.factorize(codes)[0]


def first_rows(codes: np.ndarray) -> np.ndarray:
    """Where each code first stands, for codes that are numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1) > 0)
