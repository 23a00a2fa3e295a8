"""What each contender runs for each job of the peer comparison.

A builder takes (X, start) and returns the call to time, which takes a seed. Fits and predictions
return the centres and a label for every row, because that is what a user waits for.
"""

import statistics
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.asv.synthetic import fixed_iterations
from benchmarks.objectives import sse
from benchmarks.timing import measure

LLOYD_ITERATIONS = 25
SILHOUETTE_ROWS = 15_000
FLOAT32_ONLY = {"faiss", "superkmeans", "fastkmeanspp"}


@dataclass(frozen=True)
class Contender:
    module: str
    builder: Callable
    estimator: str = "KMeans"
    options: dict | None = None

    @property
    def is_ours(self) -> bool:
        return self.module == "keenmeans"

    def build(self, X: np.ndarray, start: np.ndarray) -> Callable:
        entry = getattr(import_module(self.module), self.estimator)
        return self.builder(entry, X, start, **(self.options or {}))


def _fitted(model, X):
    model.fit(X)
    labels = model.labels_ if hasattr(model, "labels_") else model.predict(X)
    return model.cluster_centers_, np.asarray(labels)


def _fit(estimator, X, start, **options):
    return lambda seed: _fitted(estimator(n_clusters=len(start), random_state=seed, **options), X)


def _lloyd(estimator, X, start):
    return lambda _: _fitted(estimator(**fixed_iterations(start, LLOYD_ITERATIONS)), X)


def _predict(estimator, X, start):
    model = estimator(**fixed_iterations(start, 1)).fit(np.vstack([start, start]))
    return lambda _: (start, model.predict(X))


def _silhouette(score, X, start):
    rows = X[np.random.default_rng(0).permutation(len(X))[:SILHOUETTE_ROWS]]
    centers = start[:8].astype(np.float64)
    labels = ((centers**2).sum(axis=1) - 2 * rows @ centers.T).argmin(axis=1)
    return lambda _: score(rows, labels)


def _faiss_fit(kmeans, X, start, from_start=False):
    options = {"niter": LLOYD_ITERATIONS, "max_points_per_centroid": len(X)} if from_start else {}

    def run(seed):
        model = kmeans(X.shape[1], len(start), seed=seed, min_points_per_centroid=1, **options)
        model.train(X, init_centroids=start if from_start else None)
        return model.centroids, model.assign(X)[1]

    return run


def _faiss_predict(flat_index, X, start):
    index = flat_index(X.shape[1])
    index.add(start)
    return lambda _: (start, index.search(X, 1)[1][:, 0])


def _superkmeans(estimator, X, start):
    def run(seed):
        model = estimator(len(start), X.shape[1], seed=seed)
        centers = model.train(X)
        return centers, model.assign_training_points(X, centers)

    return run


def _estimators(builder):
    return {
        "keenmeans": Contender("keenmeans", builder),
        "sklearn": Contender("sklearn.cluster", builder),
        "sklearnex": Contender("sklearnex.cluster", builder),
    }


def _efforts(*efforts):
    return {f"keenmeans-{e}": Contender("keenmeans", _fit, options={"effort": e}) for e in efforts}


JOBS = {
    "lloyd": _estimators(_lloyd)
    | {"faiss": Contender("faiss", _faiss_fit, "Kmeans", {"from_start": True})},
    "predict": _estimators(_predict) | {"faiss": Contender("faiss", _faiss_predict, "IndexFlatL2")},
    "plain": _efforts("plain") | {"sklearn": Contender("sklearn.cluster", _fit)},
    "default": _estimators(_fit),
    "fit": _efforts("quick", "plain")
    | _estimators(_fit)
    | {
        "minibatch": Contender("sklearn.cluster", _fit, "MiniBatchKMeans"),
        "faiss": Contender("faiss", _faiss_fit, "Kmeans"),
        "superkmeans": Contender("superkmeans", _superkmeans, "SuperKMeans"),
        "fastkmeanspp": Contender("fastkmeanspp", _fit),
    },
    "best": _efforts("auto", "thorough")
    | {
        "sklearn-x10": Contender("sklearn.cluster", _fit, options={"n_init": 10}),
        "bkmeans": Contender("bkmeans", _fit, "BKMeans"),
    },
    "silhouette": {
        "keenmeans": Contender("keenmeans", _silhouette, "silhouette_score"),
        "sklearn": Contender("sklearn.metrics", _silhouette, "silhouette_score"),
    },
}


@dataclass(frozen=True)
class Result:
    seconds: float
    quality: float
    seeds: int


def run_contender(
    job: str, name: str, rows_file: Path, start: np.ndarray, budget: float, most: int
) -> Result:
    """Median time and quality over several seeds, after a warm-up on a few rows."""
    warnings.simplefilter("ignore")
    contender, X = JOBS[job][name], np.load(rows_file)
    contender.build(np.ascontiguousarray(X[:: max(1, len(X) // 2000)]), start[:8])(0)
    timing = measure(contender.build(X, start), budget, most)
    if job == "silhouette":
        return Result(timing.seconds, float(timing.results[0]), len(timing.results))
    fits = timing.results[:1] if job in ("lloyd", "predict") else timing.results
    if any(c.shape != start.shape or len(labels) != len(X) for c, labels in fits):
        raise RuntimeError(f"{name} returned the wrong shape")
    costs = [sse(X, *fit) for fit in fits]
    if contender.is_ours and costs[0] > sse(X, fits[0][0]) * (1 + 1e-11):
        raise RuntimeError(f"{name} returned a label that is not the nearest centre")
    return Result(timing.seconds, statistics.median(costs), len(timing.results))
