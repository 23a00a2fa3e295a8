import pickle

import pytest

from keenmeans import read_table
from keenmeans._tables.messages import Option, Refusal


def shouted(setting):
    return setting.option.upper()


def test_a_doubt_is_refused_in_keywords_and_survives_pickling(tmp_path):
    (tmp_path / "t.tsv").write_text("name\tspend\nAnn\t1,200\nBob\t3,400\n")
    with pytest.raises(Refusal, match=r"give decimal='\.' or decimal=',' to say") as caught:
        read_table(tmp_path / "t.tsv")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert copy.doubt[:3] == ("spend", Option.DECIMAL, (".", ","))
    assert str(copy) == str(caught.value)
    assert copy.render(shouted).endswith("give DECIMAL or DECIMAL to say which.")


def test_only_options_are_respelled_even_inside_another_refusal():
    inner = Refusal(t"{'sheet='!r} has {1200:,} rows: give {Option.SHEET}")
    assert Refusal(t"No: {inner}.").render(shouted) == "No: 'sheet=' has 1,200 rows: give SHEET."
