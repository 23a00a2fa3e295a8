import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from keenmeans import load_model, rfm, segment

STORED = Path(__file__).parents[2] / "stored" / "608e4a6"


def renamed(model, *names):
    return replace(model, names=[*names, *model.names[len(names) :]])


def test_numbers_and_edited_names_outlast_a_change_of_sizes(customers, tmp_path):
    first = segment(customers)
    renamed(first.model, "Students").save(tmp_path / "model.json")
    later = customers[120:].assign(Age=lambda rows: rows["Age"] + 1)
    assert segment(later).labels[0] == 3
    again = segment(later, previous=tmp_path)
    assert again.names == ["Students", *first.names[1:]]
    assert (again.labels == first.labels[120:]).all()
    assert (again.frame["previous_segment"] == first.model.predict(later)).all()
    assert again.summary()["previous"]["moves"] == np.diag([30, 90, 60]).tolist()
    assert "Who moved where" in again.to_html()
    with pytest.raises(ValueError, match="input"):
        again.save(tmp_path, force=True)


@pytest.mark.parametrize("k", [1, 2, 4])
def test_another_number_of_segments_keeps_those_that_match(customers, k):
    old = renamed(segment(customers).model, "A", "B", "C")
    again = segment(customers, k, previous=old)
    facts = json.loads(json.dumps(again.summary()))["previous"]
    assert facts["continues"] == [1, 2, 3, None][:k]
    assert again.names[:3] == ["A", "B", "C"][:k]
    assert np.sum(facts["moves"], axis=0).tolist() == again.sizes
    assert "How each segment changed" in again.to_html()


def test_a_segment_that_has_gone_does_not_lend_its_name(customers):
    old = renamed(segment(customers).model, "A", "B", "C")
    again = segment(customers[:240], previous=old)
    assert again.names[:2] == ["A", "B"]
    assert again.names[2] != "C"
    assert "The earlier segment 3, 'C', has no successor." in again.notes


def test_a_made_name_that_no_longer_holds_is_replaced(customers):
    first = segment(customers)
    again = segment(customers, previous=renamed(first.model, "Older, high Income"))
    assert again.names == first.names


def test_columns_filters_and_treatments_are_taken_over(customers):
    customers.loc[::9, "Age"] = np.nan
    options = {"log": "Income (k$)", "fill": {"Age": 18}, "exclude": "Plan=pro", "include": "Plan"}
    first = segment(customers, 2, **options)
    again = segment(customers.assign(Visits=np.arange(300) % 41 * 1.5), previous=first.model)
    assert again.model.measures == first.model.measures
    assert (again.labels == first.labels).all()


def test_dates_are_counted_to_the_new_day(customers):
    joined = pd.Timestamp("2024-01-01") - pd.to_timedelta(customers["Age"], "D")
    first = segment(customers.assign(Joined=joined), 3, include="Joined")
    again = segment(customers.assign(Joined=joined + pd.Timedelta(days=30)), previous=first.model)
    assert (again.frame["previous_segment"] == first.labels).all()


def test_another_scale_or_kind_of_model_is_refused(customers, orders):
    old = segment(customers).model
    months = customers.assign(Age=customers["Age"] * 12)
    with pytest.raises(ValueError, match="allow_mismatch"):
        segment(months, previous=old)
    assert segment(months, previous=old, allow_mismatch=True).k == 3
    with pytest.raises(ValueError, match="lacks 'Age'"):
        segment(customers.drop(columns="Age"), previous=old)
    with pytest.raises(ValueError, match="made by rfm"):
        rfm(orders, previous=old)


def test_rfm_takes_over_columns_and_names(orders):
    old = renamed(rfm(orders, as_of="2024-12-01", order="").model, "Gold")
    again = rfm(orders, previous=old)
    assert again.names[0] == "Gold"
    assert again.model.ledger == old.ledger
    assert (again.frame["previous_segment"] == old.predict(orders)).all()
    assert (again.frame["previous_segment"] == again.labels).mean() > 0.8


@pytest.mark.parametrize(("job", "name"), [(segment, "people"), (rfm, "log")])
def test_a_version_1_model_can_be_followed(job, name):
    old, file = load_model(STORED / f"{name}.json"), STORED / f"{name}.csv"
    again = job(file, previous=old)
    assert (again.frame["previous_segment"] == old.predict(file)).all()
    assert not again.model.version_1
