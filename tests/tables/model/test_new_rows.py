import json

import numpy as np
import pandas as pd
import pytest

from keenmeans import load_model, rfm, segment


def reloaded(result, folder):
    result.model.save(folder / "m.json")
    return load_model(folder / "m.json")


def test_another_scale_or_unit_stops_and_a_subset_does_not(customers, tmp_path):
    customers["Fee"] = customers["Age"].sample(frac=1, random_state=0).map("${:.2f}".format).array
    model = reloaded(segment(customers, 3), tmp_path)
    assert len(model.predict(customers[customers["Plan"] == "pro"])) == 60
    for name, column in [
        ("Age", customers["Age"] * 12),
        ("Age", np.nan),
        ("Income (k$)", customers["Income (k$)"] / 1000),
        ("Fee", customers["Fee"].str.replace("$", "€")),
    ]:
        other = customers.assign(**{name: column})
        with pytest.raises(ValueError, match=f"{name[:3]}.*allow_mismatch=True"):
            model.predict(other)
        assert len(model.predict(other, allow_mismatch=True)) == 300


def test_a_log_of_another_period_scale_or_currency_stops(orders, tmp_path):
    orders["Currency"] = "EUR"
    model = reloaded(rfm(orders, 3), tmp_path)
    for other, fault in [
        (orders[orders["InvoiceDate"] >= "2024-11-01"], "covers about"),
        (orders.assign(UnitPrice=orders["UnitPrice"] * 100), "another scale"),
        (orders.assign(Currency="SEK"), "is in 'SEK'"),
    ]:
        with pytest.raises(ValueError, match=fault):
            model.predict(other)


def test_a_model_remembers_its_filters(customers, tmp_path):
    result = segment(customers, 2, exclude={"Plan": "pro"})
    model = reloaded(result, tmp_path)
    pd.testing.assert_frame_equal(model.apply(customers), result.frame)
    assert len(result.frame) == len(model.predict(customers[:240])) == 240
    with pytest.raises(ValueError, match="ignore='Plan'"):
        model.predict(customers.drop(columns="Plan"))
    assert len(model.predict(customers.drop(columns="Plan"), ignore="Plan")) == 300


def test_a_status_that_the_fit_never_saw_is_asked_about(orders, tmp_path):
    orders["Status"] = np.where(orders["InvoiceNo"] < "A2", "S9", "S1")
    result = rfm(orders, 3, exclude="Status=S9")
    model = reloaded(result, tmp_path)
    pd.testing.assert_frame_equal(model.apply(orders), result.frame)
    with pytest.raises(ValueError, match="'Status' is 'S4'"):
        model.predict(orders.replace("S9", "S4"))


def test_a_version_1_model_counts_every_row_as_it_did_even_when_saved_again(orders, tmp_path):
    result = rfm(orders, 3)
    document = json.loads(result.model.to_json()) | {"version": 1}
    for added in ("rules", "baseline", "reads_as_version_1"):
        del document[added]
    (tmp_path / "1.json").write_text(json.dumps(document))
    load_model(tmp_path / "1.json").save(tmp_path / "2.json")
    orders["Status"] = np.where(orders["InvoiceNo"] < "A2", "Cancelled", "Pending")
    for name in ("1.json", "2.json"):
        pd.testing.assert_frame_equal(load_model(tmp_path / name).apply(orders), result.frame)
