"""The RFM script an analyst would write for the Online Retail log: python rfm_by_hand.py IN OUT."""

import sys

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale


def main(source: str, target: str) -> None:
    log = pd.read_csv(source, dtype={"InvoiceNo": str}, parse_dates=["InvoiceDate"])
    today = log.InvoiceDate.max().normalize() + pd.Timedelta(days=1)
    log["amount"] = log.Quantity * log.UnitPrice
    orders = log.groupby(["CustomerID", "InvoiceNo"]).agg(
        day=("InvoiceDate", "max"), amount=("amount", "sum")
    )
    days = orders[orders.amount > 0].groupby("CustomerID").day
    table = pd.DataFrame(
        {"recency": (today - days.max().dt.normalize()).dt.days, "frequency": days.size()}
    )
    table["monetary"] = orders.groupby("CustomerID").amount.sum()
    table["segment"] = KMeans(4, random_state=0).fit_predict(scale(np.log1p(table.clip(lower=0))))
    table.to_csv(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
