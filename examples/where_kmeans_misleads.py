"""k-means always returns K tidy clusters. These synthetic cases show when they are not the truth.

Each panel gives the adjusted Rand index against the true groups: 1 is a match and 0 is chance.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from keenmeans import KMeans, plot


def cases():
    """Each case's title, rows, true groups and K."""
    X, y = make_blobs(n_samples=1500, random_state=170)
    yield "Wrong K", X, y, 2
    yield "Right K", X, y, 3

    spreads = [1.0, 2.5, 0.5]
    yield "Unequal spreads", *make_blobs(n_samples=1500, cluster_std=spreads, random_state=170), 3

    kept = np.concatenate(
        [np.flatnonzero(y == group)[:n] for group, n in enumerate([500, 100, 10])]
    )
    yield "Unequal sizes", X[kept], y[kept], 3

    yield "Crescents", *make_moons(n_samples=1500, noise=0.06, random_state=170), 2
    yield "Rings", *make_circles(n_samples=1500, noise=0.05, factor=0.4, random_state=170), 2

    # Two age groups with the same incomes: in raw units, income swamps age.
    rng = np.random.default_rng(170)
    older = np.arange(1500) % 2
    people = np.column_stack([rng.normal(50_000, 12_000, 1500), rng.normal(28 + 30 * older, 3)])
    yield "Unscaled columns", people, older, 2
    yield "Standardised columns", (people - people.mean(axis=0)) / people.std(axis=0), older, 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", type=Path, metavar="FILE", help="save the picture, not show it")
    args = parser.parse_args()

    figure, axes = plt.subplots(2, 4, figsize=(12, 6), layout="constrained")
    for ax, (title, X, truth, k) in zip(axes.flat, cases(), strict=True):
        labels = KMeans(n_clusters=k, random_state=170).fit_predict(X)
        agreement = adjusted_rand_score(truth, labels)
        print(f"{title}: {agreement:z.2f}")
        plot.scatter(X, labels, feature_names=["", ""], ax=ax)
        ax.set_title(f"{title}: {agreement:z.2f}")
    figure.supxlabel("Scores are agreement with the true groups: 1 is a match, 0 is chance.")
    if args.save:
        figure.savefig(args.save)
    else:
        plt.show()


if __name__ == "__main__":
    main()
