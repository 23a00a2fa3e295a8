"""Logs whose money or days are in doubt although their headers are known."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import keenmeans

ODD = np.arange(200) % 7 == 3


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [("Helyzet", "kész", "törölve"), ("Disp", "A", "X"), ("Fizetve", True, False)],
)
def test_a_status_in_unknown_words_is_asked_about(log, read, counts, header, good, bad):
    log[header] = [bad if odd else good for odd in ODD]
    with pytest.raises(ValueError, match=f"only='{header}={good}'"):
        read(log)
    assert counts(log, log["amount"][~ODD], only={header: good})
    assert counts(log, log["amount"], ignore=header)


@pytest.mark.parametrize(
    ("header", "usual", "rare"),
    [
        ("Channel", "A", "B"),
        ("Type", "Online", "Phone"),
        ("Wrapped", False, True),
        ("Card type", "Credit", "Debit"),
        ("Payment", "Credit", "Debit"),
    ],
)
def test_a_column_that_describes_the_sale_is_not(log, counts, header, usual, rare):
    assert counts(log.assign(**{header: [rare if odd else usual for odd in ODD]}), log["amount"])


def test_a_column_that_varies_within_orders_is_no_status(log, counts):
    lines = pd.concat([log.assign(Szín="kék"), log.assign(Szín=np.where(ODD, "piros", "kék"))])
    lines["amount"] += np.arange(400)
    assert counts(lines, lines["amount"])


@pytest.mark.parametrize("sides", [("Credit", "Debit"), ("DR", "CR"), ("Soll", "Haben")])
@pytest.mark.parametrize("every", [2, 7])
def test_credits_and_debits_need_a_sign_or_an_answer(log, read, counts, sides, every):
    back = log[::every].assign(Type=sides[1], order_id="X" + log["order_id"], amount=1.0)
    both = pd.concat([log.assign(Type=sides[0]), back])
    net = np.array([log["amount"].sum() - len(back)])
    with pytest.raises(ValueError, match=f"returns='Type={sides[1]}'"):
        read(both)
    assert counts(both, net, returns={"Type": sides[1]})
    assert counts(pd.concat([log.assign(Type=sides[0]), back.assign(amount=-1.0)]), net)


@pytest.mark.parametrize(("mark", "share"), [("CN-", 0.5), ("C", 0.5), ("HYV", 1)])
def test_a_credit_note_is_told_by_its_number(log, read, counts, mark, share):
    notes = log[ODD].assign(order_id=[f"{mark}{n}" for n in range(29)])
    notes["amount"] *= share
    both = pd.concat([log, notes])
    with pytest.raises(ValueError, match=rf"returns='order_id={mark}\*'"):
        read(both)
    net = log["amount"] * (1 - share * ODD)
    assert counts(both, net, returns=f"order_id={mark}*")
    assert counts(both, both["amount"], keep=f"order_id={mark}*")
    assert counts(pd.concat([log, notes.assign(amount=-notes["amount"])]), net)


def test_a_second_series_of_sales_is_no_doubt(log, counts):
    log["order_id"] = log["order_id"].mask(ODD, "WEB" + log["order_id"])
    assert counts(log, log["amount"])
    assert counts(log.assign(amount=9.0), np.full(200, 9.0))


@pytest.mark.parametrize("header", ["Total", "Sales"])
def test_a_header_does_not_show_a_discount_to_be_off(log, read, counts, header):
    prices = 10 + 3.17 * (np.arange(200) % 20)
    log = log.drop(columns="amount").assign(Discount=0.2 * ODD)
    with pytest.raises(ValueError, match="discount_rate='Discount'"):
        read(log.assign(**{header: prices}))
    net = prices * (1 - 0.2 * ODD)
    assert counts(log.assign(**{header: prices}), net, discount_rate="Discount")
    assert counts(log.assign(**{header: net}), net)


def evenings(log):
    return (log["date"] + pd.Timedelta(hours=19)).dt.tz_localize("America/Los_Angeles")


@pytest.mark.parametrize(
    "spell",
    [
        lambda utc: utc,
        lambda utc: utc.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        lambda utc: utc.astype("str"),
        lambda utc: utc.dt.as_unit("s").astype("int64"),
        lambda utc: [t.tz_convert(["Asia/Tokyo", "CET"][t.day % 2]).isoformat() for t in utc],
    ],
)
def test_times_from_another_clock_need_the_shops_zone(log, tmp_path, spell):
    plain = keenmeans.rfm(log, k=2, as_of="2024-08-01").frame["recency"]
    log["date"] = spell(evenings(log).dt.tz_convert("UTC"))
    log.to_csv(tmp_path / "log.csv", index=False)
    for source in (log, tmp_path / "log.csv"):
        with pytest.raises(ValueError, match="time_zone="):
            keenmeans.rfm(source)
        result = keenmeans.rfm(source, k=2, as_of="2024-08-01", time_zone="America/Los_Angeles")
        assert result.frame["recency"].equals(plain)
    result.model.save(tmp_path / "model.json")
    again = keenmeans.load_model(tmp_path).apply(log, as_of="2024-08-01")
    assert again["recency"].equals(plain)


@pytest.mark.parametrize("clock", ["00:00:00Z", "12:30:00Z", "23:00:00-08:00"])
def test_days_that_no_zone_would_change_need_none(log, read, clock):
    timed = log.assign(date=log["date"].dt.strftime(f"%Y-%m-%dT{clock}"))
    assert read(timed, "2024-08-01").frame.equals(read(log, "2024-08-01").frame)


@pytest.mark.parametrize("zone", ["Mars/Olympus", "", "Europe", 3])
def test_an_unknown_zone_is_refused(log, zone):
    with pytest.raises(ValueError, match="takes a name such as"):
        keenmeans.rfm(log, time_zone=zone)


@pytest.mark.parametrize("kind", [pl.Int128, pl.UInt128])
def test_128_bit_integers_keep_their_digits(log, kind):
    ids = [10**30 + n % 50 for n in range(200)]
    frame = pl.from_pandas(log).with_columns(
        customer=pl.Series(ids, dtype=kind), amount=pl.col("amount").cast(kind)
    )
    found = keenmeans.rfm(frame, k=2).frame
    assert set(found["customer"]) == set(map(str, ids))
    assert found["monetary"].sum() == frame["amount"].sum()


def test_several_files_or_sheets_are_one_log(log, tmp_path):
    whole, first, second = keenmeans.rfm(log, k=2).frame, tmp_path / "a.csv", tmp_path / "b.xlsx"
    log[:90].to_csv(first, index=False, sep=";")
    log[90:].iloc[:, ::-1].rename(columns=str.upper).to_excel(second, index=False)
    pd.testing.assert_frame_equal(keenmeans.rfm([first, second], k=2).frame, whole)
    with pd.ExcelWriter(second) as book:
        for name, part in {"H1": log[:90], "Empty": pd.DataFrame(), "H2": log[90:]}.items():
            part.to_excel(book, sheet_name=name, index=False)
    pd.testing.assert_frame_equal(keenmeans.rfm(second, k=2, sheet="*").frame, whole)
    with pytest.raises(ValueError, match="given twice"):
        keenmeans.rfm([first, first])
    log.drop(columns="amount").to_csv(tmp_path / "c.csv", index=False)
    with pytest.raises(ValueError, match=r"'a\.csv' and 'c\.csv' do not both have 'amount'"):
        keenmeans.rfm([first, tmp_path / "c.csv"])
