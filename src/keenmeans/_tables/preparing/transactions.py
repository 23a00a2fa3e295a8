"""Recency, frequency and monetary value for each customer of a transaction log."""

import datetime as dt

import numpy as np
import pandas as pd

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.preparing.ledger import Ledger
from keenmeans._tables.preparing.source import all_parsed, numbers, settled
from keenmeans._tables.reading import Table
from keenmeans._tables.vocabulary import RETURN_LABEL, STATUS_WORDS
from keenmeans._tables.wording import count, words

RFM = ["recency", "frequency", "monetary"]
# Sums are rounded to this many decimals, so that a sale and its return cancel exactly.
MONEY_DECIMALS = 8

type Day = str | dt.date | np.datetime64


def customer_table(log: Table, ledger: Ledger, as_of: Day | None = None) -> Table:
    """One row for each customer with a positive order. Its notes account for all the rest."""
    lines = pd.DataFrame(
        {
            "customer": _keys(log.frame[ledger.customer]),
            "day": _days(log, ledger.date),
            "value": _values(log, ledger),
            "order": pd.factorize(log.frame[ledger.order])[0] if ledger.order else -1,
        }
    )
    if lines["day"].isna().all():
        raise ValueError(f"column {ledger.date!r} holds no dates")
    today = lines["day"].max() + pd.Timedelta(days=1) if as_of is None else _day(as_of)
    orders = f"orders (by {ledger.order})" if ledger.order else "days"
    notes = [
        *log.notes,
        f"Monetary is the sum of {ledger.formula} for each {ledger.customer}, net of returns.",
        f"Frequency counts {orders} with a positive total.",
        f"Recency is days from the last of those ({ledger.date}) to {today.date()}.",
    ]
    notes += _unsigned_returns(log, lines["value"].to_numpy())
    customers = _summarise(_usable(lines, today, notes), today)

    idle = customers["frequency"].isna()
    if idle.all():
        raise ValueError(f"no customer has an order with a positive total up to {today.date()}")
    if idle.any():
        notes.append(
            _left_out(customers.loc[idle, "monetary"], "customer", "with no positive order")
        )
    customers = customers[~idle].astype({"recency": int, "frequency": int}).reset_index()
    customers["net_zero_or_less"] = flagged = customers["monetary"] <= 0
    if flagged.any():
        notes.append(
            f"Kept {count(flagged.sum(), 'customer')} netting zero or less, "
            "flagged in net_zero_or_less."
        )
    return Table(customers, customers, notes, decimal=log.decimal, date_order=log.date_order)


def rfm_values(customers: Table) -> list[np.ndarray]:
    """The three measures as clustered: a net refund counts as no spending."""
    return [np.maximum(numbers(customers, name), 0.0) for name in RFM]


def _usable(lines: pd.DataFrame, today: pd.Timestamp, notes: list[str]) -> pd.DataFrame:
    keep = pd.Series(True, index=lines.index)
    for unusable, why in [
        (lines["customer"].isna(), "without a customer"),
        (lines["day"].isna(), "without a date"),
        (lines["day"] > today, f"dated after {today.date()}"),
    ]:
        if (dropped := unusable & keep).any():
            notes.append(_left_out(lines.loc[dropped, "value"], "row", why))
            keep &= ~dropped
    if n_blank := (lines["value"].isna() & keep).sum():
        notes.append(f"Counted {count(n_blank, 'row')} without an amount as zero.")
    return lines[keep]


def _unsigned_returns(log: Table, values: np.ndarray) -> list[str]:
    """Point out returns that only a label marks: it cannot say if the sale has a row of its own."""
    notes = []
    for name in log.frame.columns:
        if STATUS_WORDS & set(words(name)):
            labelled = log.frame[name].astype("str").str.match(RETURN_LABEL, case=False, na=False)
            if (unsigned := labelled.to_numpy() & (values > 0)).any():
                notes.append(
                    f"Counted as sales: {count(unsigned.sum(), 'row')} worth "
                    f"{values[unsigned].sum():,.2f} that {name} calls returned or cancelled. "
                    "Remove them, or make them negative, if they are not."
                )
    return notes


def _left_out(values: pd.Series, noun: str, why: str) -> str:
    return f"Left out {count(len(values), noun)} {why}, worth {values.sum():,.2f}."


def _summarise(lines: pd.DataFrame, today: pd.Timestamp) -> pd.DataFrame:
    codes, names = pd.factorize(lines["customer"], sort=True)
    # Lines without an order id make one order a day.
    unnumbered = np.where(lines["order"] < 0, (today - lines["day"]).dt.days, -1)
    orders = (
        lines.assign(customer=codes, unnumbered=unnumbered)
        .groupby(["customer", "order", "unnumbered"], sort=False)
        .agg(total=("value", "sum"), day=("day", "min"))
    )
    bought = orders[orders["total"].round(MONEY_DECIMALS) > 0].groupby("customer")["day"]
    net = orders.groupby("customer")["total"].sum().round(MONEY_DECIMALS) + 0.0
    summary = {"recency": (today - bought.max()).dt.days, "frequency": bought.size()}
    return pd.DataFrame({**summary, "monetary": net}, net.index).set_axis(names.rename("customer"))


def _keys(column: pd.Series) -> pd.api.extensions.ExtensionArray:
    """Ids as text, without the ".0" that a blank in a numeric column gives them."""
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct).astype("str").str.strip()
    if column.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    return text.where(text != "").array.take(codes, allow_fill=True)


def _values(log: Table, ledger: Ledger) -> np.ndarray:
    if ledger.amount is not None:
        return numbers(log, ledger.amount)
    assert ledger.quantity is not None and ledger.price is not None
    quantity, price = numbers(log, ledger.quantity), numbers(log, ledger.price)
    # Some tills put the minus sign of a return on both.
    return np.where((quantity < 0) & (price < 0), -1.0, 1.0) * quantity * price


def _days(log: Table, name: str) -> np.ndarray:
    column = settled(log, name)
    if column.dtype.kind != "M":
        # A DataFrame's dates may still be text or date objects; only year-first ones are certain.
        parsed = pd.to_datetime(column.astype("str"), format="ISO8601", errors="coerce")
        column = all_parsed(column, parsed, "dates such as 2024-12-31")
    return column.dt.tz_localize(None).to_numpy().astype("datetime64[D]")


def _day(value: Day) -> pd.Timestamp:
    day = pd.to_datetime(str(value), format="ISO8601", errors="coerce")
    if pd.isna(day):
        raise Refusal(t"{Option.AS_OF} must be a date such as 2024-12-31, not {value!r}")
    return day.tz_localize(None).normalize()
