"""Every public call through every kind of input, small and large, beside scikit-learn."""

import argparse
import gc
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import cluster, ensemble, metrics
from sklearn.utils import check_array

import keenmeans
from benchmarks.asv.synthetic import clustered, fixed_iterations
from benchmarks.timing import Table, duration, parse_with_names, seconds

SIZES = {"small": (300, 4, 4), "large": (50_000, 24, 16)}
# The silhouette is quadratic and the searches over K fit dozens of models, so these get fewer rows.
FEWER_ROWS = 3000
KS = range(1, 5)
GAP_REFERENCES = 5
SUBSPACES, GROUP_ROWS = 2, 100
BUDGET = 0.04


def memory_mapped(X: np.ndarray, folder: str) -> np.ndarray:
    path = Path(tempfile.mkdtemp(dir=folder), "X.npy")
    np.save(path, X)
    return np.load(path, mmap_mode="r")


INTERFACES: dict[str, Callable[[np.ndarray, str], Any]] = {
    "array": lambda X, _: X,
    "list": lambda X, _: X.tolist(),
    "DataFrame": lambda X, _: pd.DataFrame(X).add_prefix("x"),
    "Fortran": lambda X, _: np.asfortranarray(X),
    "uint8": lambda X, _: np.interp(X, (X.min(), X.max()), (0, 255)).astype(np.uint8),
    "float16": lambda X, _: X.astype(np.float16),
    "memmap": memory_mapped,
    "sparse": lambda X, _: sparse.csr_array(X * (np.quantile(X, 0.7) < X)),
}

# Each builder takes (X, K) and returns our call and the peer's.
Pair = tuple[Callable[[], Any], Callable[[], Any]]


def fit(name: str, X: Any, k: int, **ours: Any) -> Pair:
    models = getattr(keenmeans, name)(k, **ours), getattr(cluster, name)(k)
    return tuple(partial(model.set_params(random_state=0).fit, X) for model in models)


def fitted(method: str, X: Any, k: int) -> Pair:
    start = cluster.KMeans(k, max_iter=1, random_state=0).fit(X).cluster_centers_
    models = (module.KMeans(**fixed_iterations(start, 1)).fit(X) for module in (keenmeans, cluster))
    return tuple(partial(getattr(model, method), X) for model in models)


def nearest(X: Any, k: int) -> Pair:
    ours, distances = fitted("transform", X, k)
    return partial(ours.func.__self__.nearest, X, 2), lambda: distances().argsort(axis=1)[:, :2]


def constrained(X: Any, k: int) -> Pair:
    """Beside a fit without limits: k-means-constrained does not load on this Python."""
    ours = keenmeans.KMeansConstrained(k, size_min=np.shape(X)[0] // (2 * k), random_state=0)
    return partial(ours.fit, X), partial(cluster.KMeans(k, random_state=0).fit, X)


def product(X: Any, k: int) -> Pair:
    def by_hand() -> list[Any]:
        parts = np.split(np.asarray(X), SUBSPACES, axis=1)
        return [cluster.k_means(part, k, random_state=0)[1] for part in parts]

    ours = keenmeans.ProductQuantizer(SUBSPACES, k, random_state=0)
    return partial(ours.fit_transform, X), by_hand


def batch(X: Any, k: int) -> Pair:
    groups = [X[start : start + GROUP_ROWS] for start in range(0, len(X), GROUP_ROWS)]
    ours = partial(keenmeans.k_means_batch, groups, k, random_state=0)
    return ours, lambda: [cluster.k_means(group, k, random_state=0) for group in groups]


def k_means(X: Any, k: int) -> Pair:
    return tuple(partial(module.k_means, X, k, random_state=0) for module in (keenmeans, cluster))


def kmeans_plusplus(X: Any, k: int) -> Pair:
    def converting_first() -> Any:  # scikit-learn's fails on lists, frames and uint8
        rows = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32])
        return cluster.kmeans_plusplus(rows, k, random_state=0)

    return partial(keenmeans.kmeans_plusplus, X, k, random_state=0), converting_first


def score(name: str, X: Any, k: int) -> Pair:
    labels = cluster.KMeans(k, max_iter=1, random_state=0).fit(X).labels_
    return tuple(partial(getattr(module, name), X, labels) for module in (keenmeans, metrics))


