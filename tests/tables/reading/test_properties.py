"""Seeded synthetic files: well-formed ones read back exactly, damaged ones fail cleanly."""

import csv
import io
import random

import pandas as pd
import pytest

SEEDS = range(60)
WORDS = ["Ann Lee", "Zoë", "a, b", "x;y", 'say "hi"', "two\nlines", "北京", "a|b", "None", "it's"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%d.%m.%Y", "%d %b %Y", "%Y%m%d"]
MONEY_FORMATS = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:,.2f} €"]
SCRAPS = [
    *'",;\t|\n\r \0#-(%$.:e\ufeff\u00a0\u0663²k',
    *("Total", "1e999", "9" * 30, "0", "1,200", "\n\n", '""', "31/02/24", "99:99", "sep=", "NA"),
]


def synthetic_file(rng):
    n_rows = rng.choice([2, 5, 40])
    days = [pd.Timestamp(2024, rng.randint(1, 12), rng.randint(1, 28)) for _ in range(n_rows)]
    expected = {
        "customer_id": [f"{rng.randrange(10**5):05}" for _ in range(n_rows)],
        "remark": rng.choices(WORDS, k=n_rows),
        "amount": [rng.randrange(-(10**7), 10**7) / 100 for _ in range(n_rows)],
        "visits": [rng.randrange(500) for _ in range(n_rows)],
        "date": [pd.Timestamp(2024, 1, 31), *days[1:]],
    }
    money, day_format = rng.choice(MONEY_FORMATS), rng.choice(DATE_FORMATS)
    marks = str.maketrans(",.", rng.choice([",.", ".,", " ,", "'."]))
    written = expected | {
        "amount": [money.format(amount).translate(marks) for amount in expected["amount"]],
        "date": [day.strftime(day_format) for day in expected["date"]],
    }
    names = rng.sample(list(expected), len(expected))
    rows = [names, *zip(*(written[name] for name in names), strict=True)]
    rows.insert(rng.randint(1, len(rows)), [])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(rng.choice([[], [["Sales, by customer"], []]]) + rows)
    return text.getvalue(), expected


def damage(text, rng):
    for _ in range(rng.choice([1, 3, 20])):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(SCRAPS) + text[at + rng.choice([0, 0, 1, 8, 200]) :]
    return text


@pytest.mark.parametrize("seed", SEEDS)
def test_any_mix_of_conventions_reads_back_exactly(load, seed):
    text, expected = synthetic_file(random.Random(seed))
    assert load(text).frame.to_dict("list") == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_file_gives_a_table_or_a_one_line_refusal(load, seed):
    rng = random.Random(seed)
    try:
        table = load(damage(synthetic_file(rng)[0], rng))
    except ValueError as error:
        assert str(error).startswith("Cannot read 'table.csv': ") and "\n" not in str(error)
    else:
        assert table.frame.shape == table.cells.shape and len(table.frame) > 0
        assert list(table.frame) == list(table.cells) and table.frame.columns.is_unique
        doubts = [doubt.why for doubt in table.doubts.values()]
        assert not any("\n" in line for line in [*table.notes, *doubts])
