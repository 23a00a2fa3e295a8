import numpy as np
import pandas as pd
import pytest

NUMBERS = np.arange(200) % 50


@pytest.mark.parametrize(
    ("first", "guest", "n_rows"),
    [(1, "0", 40), (5000, "0", 2), (1, "-1", 2), (1, "Guest", 2), (1, "999999", 2)],
)
def test_guests_are_no_customer(log, counts, first, guest, n_rows):
    log["customer"] = [guest] * n_rows + [str(first + n) for n in NUMBERS[n_rows:]]
    assert counts(log, log["amount"][n_rows:])
    assert counts(log, log["amount"], keep={"customer": guest})


def test_an_ordinary_customer_0_is_kept(log, counts):
    assert counts(log.assign(customer=NUMBERS), log["amount"])


def test_an_id_that_may_stand_for_everybody_is_asked_about(log, read):
    log.loc[::5, "customer"] = "Käteisasiakas"
    with pytest.raises(ValueError, match="exclude='customer=Käteisasiakas'"):
        read(log)


@pytest.mark.parametrize(
    ("one", "other", "n_customers"),
    [
        ("a{}@x.org", " A{}@X.org", 50),
        ("K{}", "k{}", 50),
        ("1{}", "1{}.0", 50),
        ("001{:02}", "1{:02}", 50),
        ("aB{}", "ab{}", 100),
    ],
)
def test_spellings_of_one_id_are_one_customer(log, read, one, other, n_customers):
    log["customer"] = [(one if i < 100 else other).format(n) for i, n in enumerate(NUMBERS)]
    assert len(read(log).frame) == n_customers


@pytest.mark.parametrize("spell", [lambda n: f"{n:.5E}", float, lambda n: f"{n // 1000}000"])
def test_ids_that_lost_digits_are_refused(log, read, spell):
    with pytest.raises(ValueError, match="lost digits"):
        read(log.assign(customer=[spell(10**17 + 7**14 * int(n)) for n in NUMBERS]))


def test_order_numbers_that_come_round_again_are_separate_orders(log, read):
    log = log.assign(order_id=np.arange(200) % 25)
    assert (read(log).frame["frequency"] == 4).all()


@pytest.mark.parametrize("day", ["1900-01-01", "1970-01-01", "9999-12-31"])
def test_a_placeholder_is_no_date(log, read, counts, day):
    log["date"] = [day] * 30 + log["date"][30:].astype(str).tolist()
    assert counts(log, log["amount"][30:])
    assert read(log).frame["recency"].max() == 50


def test_a_mistyped_year_is_asked_about(log, read, counts):
    log.loc[7, "date"] = pd.Timestamp("2025-01-08")
    with pytest.raises(ValueError, match=r"as_of='2024-07-19'.*keep='date=2025-01-08'"):
        read(log)
    assert counts(log, log["amount"].drop(7), as_of="2024-07-19")
    assert counts(log, log["amount"].drop(7), exclude="date=2025-01-08")
    assert counts(log, log["amount"], keep="date=2025-01-08")
