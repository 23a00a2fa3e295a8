import numpy as np
import pandas as pd
import pytest

from keenmeans._tables.preparing.statuses import Fate, read_label

ODD = np.arange(200) % 7 == 3


@pytest.mark.parametrize(
    ("fate", "labels"),
    [
        (
            Fate.SOLD,
            ["wc-completed", "Not cancelled", "Livrée", "Выполнен", "交易成功", "배송완료"],
        ),
        (Fate.CANCELLED, ["Canceled by shop", "İptal edildi", "Отменён", "キャンセル", "주문취소"]),
        (Fate.FAILED, ["PAYMENT_FAILED", "not paid", "nicht bezahlt", "未付款"]),
        (Fate.REFUNDED, ["Fully refunded", "remboursé", "退款成功"]),
        (Fate.PART_REFUNDED, ["partially_refunded"]),
        (Fate.UNCLEAR, ["Pending", "Refund denied", "Cancellation requested", "not shipped", "3"]),
    ],
)
def test_labels_are_read_only_where_they_are_plain(fate, labels):
    assert [read_label(label) for label in labels] == [fate] * len(labels)


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("Outcome", "Delivered", "Cancelled"),
        ("is_paid", 1, 0),
        ("Paid", "yes", "no"),
        ("Storniert", "nein", "ja"),
        ("is_test", False, True),
        ("Status", None, "void"),
        ("Delivery status", "Late", "Shipping canceled"),
        ("Cancelled at", None, pd.Timestamp("2024-08-01")),
    ],
)
def test_rows_marked_as_no_sale_are_left_out(log, counts, header, good, bad):
    log[header] = [bad if odd else good for odd in ODD]
    assert counts(log, log["amount"][~ODD])


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("Status", "Paid", "On hold"),
        ("Status", "Paid", None),
        ("Status", 5, 2),
        ("Paid", "Y", "later"),
        ("Refund status", None, "Completed"),
        ("Kind", "Sale", "Return"),
        ("Result", "OK", "E51"),
        ("Zaplaceno", "ano", "ne"),
        ("Cancelled by buyer", 0, 1),
    ],
)
def test_an_unclear_value_is_shown_with_its_money(log, read, counts, header, good, bad):
    log[header] = [bad if odd else good for odd in ODD]
    with pytest.raises(
        ValueError, match=f"29 rows, {log['amount'][ODD].sum():,.2f}.*(only|exclude)="
    ):
        read(log)
    assert counts(log, log["amount"][~ODD], only={header: good})
    assert counts(log, log["amount"][~ODD], exclude={header: [bad]})
    assert counts(log, log["amount"], ignore=header)


def test_in_an_unknown_language_a_status_is_told_by_its_shape(log, read):
    log = log.drop(columns="order_id").set_axis(["vevő", "nap", "összeg"], axis=1)
    with pytest.raises(ValueError, match="only='helyzet=kész'"):
        read(log.assign(helyzet=np.where(ODD, "törölve", "kész")))


def test_columns_that_only_sound_like_a_status_change_nothing(log, counts):
    log["Product"] = np.where(ODD, "Noise cancelling headphones", "Return ticket")
    log["Customer type"] = np.where(ODD, "Returning", "New")
    log["Subscription status"] = np.where(ODD, "cancelled", "active")
    log["Status"] = np.where(log["customer"] < "C20", "Gold", "Silver")
    assert counts(log, log["amount"])


@pytest.mark.parametrize("sale", ["Paid", "Refunded"])
def test_a_refund_row_comes_off_once(log, counts, sale):
    log["Status"] = np.where(ODD, sale, "Paid")
    back = log[ODD].assign(Status="Refunded", amount=-log["amount"], order_id="R" + log["order_id"])
    assert counts(pd.concat([log, back]), log["amount"][~ODD])


def test_an_order_that_a_later_export_shows_refunded_is_no_sale(log, counts):
    both = pd.concat([log.assign(Status="paid"), log[ODD].assign(Status="refunded")])
    assert counts(both, log["amount"][~ODD])


def test_a_missing_day_of_payment_is_asked_about(log, read, counts):
    log["Paid at"] = log["date"].mask(ODD)
    with pytest.raises(ValueError, match="exclude='Paid at='"):
        read(log)
    assert counts(log, log["amount"][~ODD], exclude="Paid at=")


def test_returns_with_a_plus_sign_can_be_netted(log, counts):
    back = log[ODD].assign(Kind="Return", order_id="R" + log["order_id"])
    both = pd.concat([log.assign(Kind="Sale"), back])
    assert counts(both, log["amount"][~ODD], returns="Kind=Return")


def test_later_lines_of_an_order_take_what_its_first_line_says(log, counts):
    log["Status"] = np.where(ODD, "voided", "paid")
    lines = pd.concat([log, log[["order_id"]].assign(amount=1.0)]).sort_index(kind="stable")
    assert counts(lines, log["amount"][~ODD] + 1)
    assert counts(lines, log["amount"][~ODD] + 1, only="Status=paid")
