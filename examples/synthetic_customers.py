"""Write a synthetic customer table: python examples/synthetic_customers.py customers.csv"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

# Four invented kinds of customer.
KINDS = pd.DataFrame(
    {
        "share": [0.35, 0.30, 0.20, 0.15],
        "age": [26, 44, 66, 41],
        "income": [30_000, 58_000, 38_000, 105_000],
        "visits": [30, 14, 6, 34],
        "spend": [350, 1500, 220, 6000],
        "online": [0.85, 0.45, 0.15, 0.6],
    }
)


def synthetic_customers(n_rows: int, seed: int = 0) -> pd.DataFrame:
    """Customers of the four kinds, with an id, a date, categories and a few missing incomes."""
    random = np.random.default_rng(seed)
    kind = KINDS.iloc[random.choice(len(KINDS), n_rows, p=KINDS["share"])].reset_index(drop=True)
    income = (kind["income"] * random.lognormal(0, 0.14, n_rows)).round(-2).astype("Int64")
    return pd.DataFrame(
        {
            "Customer ID": [f"{number:07d}" for number in range(1, n_rows + 1)],
            "Joined": np.datetime64("2020-01-01")
            + random.integers(0, 1800, n_rows).astype("m8[D]"),
            "Region": random.choice(["North", "East", "South", "West"], n_rows),
            "Channel": np.where(random.random(n_rows) < kind["online"], "Online", "Store"),
            "Age": random.normal(kind["age"], 4.5).round().clip(18).astype(int),
            "Income": income.mask(random.random(n_rows) < 0.02),
            "Visits": random.poisson(kind["visits"]),
            "Yearly spend": (kind["spend"] * random.lognormal(0, 0.3, n_rows)).round(2),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--rows", type=int, default=2000)
    arguments = parser.parse_args()
    arguments.path.parent.mkdir(parents=True, exist_ok=True)
    synthetic_customers(arguments.rows).to_csv(arguments.path, index=False)
    print(f"Wrote {arguments.rows:,} synthetic customers to {arguments.path}")
