"""ROC AUC of KMeansOutlierDetector beside IsolationForest, on labelled public data.

Some classes are the ordinary rows, and a random few rows of the others are the outliers. Both
detectors have their default settings, and score the rows they were fitted on, without labels.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from benchmarks.timing import Table
from keenmeans import KMeansOutlierDetector

OUTLIER_SHARE = 0.03
MOST_ORDINARY_ROWS = 3000

# Name, rows, classes, the ordinary classes of each task, and whether columns differ in unit.
type Problem = tuple[str, np.ndarray, np.ndarray, list[list[int]], bool]


def problems(fashion: Path | None) -> Iterator[Problem]:
    yield "Breast cancer, benign", *datasets.load_breast_cancer(return_X_y=True), [[1]], True
    pairs = [[0, 1], [0, 2], [1, 2]]
    yield "Wine, two cultivars", *datasets.load_wine(return_X_y=True), pairs, True
    yield "Iris, two species", *datasets.load_iris(return_X_y=True), pairs, True
    pictures = {"Digits": datasets.load_digits(return_X_y=True)}
    if fashion:
        pictures["Fashion-MNIST"] = np.load(fashion)["X"], np.load(fashion)["y"]
    for name, (X, y) in pictures.items():
        yield f"{name}, one class", X, y, [[c] for c in range(10)], False
        yield f"{name}, five classes", X, y, [[0, 2, 4, 6, 8], [1, 3, 5, 7, 9]], False


def aucs(X: np.ndarray, ordinary: np.ndarray, standardize: bool, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    usual = random.permutation(np.flatnonzero(ordinary))[:MOST_ORDINARY_ROWS]
    odd = random.permutation(np.flatnonzero(~ordinary))[: round(OUTLIER_SHARE * len(usual))]
    chosen = random.permutation(np.append(usual, odd))
    rows = scale(X[chosen]) if standardize else X[chosen].astype(np.float32)
    return [
        roc_auc_score(ordinary[chosen], detector(random_state=seed).fit(rows).score_samples(rows))
        for detector in (KMeansOutlierDetector, IsolationForest)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fashion", type=Path, help="Fashion-MNIST as an .npz with X and y")
    parser.add_argument("--draws", type=int, default=30, help="per data set, over its tasks")
    args = parser.parse_args()
    table = Table("Data, ordinary rows", "KMeansOutlierDetector", "IsolationForest")
    for name, X, y, tasks, standardize in problems(args.fashion):
        results = [
            aucs(X, np.isin(y, tasks[seed % len(tasks)]), standardize, seed)
            for seed in range(args.draws)
        ]
        table.row(name, *(f"{auc:.3f}" for auc in np.mean(results, axis=0)))


if __name__ == "__main__":
    main()
