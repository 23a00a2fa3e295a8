"""KMeans on a Dask array beside dask-ml, on a local cluster of worker processes."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import keenmeans

from .asv.synthetic import clustered
from .interpreters import load_here
from .objectives import sse
from .timing import Table, duration, measure


def fit(estimator: Callable[..., Any], X: da.Array, seed: int) -> np.ndarray:
    """The centres, once every row has been labelled: `labels_` is lazy in both libraries."""
    model = estimator(random_state=seed).fit(X)
    model.labels_.max().compute()
    return np.asarray(model.cluster_centers_)


def race(peer: Any, name: str, X: np.ndarray, args: argparse.Namespace, table: Table) -> None:
    lazy = da.from_array(X, chunks=(-(-len(X) // args.chunks), -1)).persist()
    wait(lazy)

    def run(kind: Callable[..., Any], **options: Any) -> tuple[float, float]:
        estimator = partial(kind, n_clusters=args.k, **options)
        # Lets the workers import the library and compile what it needs.
        fit(partial(kind, n_clusters=2, max_iter=1), lazy[:: max(1, len(X) // 1000)], 0)
        timing = measure(partial(fit, estimator, lazy), args.budget, args.seeds)
        # dask-ml's own `inertia_` can be a sum of unsquared distances.
        return timing.seconds, median(sse(X, centers) for centers in timing.results)

    peer_time, peer_sse = run(peer.KMeans) if peer else (None, None)
    case = f"{name}, {len(X):,} x {X.shape[1]}, K={args.k}"
    for effort in args.efforts:
        time, error = run(keenmeans.KMeans, effort=effort)
        beside = ["-"] * 3
        if peer:
            beside = duration(peer_time), f"{peer_time / time:.2f}x", f"{error / peer_sse:.4f}"
        table.row(case, effort, duration(time), *beside)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dense", type=Path, nargs="+", default=[], help=".npz files with X")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the synthetic data")
    parser.add_argument("-k", type=int, default=50, help="clusters")
    parser.add_argument("--efforts", nargs="+", default=["auto", "plain", "quick"])
    parser.add_argument("--workers", type=int, default=2, help="processes of one thread each")
    parser.add_argument("--chunks", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=3, help="the most that a contender runs")
    parser.add_argument("--budget", type=float, default=20, help="seconds in which seeds start")
    args = parser.parse_args()
    peer = load_here("dask_ml.cluster")

    with (
        LocalCluster(
            n_workers=args.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as workers,
        Client(workers),
    ):
        table = Table("Case", "Effort", "keenmeans", "dask-ml", "Speed-up", "SSE over dask-ml's")
        for path in args.dense:
            race(peer, path.stem, np.load(path)["X"].astype(np.float32), args, table)
        if not args.dense:
            race(peer, "synthetic clusters", clustered(args.rows, 32, args.k), args, table)


if __name__ == "__main__":
    main()
