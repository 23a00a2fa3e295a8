import numpy as np
import pandas as pd
import pytest

from keenmeans import rfm
from keenmeans._tables.preparing.ledger import find_ledger
from keenmeans._tables.preparing.source import open_table
from keenmeans._tables.preparing.transactions import customer_table

LOG = pd.DataFrame(
    [
        ("ann", "2024-03-01 23:59", "1", 10.0),
        ("ann", "2024-03-01 23:59", "1", 5.0),
        ("ann", "2024-03-01 08:00", "2", 20.0),
        ("ann", "2024-03-08 10:00", "C3", -5.0),
        ("bob", "2024-03-05 10:00", "4", 30.0),
        ("bob", "2024-03-06 10:00", "C5", -30.0),
        ("cy", "2024-03-02 10:00", "6", 0.1),
        ("cy", "2024-03-02 10:00", "6", 0.2),
        ("cy", "2024-03-02 10:00", "6", -0.3),
        (None, "2024-03-10 10:00", "7", 1234.5),
    ],
    columns=["customer", "date", "order", "amount"],
)


def summarise(log, as_of=None, **named):
    table = open_table(log)
    customers = customer_table(table, find_ledger(table, **named), as_of)
    return customers.frame.to_numpy().tolist(), " ".join(customers.notes)


def test_returns_are_netted_and_everything_left_out_is_reported():
    rows, notes = summarise(LOG)
    assert rows == [["ann", 10, 2, 30.0, False], ["bob", 6, 1, 0.0, True]]
    assert "1 row without a customer, worth 1,234.50" in notes
    assert "1 customer with no positive order" in notes
    assert "1 customer netting zero or less" in notes


def test_without_an_order_id_a_day_is_an_order():
    assert summarise(LOG.drop(columns="order"))[0][0] == ["ann", 10, 1, 30.0, False]
    assert summarise(LOG, order="")[0][0][2] == 1
    assert summarise(LOG.assign(order=LOG["order"].where(LOG["order"] == "4")))[0][0][2] == 1


def test_as_of_moves_recency_and_leaves_out_later_rows():
    rows, notes = summarise(LOG, "2024-03-05")
    assert rows == [["ann", 4, 2, 35.0, False], ["bob", 0, 1, 30.0, False]]
    assert "2 rows dated after 2024-03-05" in notes


def test_days_are_those_of_the_log_s_own_time_zone():
    local = LOG.assign(date=pd.to_datetime(LOG["date"]).dt.tz_localize("America/Chicago"))
    assert summarise(local) == summarise(LOG)


def test_it_matches_a_plain_calculation_and_puts_the_best_first(orders):
    result = rfm(orders)
    lines = orders.assign(value=orders["Quantity"] * orders["UnitPrice"]).groupby("CustomerID")
    days = (orders["InvoiceDate"].max() - lines["InvoiceDate"].max()).dt.days + 1
    found = result.frame.set_index("customer")
    assert found["recency"].to_dict() == days.to_dict()
    assert found["frequency"].to_dict() == lines["InvoiceNo"].nunique().to_dict()
    np.testing.assert_allclose(found["monetary"], lines["value"].sum())
    assert result.k == 4
    assert "frequent, high spend" in result.names[0]
    shares = found.groupby("segment")["monetary"].sum() / found["monetary"].sum()
    np.testing.assert_allclose(result.profile["revenue_share"], shares)
    assert "Quantity x UnitPrice" in result.notes[0]


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (LOG.assign(amount=-1.0), {}, "no customer has an order"),
        (LOG.assign(date="01/02/2024"), {}, "date_order="),
        (LOG, {"as_of": "01/02/2024"}, "as_of="),
        (LOG, {"amount": "amount", "price": "amount"}, "either"),
    ],
)
def test_bad_logs_are_refused(log, options, message):
    with pytest.raises(ValueError, match=message):
        rfm(log, **options)


def test_a_return_with_two_minus_signs_is_still_a_return():
    log = LOG.rename(columns={"amount": "price"}).assign(quantity=np.sign(LOG["amount"]))
    assert summarise(log)[0] == summarise(LOG)[0]


def test_segments_are_in_order_of_spend_per_customer(orders):
    spend = rfm(orders, 7).frame.groupby("segment")["monetary"].mean()
    assert spend.is_monotonic_decreasing
