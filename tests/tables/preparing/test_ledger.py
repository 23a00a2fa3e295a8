import numpy as np
import pandas as pd
import pytest

from keenmeans._tables.preparing.ledger import Ledger, find_ledger
from keenmeans._tables.preparing.source import open_table


def ledger_of(*headers, **named):
    dates = pd.date_range("2024-01-01", periods=3)
    columns = {h: dates if "dat" in h.lower() or "日期" in h else [1, 2, 3] for h in headers}
    return find_ledger(open_table(pd.DataFrame(columns)), **named)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        (["number_of_cds"], Ledger("customer_id", "date", None, "dollar_value")),
        (["Quantity", "Unit price", "Tax"], Ledger("User", "Date", "Invoice ID", "Total")),
        (["StockCode"], Ledger("Customer ID", "InvoiceDate", "Invoice", None, "Qty", "Price")),
        (
            ["Row ID", "Ship Date", "Customer Name", "Quantity", "Discount", "Profit"],
            Ledger("Customer ID", "Order Date", "Order ID", "Sales"),
        ),
        ([], Ledger("Kundennummer", "Datum", "Rechnungsnr", None, "Menge", "Einzelpreis")),
        (["数量"], Ledger("客户编号", "订单日期", "订单号", "金额")),
    ],
)
def test_columns_are_found_by_their_headers(others, expected):
    assert ledger_of(*others, *filter(None, vars(expected).values())) == expected


def test_named_columns_win():
    headers = "who", "date", "total", "n", "each"
    expected = Ledger("who", "date", None, None, "n", "each")
    assert ledger_of(*headers, customer="who", quantity="n", price="each") == expected


@pytest.mark.parametrize(
    ("headers", "option"),
    [
        (["Customer type", "date", "amount"], "customer="),
        (["customer", "Birth date", "amount"], "date="),
        (["customer", "date", "weight"], "amount="),
        (["customer", "date", "quantity"], "price="),
        (["customer", "date", "revenue", "total"], "amount="),
        (["customer", "date", "amount", "unit price"], "quantity="),
    ],
)
def test_a_missing_or_doubtful_column_names_its_option(headers, option):
    with pytest.raises(ValueError, match=option):
        ledger_of(*headers)


@pytest.mark.parametrize("ids", [lambda n: f"K-{n}", lambda n: 70_000 + 13 * n, lambda n: n + 1])
@pytest.mark.parametrize("cents", [0, 0.25])
def test_an_id_a_date_and_a_number_are_told_by_their_shape(ids, cents):
    n = np.arange(90)
    days = pd.date_range("2024-01-01", periods=90)
    log = pd.DataFrame({"ποσό": 7 + n**2 % 911 + cents, "πότε": days, "ποιος": map(ids, n % 40)})
    assert find_ledger(open_table(log)) == Ledger("ποιος", "πότε", None, "ποσό")


def test_a_price_beside_an_unknown_count_is_asked_about(orders):
    with pytest.raises(ValueError, match="price to multiply by 'Kpl'"):
        find_ledger(open_table(orders.rename(columns={"Quantity": "Kpl"})))


def test_a_payment_method_is_no_order_id(orders):
    log = orders.drop(columns="InvoiceNo").assign(Transaction=["card", "cash"] * 1000)
    assert find_ledger(open_table(log)).order is None


def test_an_order_id_under_an_unknown_header_is_told_by_its_shape(orders):
    assert find_ledger(open_table(orders.rename(columns={"InvoiceNo": "Lasku"}))).order == "Lasku"


@pytest.mark.parametrize(
    "others",
    [
        {"Tid": [f"{n % 24}:{n % 50:02}" for n in range(2000)]},
        {"Kost": np.arange(2000) % 6 + 3},
        {"Vara": [chr(65 + n % 26) * 4 for n in range(2000)], "Butik": "A", "Land": "SE"},
    ],
)
def test_a_log_without_customers_is_not_given_some(orders, others):
    with pytest.raises(ValueError, match="customer="):
        find_ledger(open_table(orders.drop(columns="CustomerID").assign(**others)))
