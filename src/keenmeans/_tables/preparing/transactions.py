"""Recency, frequency and monetary value for each customer of a transaction log."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from keenmeans._tables.preparing import identity, money, overlaps
from keenmeans._tables.preparing.credits import check_credit_notes
from keenmeans._tables.preparing.days import ONE_DAY, Day, days_of, parse_day, true_days
from keenmeans._tables.preparing.filters import unwanted
from keenmeans._tables.preparing.ledger import Ledger
from keenmeans._tables.preparing.lines import Lines, first_rows
from keenmeans._tables.preparing.revenue import MONEY_DECIMALS, Revenue
from keenmeans._tables.preparing.rules import Rules
from keenmeans._tables.preparing.source import numbers
from keenmeans._tables.preparing.statuses import leave_out_unsold
from keenmeans._tables.reading import Table
from keenmeans._tables.vocabulary import REFUND
from keenmeans._tables.wording import count

RFM = ["recency", "frequency", "monetary"]


@dataclass(kw_only=True)
class Customers(Table):
    """A row for each customer, with how the log was read and what became of its money."""

    ledger: Ledger
    rules: Rules
    revenue: Revenue
    currency: str | None
    order_totals: np.ndarray
    order_days: np.ndarray
    # For each row of the log, its customer's position, or -1 if it is filtered out or has none.
    owners: np.ndarray


def customer_table(
    log: Table,
    ledger: Ledger,
    as_of: Day | None = None,
    rules: Rules | None = None,
    *,
    refit: bool = True,
    version_1: bool = False,
) -> Customers:
    """One row for each customer with a positive order. `revenue` accounts for all the rest.

    With `refit`, quantity and price may take the place of an amount that is an order's total.
    A version 1 model was fitted on every row as written, so with `version_1` only filters apply.
    """
    rules = rules or Rules()
    lines = _read_lines(log, ledger, rules, version_1)
    today = None if as_of is None else parse_day(as_of)
    for rows, why in unwanted(log, rules.only, rules.exclude, lines.leaders):
        lines.leave_out(rows, why)
    chosen = lines.kept
    # A row that is left out from here on still shows how far the log runs.
    dated = lines.kept & ~np.isnat(lines.day)
    lines.leave_out(lines.customers.blank, "without a customer")
    lines.leave_out(np.isnat(lines.day), "without a date")
    if not version_1:
        dated = true_days(lines, dated, today)
    if not dated.any():
        raise ValueError(f"column {ledger.date!r} holds no true dates in the rows that count")
    today = lines.day[dated].max() + ONE_DAY if today is None else today
    lines.leave_out(lines.day > today, f"dated after {today}")

    currency = None
    if not version_1 and lines.kept.any():
        currency = _keep_true_sales(lines)
        if overlaps.looks_like_totals(lines):
            quantity, price = overlaps.unit_columns(lines)
            if not (refit and quantity and price):
                raise overlaps.ask_about_totals(lines)
            by_units = replace(ledger, amount=None, quantity=quantity, price=price)
            return customer_table(log, by_units, as_of, rules)
        overlaps.count_totals_once(lines)
        money.take_off_deductions(lines)
        money.net_returns(lines)
        check_credit_notes(lines)
    return _summarise(lines, chosen, today, currency, version_1)


def rfm_values(customers: Table) -> list[np.ndarray]:
    """The three measures as clustered: a net refund counts as no spending."""
    return [np.maximum(numbers(customers, name), 0.0) for name in RFM]


def _read_lines(log: Table, ledger: Ledger, rules: Rules, version_1: bool) -> Lines:
    frame = log.frame
    customers = identity.customer_ids(frame[ledger.customer], unify=not version_1)
    day = days_of(log, ledger.date)
    order = pd.factorize(frame[ledger.order])[0] if ledger.order else np.full(len(frame), -1)
    leaders = None
    if ledger.order and not version_1:
        # Some exports fill in an order's customer, date and status on its first line only.
        starts = (np.diff(order, prepend=-2) != 0) | (order < 0)
        starts[1:] |= ~np.isnat(day[1:]) & ~np.isnat(day[:-1]) & (day[1:] != day[:-1])
        leaders = np.flatnonzero(starts)[np.cumsum(starts) - 1]
        customers, day = customers.continued(leaders), np.where(np.isnat(day), day[leaders], day)
    wanted = np.ones(len(frame), dtype=bool)
    if frame[ledger.amount or ledger.price].dtype.kind not in "iuf":
        for rows, _ in unwanted(log, rules.only, rules.exclude, leaders):
            wanted &= ~rows
    value = money.values_of(log, ledger, wanted)
    lines = Lines(
        log, ledger, rules, customers=customers, day=day, order=order, value=value, leaders=leaders
    )
    if version_1:
        lines.orders_restart = False
    return lines


def _keep_true_sales(lines: Lines) -> str | None:
    """Leave out what was no sale to a known customer, and return the currency of the rest."""
    identity.check_digits(lines)
    leave_out_unsold(lines, bool(lines.rules.subtract or money.deduction_columns(lines, REFUND)))
    identity.leave_out_guests(lines)
    money.check_amounts(lines)
    currency = money.single_currency(lines)
    if lines.rules.amount_per != "order":
        overlaps.leave_out_copies(lines)
    return currency


def _summarise(
    lines: Lines, chosen: np.ndarray, today: np.datetime64, currency: str | None, version_1: bool
) -> Customers:
    kept, ledger, log = lines.kept, lines.ledger, lines.log
    sales = pd.DataFrame({"value": lines.value[kept], "day": lines.day[kept].view(np.int64)})
    orders = sales.groupby(lines.purchase[kept]).agg(total=("value", "sum"), day=("day", "min"))
    orders["customer"] = lines.customers.codes[first_rows(lines.purchase)[orders.index]]
    bought = orders[orders["total"].round(MONEY_DECIMALS) > 0]
    if bought.empty:
        gone = "".join(f"; left out {entry.reason}" for entry in lines.left_out)
        raise ValueError(f"no customer has an order with a positive total up to {today}{gone}")
    days = bought.groupby("customer")["day"].agg(["max", "size"])
    net = orders.groupby("customer")["total"].sum().round(MONEY_DECIMALS) + 0.0
    if len(idle := net.drop(days.index)):
        rows = kept & np.isin(lines.customers.codes, idle.index)
        lines.account(f"{count(len(idle), 'customer')} with no positive order", rows, idle.sum())
    monetary = net[days.index].to_numpy()
    frame = pd.DataFrame(
        {
            "customer": lines.customers.labels.array.take(days.index.to_numpy()),
            "recency": today.astype(np.int64) - days["max"].to_numpy(),
            "frequency": days["size"].to_numpy(),
            "monetary": monetary,
            "net_zero_or_less": monetary <= 0,
        }
    )

    restart = " and day, as the numbers come round again" if lines.orders_restart else ""
    counted = f"orders (by {ledger.order}{restart})" if ledger.order else "days"
    notes = [
        *log.notes,
        f"Monetary is the sum of {ledger.formula} for each {ledger.customer}, net of returns.",
        f"Frequency counts {counted} with a positive total.",
        f"Recency is days from the last of those ({ledger.date}) to {today}.",
        *(entry.note for entry in lines.left_out),
    ]
    if n_blank := (lines.unpriced & kept).sum():
        notes.append(f"Counted {count(n_blank, 'row')} without an amount as zero.")
    if n_flagged := (monetary <= 0).sum():
        notes.append(
            f"Kept {count(n_flagged, 'customer')} netting zero or less, "
            "flagged in net_zero_or_less."
        )
    if version_1:
        notes.append(
            "This version 1 model counts every row as written, cancelled or not. "
            "Fit it again to have statuses, refunds, guests and the period checked."
        )
    positions = np.full(len(lines.customers.labels), -1)
    positions[days.index] = np.arange(len(days))
    return Customers(
        frame,
        frame,
        notes,
        decimal=log.decimal,
        date_order=log.date_order,
        ledger=ledger,
        rules=lines.rules,
        revenue=Revenue(float(lines.written.sum()), lines.left_out, float(monetary.sum())),
        currency=currency,
        order_totals=bought["total"].to_numpy(),
        order_days=bought["day"].to_numpy(),
        owners=np.where(chosen, positions[lines.customers.codes], -1),
    )
