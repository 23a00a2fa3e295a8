import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def customers():
    """Synthetic: three separate groups of 150, 90 and 60, among columns that are no measures."""
    random = np.random.default_rng(0)
    kind = np.repeat([0, 1, 2], [150, 90, 60])
    return pd.DataFrame(
        {
            "CustomerID": [f"{number:05d}" for number in range(300)],
            "Plan": np.array(["basic", "plus", "pro"])[kind],
            "Age": random.normal(np.array([25, 65, 45])[kind], 3).round(),
            "Income (k$)": random.normal(np.array([30, 50, 90])[kind], 4).round(1),
        }
    )


@pytest.fixture
def orders():
    """Synthetic: 2,000 order lines of some 200 customers over a year."""
    random = np.random.default_rng(0)
    order = random.integers(0, 900, 2000)
    buyer = (200 * random.random(900) ** 2).astype(int)
    day = np.datetime64("2024-01-01") + random.integers(0, 365, 900).astype("timedelta64[D]")
    return pd.DataFrame(
        {
            "InvoiceNo": [f"A{number}" for number in order],
            "InvoiceDate": day[order],
            "CustomerID": [f"{number:04d}" for number in buyer[order]],
            "Quantity": random.integers(1, 12, 2000),
            "UnitPrice": random.lognormal(2, 0.6, 2000).round(2),
        }
    )
