import pandas as pd
import pytest

from keenmeans._tables.preparing.filters import select_rows
from keenmeans._tables.preparing.rules import Rules
from keenmeans._tables.preparing.source import open_table

TABLE = pd.DataFrame({"City": ["Bonn", "Rome, NY", None, "Ulm"], "a=b": [1, 2, None, 2]})


def chosen(**given):
    table = open_table(TABLE)
    rules = Rules().amended(table, **given)
    return select_rows(table, rules.only, rules.exclude)[1].tolist()


@pytest.mark.parametrize(
    ("only", "rows"),
    [
        ("city=bonn, ULM", [0, 3]),
        (["City=Bonn", "City=Ulm"], [0, 3]),
        ("City=Rome, NY", [1]),
        (r"City=Rome\, NY,Ulm", [1, 3]),
        ("City=", [2]),
        ("City=Bonn,Paris", [0]),
        ("a=b=2", [1, 3]),
        ({"a=b": 2.0, "City": ["Ulm", None]}, [3]),
    ],
)
def test_only_keeps_the_rows_named(only, rows):
    assert chosen(only=only) == rows


@pytest.mark.parametrize(
    ("exclude", "message"),
    [
        ("City", "COLUMN=VALUE"),
        ("Cty=Bonn", "did you mean 'City'"),
        ("City=Paris", "never 'Paris'"),
        ("City=Ulm,Bonnn", "never 'Bonnn'"),
        ("a=b=1,2,", "no row is left: the filters remove the rows where a=b is"),
    ],
)
def test_a_slip_is_refused(exclude, message):
    with pytest.raises(ValueError, match=message):
        chosen(exclude=exclude)
