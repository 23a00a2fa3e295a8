"""Keywords as a Python caller gets them wrong, or writes them for a frame of numbered columns."""

import pandas as pd
import pytest

from keenmeans import rfm, segment


@pytest.mark.parametrize("as_file", [False, True])
def test_a_misspelt_keyword_is_named_with_the_likely_one(customers, orders, tmp_path, as_file):
    model = segment(customers, 3).model
    if as_file:
        customers.to_csv(tmp_path / "customers.csv", index=False)
        orders.to_csv(tmp_path / "orders.csv", index=False)
        customers, orders = tmp_path / "customers.csv", tmp_path / "orders.csv"
    with pytest.raises(TypeError, match="argument 'colums': did you mean 'columns'"):
        segment(customers, 3, colums="Age")
    with pytest.raises(TypeError, match="argument 'timezone': did you mean 'time_zone'"):
        rfm(orders, 3, timezone="UTC")
    with pytest.raises(TypeError, match=r"^unexpected keyword argument 'k'$"):
        model.apply(customers, k=3)


def test_the_old_way_of_reading_is_no_option(customers, orders):
    for job, table in (segment, customers), (rfm, orders):
        with pytest.raises(TypeError, match="'version_1'"):
            job(table, 3, version_1=True)


def test_fill_takes_a_mapping_or_a_series(customers):
    with pytest.raises(ValueError, match="fill= takes a mapping"):
        segment(customers, 3, fill="Age=30")
    assert segment(customers, 3, fill=pd.Series({"Age": 30})).model.measures[0].fill == 30


def test_numbered_columns_are_named_by_their_numbers(customers, orders):
    numbered = customers.set_axis(range(4), axis=1)
    (measure,) = segment(numbered, 3, columns=2, fill={2: 30}).model.measures
    assert (measure.name, measure.fill) == ("2", 30)

    log = orders.set_axis(range(5), axis=1)
    found = rfm(log, 3, order=0, date=1, customer=2, quantity=3, price=4)
    assert found.labels.tolist() == rfm(orders, 3).labels.tolist()
