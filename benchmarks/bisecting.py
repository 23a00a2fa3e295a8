"""BisectingKMeans beside scikit-learn's: the ratios of time and of mean SSE.

Cases are synthetic unless --data names a folder of .npz files, each with a matrix.
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import cluster
from timing import Table, duration, measure, parse_with_names, summary

import keenmeans

FEWEST_ROWS_PER_CLUSTER = 5


def groups(n: int, d: int) -> Any:
    random = np.random.default_rng(0)
    means = 2 * random.normal(size=(50, d))
    return (means[random.integers(50, size=n)] + random.normal(size=(n, d))).astype(np.float32)


def uneven() -> Any:
    """Three large groups, and twelve rare far ones."""
    random = np.random.default_rng(0)
    shapes = [(120_000, 3), (60_000, 3), (20_000, 3)] + [(8, 300)] * 12
    return np.vstack(
        [random.normal(size=(n, 8)) + far * random.normal(size=8) for n, far in shapes]
    )


SYNTHETIC: dict[str, Callable[[], Any]] = {
    "tiny": partial(groups, 150, 4),
    "small": partial(groups, 2_000, 64),
    "tall": partial(groups, 1_000_000, 3),
    "wide": partial(groups, 100_000, 128),
    "uneven": uneven,
    "sparse": lambda: sparse.random_array((20_000, 10_000), density=0.005, format="csr", rng=0),
}


def load(path: Path) -> Any:
    with np.load(path) as stored:
        X = sparse.load_npz(path).tocsr() if "indptr" in stored else stored[stored.files[0]]
    return X.astype(np.float32)


def inertia(kind: Any, X: Any, weights: Any, k: int, seed: int) -> float:
    return float(kind(k, random_state=seed).fit(X, sample_weight=weights).inertia_)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("-k", type=int, action="append", help="default: 2, 10, 100 and 2000")
    parser.add_argument("--weighted", action="store_true")
    parser.add_argument("--budget", type=float, default=3, help="seconds for the seeds of a case")
    folder = parser.parse_known_args()[0].data
    cases = SYNTHETIC
    if folder:
        cases = {path.stem: partial(load, path) for path in sorted(folder.glob("*.npz"))}
    args = parse_with_names(parser, cases)
    kinds = keenmeans.BisectingKMeans, cluster.BisectingKMeans
    for kind in kinds:
        kind(3).fit(groups(100, 2))
    table = Table("data", "shape", "K", "keenmeans", "scikit-learn", "speed-up", "SSE ratio")
    speedups, errors = [], []
    for name in args.names:
        X = cases[name]()
        weights = np.random.default_rng(0).uniform(1, 9, X.shape[0]) if args.weighted else None
        for k in args.k or (2, 10, 100, 2000):
            if k * FEWEST_ROWS_PER_CLUSTER > X.shape[0]:
                continue
            ours, theirs = (
                measure(partial(inertia, kind, X, weights, k), args.budget, 20) for kind in kinds
            )
            speedups.append(theirs.seconds / ours.seconds)
            errors.append(statistics.mean(ours.results) / statistics.mean(theirs.results))
            times = duration(ours.seconds), duration(theirs.seconds)
            table.row(name, X.shape, k, *times, f"{speedups[-1]:.1f}x", f"{errors[-1]:.4f}")
    print(f"\nSpeed-up: {summary(speedups)}")
    print(f"SSE ratio: worst {max(errors):.4f}, mean {statistics.geometric_mean(errors):.4f}")


if __name__ == "__main__":
    main()
