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


def test_an_order_total_repeated_on_each_line_is_not_added_up(orders):
    value = orders["Quantity"] * orders["UnitPrice"]
    orders["Order Total"] = value.groupby(orders["InvoiceNo"]).transform("sum")
    assert find_ledger(open_table(orders)).formula == "Quantity x UnitPrice"
    with pytest.raises(ValueError, match="same on every line"):
        find_ledger(open_table(orders.drop(columns="UnitPrice")))
