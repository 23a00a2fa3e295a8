"""Segment a shop's customers by income and spending, from choosing K to describing each group."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from keenmeans import KMeans, choose_k, plot

FEATURES = ["Annual Income (k$)", "Spending Score (1-100)"]


def synthetic_customers():
    """200 made-up customers in five groups, with the columns of Mall_Customers.csv."""
    groups = [(43, 55, 50), (45, 26, 20), (25, 26, 80), (41, 88, 18), (33, 87, 82)]
    typical = np.repeat(groups, [80, 23, 22, 36, 39], axis=0)
    values = np.random.default_rng(0).normal(typical, [7, 7, 7]).round()
    return pd.DataFrame(values.clip([18, 10, 1], [80, 150, 100]), columns=["Age", *FEATURES])


def describe(customers, standardised, labels):
    """Each cluster's size, its means, and what sets it apart in words."""
    groups = customers[["Age", *FEATURES]].groupby(labels)
    levels = standardised.groupby(labels).mean()
    words = levels.map(lambda z: "low" if z < -0.5 else "high" if z > 0.5 else "average")
    return (
        groups.mean()
        .round(1)
        .assign(
            customers=groups.size(),
            description=words[FEATURES[0]] + " income, " + words[FEATURES[1]] + " spending",
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", nargs="?", help="Mall_Customers.csv (default: synthetic customers)")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="save the pictures, not show")
    args = parser.parse_args()
    customers = pd.read_csv(args.csv) if args.csv else synthetic_customers()
    print(f"{len(customers)} customers from {args.csv or 'synthetic data'}\n")

    # k-means measures plain distance, so the columns must share a scale.
    features = customers[FEATURES]
    standardised = (features - features.mean()) / features.std(ddof=0)

    choice = choose_k(standardised, range(1, 11), random_state=0)
    print(choice, end="\n\n")

    labels = KMeans(n_clusters=5, random_state=0).fit_predict(standardised)
    print(describe(customers, standardised, labels).to_string())

    figures = {
        "elbow": plot.elbow(choice).figure,
        "clusters": plot.scatter(features, labels).figure,
        "silhouettes": plot.silhouettes(standardised, range(3, 7), random_state=0)[0].figure,
        "profiles": plot.profiles(customers[["Age", *FEATURES]], labels).figure,
    }
    if args.save:
        args.save.mkdir(parents=True, exist_ok=True)
        for name, figure in figures.items():
            figure.savefig(args.save / f"{name}.png")
    else:
        plt.show()


if __name__ == "__main__":
    main()
