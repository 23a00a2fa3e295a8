import numpy as np
import pandas as pd
import pytest

from keenmeans._tables.preparing.ledger import find_ledger
from keenmeans._tables.preparing.rules import Rules, take_rules
from keenmeans._tables.preparing.source import open_table
from keenmeans._tables.preparing.transactions import customer_table


@pytest.fixture
def log():
    """Synthetic: 200 one-line orders of 50 customers, one a day."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "order_id": [f"A{n}" for n in range(200)],
            "customer": [f"C{n % 50:02}" for n in range(200)],
            "date": pd.date_range("2024-01-01", periods=200),
            "amount": random.lognormal(4, 0.5, 200).round(2),
        }
    )


@pytest.fixture
def read():
    """Summarise a log without clustering it, and check that its money reconciles."""

    def read(frame, as_of=None, amount=None, quantity=None, **options):
        table = open_table(frame.reset_index(drop=True))
        rules = Rules().amended(table, **take_rules(options))
        assert not options
        ledger = find_ledger(table, rules.ignore, amount=amount, quantity=quantity)
        found = customer_table(table, ledger, as_of, rules)
        money = found.revenue
        left_out = sum(entry.amount for entry in money.left_out)
        assert money.total - left_out == pytest.approx(money.segmented)
        assert money.segmented == pytest.approx(found.frame["monetary"].sum())
        return found

    return read


@pytest.fixture
def counts(read):
    """Whether a log's revenue is the sum of `amounts`."""

    def counts(frame, amounts, **options):
        return read(frame, **options).revenue.segmented == pytest.approx(amounts.sum())

    return counts