def outliers(X: Any, _: int) -> Pair:
    detectors = keenmeans.KMeansOutlierDetector, ensemble.IsolationForest
    return tuple(partial(detector(random_state=0).fit_predict, X) for detector in detectors)


def choose_k(X: Any, _: int) -> Pair:
    def by_hand() -> list[float]:
        """The same table of scores, with the gap on as many rows and references."""
        labels = [cluster.KMeans(k, random_state=0).fit(X).labels_ for k in KS[1:]]
        names = "silhouette", "calinski_harabasz", "davies_bouldin"
        scores = [getattr(metrics, f"{name}_score")(X, each) for name in names for each in labels]
        return scores + gap_by_hand(np.asarray(X, float)[:1000], 10)

    return partial(keenmeans.choose_k, X, KS, random_state=0), by_hand


def gap_by_hand(X: Any, n_references: int) -> list[float]:
    rows, random = np.asarray(X, float), np.random.default_rng(0)
    boxes = random.uniform(rows.min(axis=0), rows.max(axis=0), (n_references, *rows.shape))
    return [cluster.k_means(data, k, random_state=0)[2] for data in (rows, *boxes) for k in KS]


def gap_statistic(X: Any, _: int) -> Pair:
    ours = partial(keenmeans.gap_statistic, X, KS, n_refs=GAP_REFERENCES, random_state=0)
    return ours, partial(gap_by_hand, X, GAP_REFERENCES)


CALLS: dict[str, Callable[[Any, int], Pair]] = {
    "fit": partial(fit, "KMeans"),
    "fit_plain": partial(fit, "KMeans", effort="plain"),
    **{name: partial(fitted, name) for name in ("predict", "transform", "score")},
    "nearest": nearest,
    "bisecting": partial(fit, "BisectingKMeans"),
    "constrained": constrained,
    "product": product,
    "k_means_batch": batch,
    "k_means": k_means,
    "kmeans_plusplus": kmeans_plusplus,
    "minibatch": partial(fit, "MiniBatchKMeans"),
    **{
        name: partial(score, f"{name}_score")
        for name in ("silhouette", "davies_bouldin", "calinski_harabasz")
    },
    "silhouette_samples": partial(score, "silhouette_samples"),
    "outliers": outliers,
    "choose_k": choose_k,
    "gap_statistic": gap_statistic,
}
_SLOW_AND_DENSE = {"outliers", "choose_k", "gap_statistic", "k_means_batch"}
ON_FEWER_ROWS = {"silhouette", "silhouette_samples", *_SLOW_AND_DENSE}
DENSE_ONLY = {"davies_bouldin", "calinski_harabasz", "constrained", "product", *_SLOW_AND_DENSE}


def run_size(size: str, args: argparse.Namespace, folder: str) -> list[str]:
    """Print one grid, and return its failures."""
    n, d, k = SIZES[size]
    X = clustered(n, d, k, "float64")
    whole, fewer = (
        {name: INTERFACES[name](rows, folder) for name in args.inputs}
        for rows in (X, X[:FEWER_ROWS])
    )
    print(f"\n## {size}: {n:,} x {d}, K={k}\n\nOur time, and the peer's as a multiple of it.")
    table, failures = Table("Call", "Rows", *args.inputs), []
    for call in args.names:
        inputs, rows = (fewer, min(n, FEWER_ROWS)) if call in ON_FEWER_ROWS else (whole, n)
        cells = dict.fromkeys(inputs, "-")
        for interface, data in inputs.items():
            if interface == "sparse" and call in DENSE_ONLY:
                continue
            try:
                pair = CALLS[call](data, k)
                for warm_up in pair:
                    warm_up()
                ours, peer = (seconds(contender, BUDGET) for contender in pair)
                cells[interface] = f"{duration(ours)}, {peer / ours:.1f}x"
            except Exception as error:  # one broken cell shouldn't cost the other figures
                cells[interface] = "failed"
                failures.append(f"{call}, {size} {interface}: {error!r}")
        table.row(call, f"{rows:,}", *cells.values())
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    args = parse_with_names(parser, CALLS)
    warnings.simplefilter("ignore")
    gc.freeze()  # a full collection over the imported modules would outlast many of the calls
    with tempfile.TemporaryDirectory() as folder:
        failures = [failure for size in args.sizes for failure in run_size(size, args, folder)]
    for failure in failures:
        print(failure, file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
