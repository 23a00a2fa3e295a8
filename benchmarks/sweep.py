"""Look for cliffs: Lloyd from one start beside scikit-learn, over a grid of d and K."""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning

import keenmeans
from benchmarks.asv.synthetic import clustered, fixed_iterations, structureless
from benchmarks.timing import Table, duration, seconds, summary

COLUMNS = [1, 2, 3, 5, 8, 17, 33, 65, 130, 384, 1536]
CLUSTERS = [2, 7, 40, 300, 2500]
DTYPES, KINDS = ["float32", "float64"], ["clustered", "structureless"]
WEIGHTINGS = ["unweighted", "weighted"]
FEWEST_ROWS_PER_CLUSTER = 4
WORST_SHOWN = 12

Variant = tuple[str, str, str]


@dataclass(frozen=True)
class Run:
    d: int
    k: int
    n: int
    variant: Variant
    ours: float
    peer: float
    sse_ratio: float

    @property
    def ratio(self) -> float:
        return self.peer / self.ours


def variants(args: argparse.Namespace) -> list[Variant]:
    chosen = list(product(args.dtype, args.kind, args.weights))
    # Of all eight, these four still pair every value of one option with every value of another.
    return [chosen[i] for i in (0, 3, 5, 6)] if len(chosen) == 8 and not args.full else chosen


def rows_for(d: int, k: int, args: argparse.Namespace) -> int:
    """The n at which scikit-learn takes about `args.seconds`, scaled up from a short pilot."""
    fewest = FEWEST_ROWS_PER_CLUSTER * k
    row_seconds = args.iterations * (10 + d + k * (0.5 + d / 100)) * 1e-9  # a rough first guess
    n = int(args.seconds / row_seconds / 3)
    if n < fewest / 6:
        return fewest
    X = structureless(max(n, fewest), d)
    pilot = cluster.KMeans(**fixed_iterations(X[:k], args.iterations))
    return max(fewest, int(len(X) * args.seconds / seconds(partial(pilot.fit, X), most=1)))


def run_cell(d: int, k: int, args: argparse.Namespace) -> Iterator[Run]:
    n = rows_for(d, k, args)
    for variant in variants(args):
        dtype, kind, weighting = variant
        X = clustered(n, d, k, dtype) if kind == "clustered" else structureless(n, d, dtype)
        weights = np.random.default_rng(1).uniform(0.5, 2, n) if weighting == "weighted" else None
        options = fixed_iterations(X[:k].copy(), args.iterations)
        ours, peer = keenmeans.KMeans(**options), cluster.KMeans(**options)
        times = [
            seconds(partial(model.fit, X, sample_weight=weights), args.seconds / 2, most=3)
            for model in (ours, peer)
        ]
        yield Run(d, k, n, variant, *times, ours.inertia_ / peer.inertia_)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--d", type=int, nargs="+", default=COLUMNS)
    parser.add_argument("--k", type=int, nargs="+", default=CLUSTERS)
    for option, values in [("--dtype", DTYPES), ("--kind", KINDS), ("--weights", WEIGHTINGS)]:
        parser.add_argument(option, nargs="+", choices=values, default=values)
    parser.add_argument("--full", action="store_true", help="all eight variants, not four")
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=0.1, help="scikit-learn's time a fit")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    for estimator in (keenmeans.KMeans, cluster.KMeans):
        estimator(8, max_iter=2).fit(structureless(20_000, 16))

    print(f"scikit-learn's time over ours, for up to {args.iterations} iterations. The worst of:")
    print("; ".join(" ".join(variant) for variant in variants(args)))
    grid, runs = Table("d", *(f"K={k}" for k in args.k)), []
    for d in args.d:
        cells = [list(run_cell(d, k, args)) for k in args.k]
        grid.row(d, *(f"{min(run.ratio for run in cell):.1f}" for cell in cells))
        runs += [run for cell in cells for run in cell]

    worst = Table("d", "K", "n", "Variant", "keenmeans", "scikit-learn", "Ratio", "SSE ratio")
    for run in sorted(runs, key=lambda run: run.ratio)[:WORST_SHOWN]:
        figures = duration(run.ours), duration(run.peer), f"{run.ratio:.2f}x"
        worst.row(run.d, run.k, run.n, " ".join(run.variant), *figures, f"{run.sse_ratio:.4f}")
    print(f"\n{len(runs)} runs: {summary(run.ratio for run in runs)}.")


if __name__ == "__main__":
    main()
