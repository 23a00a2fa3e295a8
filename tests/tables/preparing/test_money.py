import numpy as np
import pandas as pd
import pytest

ODD = np.arange(200) % 7 == 3


def test_refunds_come_off_once_a_full_one_shows_the_amount_to_be_gross(log, read, counts):
    log["Refunded amount"] = np.where(ODD, -5.0, 0.0)
    with pytest.raises(ValueError, match="subtract='Refunded amount'"):
        read(log)
    assert counts(log, log["amount"] - 5 * ODD, subtract="Refunded amount")
    log.loc[0, "Refunded amount"] = -log["amount"][0]
    assert counts(log, log["amount"] + log["Refunded amount"])


@pytest.mark.parametrize(("header", "size"), [("Discount", 0.2), ("Rabatt %", 20)])
def test_a_discount_rate_comes_off_quantity_times_price(log, counts, header, size):
    log = log.rename(columns={"amount": "price"}).assign(qty=3, **{header: size * ODD})
    assert counts(log, 3 * log["price"] * (1 - 0.2 * ODD))


def test_a_discount_is_judged_by_the_sums_of_the_other_columns(log, read, counts):
    log = log.rename(columns={"amount": "price"}).assign(qty=3, Discount=5 * ODD)
    net = 3 * log["price"] - 5 * ODD
    assert counts(log.assign(Total=net), net)
    for unclear in (log, log.assign(Total=3 * log["price"])):
        with pytest.raises(ValueError, match=r"discount_rate=.*subtract=.*ignore="):
            read(unclear)
        assert counts(unclear, net, subtract="Discount")


def test_a_negative_count_marks_a_return_or_is_asked_about(log, read, counts):
    signs = np.where(ODD, -1, 1)
    assert counts(log.assign(Menge=signs), log["amount"] * signs)
    with pytest.raises(ValueError, match="quantity='Kpl'"):
        read(log.assign(Kpl=signs))
    assert counts(log.assign(Kpl=signs), log["amount"] * signs, amount="amount", quantity="Kpl")


def test_currencies_are_told_by_their_codes_or_signs(log, read, counts):
    log["Raha"] = np.where(ODD, "usd", "eur")
    with pytest.raises(ValueError, match="only='Raha=eur'"):
        read(log)
    signed = log.assign(amount=np.where(ODD, "$", "€") + log["amount"].astype(str))
    with pytest.raises(ValueError, match="mixes the currencies"):
        read(signed)
    assert counts(signed, log["amount"][~ODD], only="Raha=eur")


def test_an_unreadable_amount_is_not_counted_as_zero(log, read, counts):
    garbled = log.assign(amount=["about 12", *log["amount"][1:].astype(str)])
    with pytest.raises(ValueError, match="exclude='amount=about 12'"):
        read(garbled)
    assert counts(garbled, log["amount"][1:], exclude="amount=about 12")


def test_an_order_total_on_each_line_is_not_added_up(orders, read, counts):
    value = orders["Quantity"] * orders["UnitPrice"]
    orders["Order Total"] = value.groupby(orders["InvoiceNo"]).transform("sum")
    assert read(orders).ledger.formula == "Quantity x UnitPrice"
    for named in ({}, {"amount": "Order Total"}):
        with pytest.raises(ValueError, match="same on every line"):
            read(orders.drop(columns="UnitPrice"), **named)
    assert counts(orders.drop(columns="UnitPrice"), value, amount_per="order")
    assert counts(orders, orders["Order Total"], amount_per="line")


def test_overlapping_exports_are_dropped_by_id_or_asked_about(log, read, counts):
    twice = pd.concat([log[:120], log[100:]])
    assert counts(twice, log["amount"])
    for bare in (twice, twice.sort_values("customer")):
        bare = bare.drop(columns="order_id")
        with pytest.raises(ValueError, match="duplicates='drop'"):
            read(bare)
        assert counts(bare, log["amount"], duplicates="drop")
        assert counts(bare, twice["amount"], duplicates="keep")


def test_scattered_repeats_are_sales(log, counts):
    repeated = pd.concat([log, log[::40]]).drop(columns="order_id")
    assert counts(repeated, repeated["amount"])
