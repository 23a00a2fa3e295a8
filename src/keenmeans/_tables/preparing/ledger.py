"""Find the customer, date, order and amount columns of a transaction log."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.preparing.source import require_column
from keenmeans._tables.reading import Table
from keenmeans._tables.reading.names import names_a_date
from keenmeans._tables.vocabulary import LEDGER_HEADERS, MONEY_OR_COUNT
from keenmeans._tables.wording import listed, without_unit, words

LONGEST_HEADER = 60  # letters matched, which bounds the patterns' backtracking
FEWEST_REPEATS = 3  # orders whose lines all show one amount, before that is more than chance


@dataclass(frozen=True)
class Ledger:
    """Which column plays each part. A row's value is `amount`, else `quantity` times `price`."""

    customer: str
    date: str
    order: str | None = None
    amount: str | None = None
    quantity: str | None = None
    price: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The column of each part that has one."""
        return {part: name for part, name in vars(self).items() if name is not None}

    @property
    def formula(self) -> str:
        return self.amount or f"{self.quantity} x {self.price}"


def find_ledger(table: Table, **asked: str | None) -> Ledger:
    """Complete the columns that were `asked` for. An `order` of "" means one order a day."""
    given = {part: require_column(table, name) for part, name in asked.items() if name}
    if "amount" in given and given.keys() & {"quantity", "price"}:
        raise Refusal(t"give either {Option.AMOUNT}, or {Option.QUANTITY} and {Option.PRICE}")

    def find(part: str, fits: Callable[[str], bool] = lambda name: True) -> str | None:
        free = [name for name in table.frame.columns if name not in given.values()]
        return given.get(part) or _best(part, [name for name in free if fits(name)], table)

    def need(part: str, name: str | None) -> str:
        if name is None:
            raise Refusal(
                t"found no {part} column among {listed(table.frame.columns)}: "
                t"name it with {Option(part)}"
            )
        return name

    customer = need("customer", find("customer"))
    date = need("date", find("date", lambda name: _holds_dates(table, name)))
    order = None if asked.get("order") == "" else find("order")
    if "amount" in given:
        return Ledger(customer, date, order, given["amount"])

    amount = None if given.keys() & {"quantity", "price"} else find("amount")
    repeated = amount and order and _repeats_order_total(table.frame, order, amount)
    if amount and not repeated:
        if words(amount) == MONEY_OR_COUNT and not find("quantity") and (price := find("price")):
            raise Refusal(
                t"{amount!r} may be money, or a quantity to multiply by {price!r}: "
                t"name it with {Option.AMOUNT} or with {Option.QUANTITY}"
            )
        return Ledger(customer, date, order, amount)
    quantity, price = find("quantity"), find("price")
    if quantity or given.get("price"):
        quantity = need("quantity", quantity)
        if price or not repeated:
            return Ledger(customer, date, order, None, quantity, need("price", price))
    if repeated:
        raise Refusal(
            t"{amount!r} is the same on every line of an order, like an order total: keep one row "
            t"for each order, or pass it as {Option.AMOUNT} to add up every line"
        )
    return Ledger(customer, date, order, need("amount", price))


def _best(part: str, names: list[str], table: Table) -> str | None:
    filled = [name for name in names if table.frame[name].notna().any()]
    letters = {name: "".join(words(without_unit(name))) for name in filled}
    for pattern in LEDGER_HEADERS[part]:
        matches = [name for name in filled if re.fullmatch(pattern, letters[name][:LONGEST_HEADER])]
        if len(matches) > 1 and part != "order":
            raise Refusal(t"{listed(matches)} could each be the {part}: choose with {Option(part)}")
        if matches:
            # An order may be billed in several invoices, so the coarsest id is the order's.
            return (
                min(matches, key=lambda name: table.frame[name].nunique())
                if matches[1:]
                else matches[0]
            )
    return None


def _holds_dates(table: Table, name: str) -> bool:
    """Whether a column is dates, or is called a date and so should be."""
    in_doubt = name in table.doubts and table.doubts[name].option is Option.DATE_ORDER
    return table.frame[name].dtype.kind == "M" or in_doubt or names_a_date(name)


def _repeats_order_total(frame: pd.DataFrame, order: str, amount: str) -> bool:
    lines = frame.groupby(order, sort=False)[amount].agg(["size", "nunique", "first"])
    several = lines[lines["size"] > 1]
    return several["first"].nunique() >= FEWEST_REPEATS and bool((several["nunique"] <= 1).all())
