import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from keenmeans import load_model, rfm, segment
from keenmeans._tables.model.model import MOST_BYTES

VERSION_1 = Path(__file__).with_name("model_v1.json")
# Worked out on paper. The last three labels depend on the fill, the log and the cap in turn.
NEW_ROWS = pd.DataFrame(
    {"Spend": [150, 150, 5000, np.nan, 600, 9000], "Age": [22, 61, 40, 30, 55, 999]}
)
NEW_LABELS = [1, 2, 3, 1, 2, 3]


def test_a_version_1_file_loads_and_labels_the_same():
    model = load_model(VERSION_1)
    assert model.predict(NEW_ROWS).tolist() == NEW_LABELS
    assert model.apply(NEW_ROWS)["segment_name"][2] == "High Spend"
    saved, old = json.loads(model.to_json()), json.loads(VERSION_1.read_text())
    assert saved.items() >= (old | {"version": 2, "reads_as_version_1": True}).items()


def test_a_saved_model_labels_any_subset_as_the_fit_did(customers, tmp_path):
    customers.loc[::7, "Age"] = np.nan
    result = segment(customers, 5, log="Income (k$)")
    result.save(tmp_path)
    model = load_model(tmp_path)
    for rows in (slice(None), slice(0, 1), slice(250, None)):
        np.testing.assert_array_equal(model.predict(customers[rows]), result.labels[rows])


def test_an_rfm_model_labels_a_log(orders, tmp_path):
    result = rfm(orders)
    result.model.save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    pd.testing.assert_frame_equal(model.apply(orders), result.frame)
    later = model.apply(orders, as_of="2026-01-01")
    assert (later["recency"] == result.frame["recency"] + 366).all()


def test_a_missing_column_is_named():
    with pytest.raises(ValueError, match="lacks 'Spend'"):
        load_model(VERSION_1).predict(NEW_ROWS[["Age"]])


def test_a_file_too_short_to_show_its_decimal_mark_takes_the_model_s(tmp_path):
    (tmp_path / "new.tsv").write_text("Age\tSpend\n40\t5,000\n")
    assert load_model(VERSION_1).apply(tmp_path / "new.tsv")["Spend"].tolist() == [5000]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version is 3"),
        ('"version": 1', '"version": true', "version is not a number"),
        ('"std": 15', '"std": 0', r"measures\[0\].std must be a positive"),
        ('"std": 15', '"std": NaN', "std must be"),
        ('"mean": 40', '"mean": ' + "9" * 5000, "mean must be"),
        ('"fill": 40,', "", "lacks 'fill'"),
        ('"low": 10', '"low": 80', "low above high"),
        ('"Spend"', '"Age"', "same name"),
        ('"Older"', r'"\ud800"', "must be text"),
        ("[1.0, 0.0]", "[1.0]", "one number for each measure"),
        ("[1.0, 0.0]", "[" * 100_000, "not valid JSON"),
        ("keenmeans-model", "other", "format"),
        ('"."', '"."' + " " * MOST_BYTES, "limit"),
    ],
    ids=lambda text: text[:16],
)
def test_a_damaged_model_is_refused_with_the_fault(tmp_path, old, new, message):
    (tmp_path / "m.json").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "m.json")


ODD_VALUES = [None, True, 0, -1, 5e-324, 1e99, 1e308, np.nan, "", "Age", "\0", [], [[]], {}, [1, 2]]


def slots(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots(node[key])


def mutated(text, chance):
    if chance.random() < 0.3:
        damaged, at = bytearray(text.encode()), chance.randrange(len(text))
        damaged[at : at + chance.randrange(4)] = chance.randbytes(chance.randrange(3))
        return bytes(damaged)
    document = json.loads(text)
    node, key = chance.choice(list(slots(document)))
    if chance.random() < 0.15:
        del node[key]
    else:
        node[key] = chance.choice(ODD_VALUES)
    return json.dumps(document).encode()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["table", "log"])
def test_a_fuzzed_model_labels_rows_or_is_refused_in_our_words(tmp_path, orders, kind):
    rows = NEW_ROWS if kind == "table" else orders[:60]
    text = VERSION_1.read_text() if kind == "table" else rfm(rows).model.to_json()
    chance, outcomes = random.Random(0), set()
    for _ in range(400):
        (tmp_path / "m.json").write_bytes(mutated(text, chance))
        try:
            model = load_model(tmp_path / "m.json")
            labels = model.predict(rows)
        except ValueError as error:
            assert "model" in str(error)
            outcomes.add("refused")
        else:
            assert 1 <= labels.min() <= labels.max() <= len(model.names)
            outcomes.add("labelled")
    assert outcomes == {"refused", "labelled"}


@pytest.mark.filterwarnings("error")
def test_a_scale_that_overflows_is_refused_without_warnings(tmp_path):
    tiny = VERSION_1.read_text().replace('"log_unit": 10', '"log_unit": 5e-324')
    (tmp_path / "m.json").write_text(tiny)
    with pytest.raises(ValueError, match="too far from the model's scale"):
        load_model(tmp_path / "m.json").predict(NEW_ROWS)


def test_a_missing_column_with_an_endless_name_is_quoted_briefly(tmp_path):
    (tmp_path / "m.json").write_text(VERSION_1.read_text().replace("Age", "x" * 5000))
    with pytest.raises(ValueError, match=r"lacks 'x{1,60}\.\.\.', which"):
        load_model(tmp_path / "m.json").predict(NEW_ROWS)
