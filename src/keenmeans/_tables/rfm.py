"""From a transaction log to segments by recency, frequency and monetary value."""

from dataclasses import replace
from typing import Any

import numpy as np

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.model import Model
from keenmeans._tables.model.baseline import baseline_of
from keenmeans._tables.model.previous import (
    Previous,
    earlier_segments,
    file_of,
    inherited_parts,
    load_previous,
    open_after,
)
from keenmeans._tables.preparing.days import Day
from keenmeans._tables.preparing.ledger import find_ledger
from keenmeans._tables.preparing.measures import Measured
from keenmeans._tables.preparing.roles import ColumnRole
from keenmeans._tables.preparing.rules import Rules, take_rules
from keenmeans._tables.preparing.scores import fit_cuts, with_scores
from keenmeans._tables.preparing.source import Progress, Source, paths_of, quietly
from keenmeans._tables.preparing.transactions import RFM, customer_table, rfm_values
from keenmeans._tables.preparing.treatment import fit_measure, natural_log_unit, scale_all
from keenmeans._tables.result import Segmentation
from keenmeans._tables.segments.grouping import check_k, group
from keenmeans._tables.segments.outcome import outcome_column, read_outcome
from keenmeans._tables.segments.rfm_names import is_edited, name_by_rfm

USUAL_K = 4  # best, loyal, new and lapsed: the split most marketers expect
_TITLES = ["Recency (days)", "Frequency (orders)", "Monetary (net spend)"]  # for the report


def rfm(
    source: Source,
    k: int | None = None,
    *,
    customer: str | None = None,
    date: str | None = None,
    order: str | None = None,
    amount: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    as_of: Day | None = None,
    previous: Previous | None = None,
    allow_mismatch: bool = False,
    outcome: str | None = None,
    progress: Progress = quietly,
    **options: Any,
) -> Segmentation:
    """Segment the customers of `source`, a transaction log: a file, a list of files or a frame.

    `k` is 4 unless the data clearly say otherwise. Columns that are not named are found by their
    headers or their shape. The `options`:

    - `customer`, `date`: the columns of who bought, and when.
    - `order`: the column of order ids, or "" to count one order a day.
    - `amount`: the column of each row's value, or else `quantity` and `price`, to multiply.
    - `as_of`: the day that recency is counted to, by default the day after the last date.
    - `previous`, `allow_mismatch`, `outcome`, `progress`: as for `segment`.
    - `only`, `exclude`: the rows to use or leave out, as in `{"Status": ["Paid", "Sent"]}`.
    - `keep`, `returns`: in the same form, rows in doubt that count as written, or as negative.
    - `time_zone`: the shop's, such as "Europe/Paris", for times in UTC or with offsets.
    - `ignore`: columns that say nothing about the money.
    - `subtract`: columns of money to take off each row. `discount_rate`: one of shares to take off.
    - `amount_per`: "line" or "order". `duplicates`: "drop" or "keep" identical rows.
    - `encoding`, `sheet`, `separator`, `decimal`, `date_order`: as for `read_table`.
    """
    check_k(k)
    old = load_previous(previous, for_log=True)
    progress("Reading")
    given = take_rules(options)
    log = open_after(old, source, options)
    rules = (old.rules if old else Rules()).amended(log, **given)
    named = {"customer": customer, "date": date, "order": order}
    named |= {"amount": amount, "quantity": quantity, "price": price}
    named = {part: name if name is None else str(name) for part, name in named.items()}
    named = inherited_parts(old, named) if old else named
    spoken_for = [*rules.ignore, *rules.subtract, *filter(None, [rules.discount_rate])]
    ledger = find_ledger(log, spoken_for, **named)
    customers = customer_table(log, ledger, as_of, rules, refit=not named.get("amount"))
    cuts = fit_cuts(customers)
    customers = with_scores(customers, cuts)
    ledger, rules = customers.ledger, customers.rules
    judged_by, notes = None, list(customers.notes)
    if outcome is not None:
        if (name := outcome_column(log, outcome)) in ledger.columns.values():
            raise Refusal(
                t"the segments are made from {name!r}, so it cannot be the {Option.OUTCOME}"
            )
        judged_by = read_outcome(log, outcome).by_customer(customers.owners, len(customers.frame))
        notes += judged_by.remarks("customer")
    earlier = earlier_segments(old, customers, allow_mismatch=allow_mismatch) if old else None

    values = dict(zip(RFM, rfm_values(customers), strict=True))
    # The customary log(1 + x), with a smaller unit for amounts kept in thousands or millions.
    # Only money is capped: the log already tames any count of days or orders.
    measures = [
        fit_measure(name, column, log_unit=min(1.0, natural_log_unit(column)), cap=name == RFM[-1])
        for name, column in values.items()
    ]
    X = scale_all(measures, list(values.values()))
    shown = [customers.frame[name].to_numpy(dtype=np.float64) for name in RFM]
    grouping = group(X, k, progress, usual_k=USUAL_K, worth=shown[-1], earlier=earlier)

    roles = [ColumnRole(name, "source", part) for part, name in ledger.columns.items() if name]
    roles += [ColumnRole(m.name, "measure", m.describe(values[m.name])) for m in measures]
    names = name_by_rfm(grouping.centers, shown, grouping.labels)
    if earlier:
        names, changes = earlier.names_for(grouping.labels, names, lambda name, _: is_edited(name))
        notes += changes
    roles += [ColumnRole(judged_by.column, "outcome", "not clustered on")] if judged_by else []
    baseline = baseline_of(customers, measures)
    model = Model(
        measures,
        grouping.centers,
        names,
        ledger,
        log.decimal,
        log.date_order,
        rules,
        baseline,
        score_cuts=cuts,
        time_zone=log.time_zone,
    )
    titled = [replace(m, name=title) for m, title in zip(measures, _TITLES, strict=True)]
    data = Measured(customers, roles, titled, shown, rules, np.arange(len(X)))
    return Segmentation(
        model,
        notes,
        data,
        X,
        grouping,
        paths_of(source),
        shown[-1],
        customers.revenue,
        _outcome=judged_by,
        _earlier=earlier,
        _previous_file=file_of(previous),
    )
