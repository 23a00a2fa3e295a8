"""From a transaction log to segments by recency, frequency and monetary value."""

from dataclasses import replace
from typing import Any

import numpy as np

from keenmeans._tables.model import Model
from keenmeans._tables.preparing.ledger import find_ledger
from keenmeans._tables.preparing.measures import Measured, with_treatments
from keenmeans._tables.preparing.roles import ColumnRole
from keenmeans._tables.preparing.source import Progress, Source, open_table, path_of, quietly
from keenmeans._tables.preparing.transactions import RFM, Day, customer_table, rfm_values
from keenmeans._tables.preparing.treatment import fit_measure, natural_log_unit, scale_all
from keenmeans._tables.result import Segmentation
from keenmeans._tables.segments.grouping import check_k, group
from keenmeans._tables.segments.naming import name_by_rfm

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
    progress: Progress = quietly,
    **reading: Any,
) -> Segmentation:
    """Segment the customers of a transaction log, given as a file or a DataFrame.

    Columns that are not named are found by their headers; `order=""` counts one order a day.
    Recency is counted to `as_of`, by default the day after the last date. `k` is 4 unless the data
    clearly say otherwise. Other options are those of `read_table`.
    """
    check_k(k)
    progress("Reading")
    log = open_table(source, **reading)
    named = {"order": order, "amount": amount, "quantity": quantity, "price": price}
    ledger = find_ledger(log, customer=customer, date=date, **named)
    customers = customer_table(log, ledger, as_of)

    values = dict(zip(RFM, rfm_values(customers), strict=True))
    # The customary log(1 + x), with a smaller unit for amounts kept in thousands or millions.
    # Only money is capped: the log already tames any count of days or orders.
    measures = [
        fit_measure(name, column, log_unit=min(1.0, natural_log_unit(column)), cap=name == RFM[-1])
        for name, column in values.items()
    ]
    X = scale_all(measures, list(values.values()))
    grouping = group(X, k, progress, usual_k=USUAL_K, merit=_worth)

    roles = [ColumnRole(name, "source", part) for part, name in ledger.columns.items() if name]
    roles += with_treatments([ColumnRole(name, "measure") for name in RFM], measures, values)
    shown = [customers.frame[name].to_numpy(dtype=np.float64) for name in RFM]
    names = name_by_rfm(grouping.centers)
    model = Model(measures, grouping.centers, names, ledger, log.decimal, log.date_order)
    titled = [replace(m, name=title) for m, title in zip(measures, _TITLES, strict=True)]
    data = Measured(customers, roles, titled, shown)
    return Segmentation(model, customers.notes, data, grouping, path_of(source), shown[-1])


def _worth(centers: np.ndarray) -> np.ndarray:
    recency, frequency, monetary = centers.T
    return frequency + monetary - recency
