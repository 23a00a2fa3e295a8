"""A table gives the same result however it is held. Synthetic data."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from keenmeans import read_table, rfm, segment

N = 120
RANDOM = np.random.default_rng(0)
LOG = pd.DataFrame(
    {
        "customer_id": 49_151_001_000 + np.arange(N) % 30,
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.integers(0, 300, N), "D"),
        "amount": RANDOM.lognormal(6, 1, N).round(2),
        "age": RANDOM.integers(18, 80, N),
    }
)
DECIMALS = [Decimal(f"{amount:.2f}") for amount in LOG["amount"]]
TYPED = pa.table(
    {
        "customer_id": LOG["customer_id"],
        "date": pa.array(LOG["date"].dt.date),
        "amount": pa.array(DECIMALS, pa.decimal128(10, 2)),
        "age": pa.array(LOG["age"], pa.uint8()),
    }
)
FORMS = {
    "pandas": LOG,
    "arrow": TYPED,
    "arrow-backed": TYPED.to_pandas(types_mapper=pd.ArrowDtype),
    "objects": TYPED.to_pandas().astype(object),
    "nullable": LOG.convert_dtypes(),
    "polars": pl.from_arrow(TYPED),
    "polars text": pl.from_pandas(LOG.astype("str")),
    "polars categories": pl.from_pandas(LOG.astype("str").astype("category")),
    "text": LOG.astype("str"),
    "categories": LOG.astype("str").astype("category"),
    "money as text": LOG.assign(amount=LOG["amount"].map("${:,.2f}".format)),
    "float ids": LOG.astype({"customer_id": float}),
    "periods": LOG.assign(date=LOG["date"].dt.to_period("D")),
    "odd index": LOG.set_axis([7] * N),
}


@pytest.fixture(scope="module")
def from_file(tmp_path_factory):
    LOG.to_csv(path := tmp_path_factory.mktemp("log") / "log.csv", index=False)
    return segment(path, 3), rfm(path, 3)


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_gives_what_its_file_gives(form, from_file):
    rows, customers = from_file
    assert segment(FORMS[form], 3).labels.tolist() == rows.labels.tolist()
    assert rows.model.predict(FORMS[form]).tolist() == rows.labels.tolist()
    pd.testing.assert_frame_equal(rfm(FORMS[form], 3).frame, customers.frame)


@pytest.mark.parametrize("form", FORMS)
def test_a_frames_rows_are_saved_with_their_values(form, tmp_path):
    segment(FORMS[form], 3).save(tmp_path)
    saved = read_table(tmp_path / "segments.csv")
    assert saved["customer_id"].tolist() == LOG["customer_id"].astype("str").tolist()
    assert saved["amount"].tolist() == LOG["amount"].tolist()


def test_ids_in_a_frames_index_are_saved_with_their_segments(tmp_path):
    people = LOG.groupby("customer_id")[["amount", "age"]].mean().assign(photo=b"\xff")
    result = segment(people, 3)
    result.save(tmp_path)
    saved = pd.read_csv(tmp_path / "segments.csv", index_col="customer_id")
    assert saved["segment"].to_dict() == result.frame["segment"].to_dict()


def test_the_frame_itself_is_left_as_it_was():
    frame = LOG.astype("str")
    segment(frame, 3)
    assert frame.equals(LOG.astype("str"))


def test_ambiguous_text_in_a_frame_takes_the_same_option_as_a_file():
    frame = LOG.assign(date=[f"{1 + row % 12:02}/{1 + row % 11:02}/2024" for row in range(N)])
    with pytest.raises(ValueError, match="date_order="):
        rfm(frame)
    assert len(rfm(frame, 3, date_order="dmy").frame) == 30


@pytest.mark.parametrize("index", [range(1000, 1000 + N), RANDOM.permutation(N)])
def test_parquet_keeps_pandas_index_and_periods(tmp_path, index):
    FORMS["periods"].set_axis(pd.Index(index, name="line")).to_parquet(tmp_path / "a.parquet")
    frame = read_table(tmp_path / "a.parquet")
    assert frame["line"].tolist() == list(index)
    assert frame["date"].tolist() == LOG["date"].tolist()
