"""Each feature beside what a user would otherwise run. Data is synthetic unless a path is given."""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from sklearn import cluster, metrics
from sklearn.datasets import load_sample_image
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

import keenmeans
from benchmarks.asv.synthetic import clustered, fixed_iterations, word_counts
from benchmarks.interpreters import load_here
from benchmarks.objectives import cosine_cost, sparse_sse, sse
from benchmarks.timing import Table, duration, measure, parse_with_names, use_widest_openblas

BUDGET = 0.4
SEEDS = 3
BATCH_ROWS = 1024


@dataclass(frozen=True)
class Race:
    """Two calls that take a seed and do the same job."""

    name: str
    ours: Callable[[int], Any]
    peer_name: str = "-"
    peer: Callable[[int], Any] | None = None
    quality: Callable[[Any], float] | None = None
    seeds: int | None = None  # set where quality varies with the seed, so both get the same ones

    def run(self, call: Callable[[int], Any]) -> tuple[float, str]:
        if self.seeds:
            timing = measure(call, math.inf, self.seeds)
        elif (timing := measure(call, most=1)).seconds < BUDGET:  # then that was the warm-up
            timing = measure(call, BUDGET, most=25)
        if self.quality is None:
            return timing.seconds, "-"
        results = timing.results[: self.seeds or 1]
        return timing.seconds, f"{statistics.median(map(self.quality, results)):.6g}"


def fitting(estimator: type, X: Any, **options: Any) -> Callable[[int], np.ndarray]:
    return lambda seed: estimator(random_state=seed, **options).fit(X).cluster_centers_


def beside_sklearn(
    name: str, estimator: str, call: Callable[[Any], Callable[[int], Any]], **race: Any
) -> Race:
    ours, peer = (call(getattr(module, estimator)) for module in (keenmeans, cluster))
    return Race(name, ours, "scikit-learn", peer, **race)


def sparse_text(args: argparse.Namespace) -> Iterator[Race]:
    counts = sparse.load_npz(args.counts) if args.counts else word_counts(args.rows // 50)
    X = TfidfTransformer().fit_transform(counts)
    quality = partial(sparse_sse, X)
    for k in (20, 200):
        start = X[np.random.default_rng(0).choice(X.shape[0], k, replace=False)].toarray()
        lloyd = partial(fitting, X=X, **fixed_iterations(start, 10))
        yield beside_sklearn(f"TF-IDF, K={k}, 10 iterations", "KMeans", lloyd, quality=quality)
        fit = partial(fitting, X=X, n_clusters=k)
        yield beside_sklearn(f"TF-IDF, K={k}, default", "KMeans", fit, quality=quality, seeds=SEEDS)


def streaming(estimator: type, X: np.ndarray, n_clusters: int) -> Callable[[int], np.ndarray]:
    def run(seed: int) -> np.ndarray:
        model = estimator(n_clusters, random_state=seed)
        for at in range(0, len(X), BATCH_ROWS):
            model.partial_fit(X[at : at + BATCH_ROWS])
        return model.cluster_centers_

    return run


def minibatch(args: argparse.Namespace) -> Iterator[Race]:
    real = [(p.stem, np.load(p)["X"].astype(np.float32)) for p in args.dense]
    for name, X in real or [("clusters", clustered(args.rows // 4, 32, 100))]:
        X = np.random.default_rng(0).permutation(X)
        for method, call in [("fit", fitting), ("partial_fit", streaming)]:
            yield beside_sklearn(
                f"MiniBatchKMeans.{method}, {name}, {len(X):,} x {X.shape[1]}, K=100",
                "MiniBatchKMeans",
                partial(call, X=X, n_clusters=100),
                quality=partial(sse, X),
                seeds=SEEDS,
            )


def cosine(args: argparse.Namespace) -> Iterator[Race]:
    if (faiss := load_here("faiss")) is None:
        return
    k, path = 256, args.embeddings
    X = np.load(path)["X"].astype(np.float32) if path else clustered(args.rows // 30, 256, 1000)

    def spherical(seed: int) -> np.ndarray:
        unit = X.copy()
        faiss.normalize_L2(unit)  # faiss normalises only the centres
        model = faiss.Kmeans(X.shape[1], k, spherical=True, seed=seed, min_points_per_centroid=1)
        model.train(unit)
        model.assign(unit)
        return model.centroids

    quality = partial(cosine_cost, normalize(X))
    for name, options in [
        ("max_iter=25 as in faiss", {"max_iter": 25}),
        ("plain", {"effort": "plain"}),
        ("auto", {}),
    ]:
        ours = fitting(keenmeans.KMeans, X, n_clusters=k, metric="cosine", **options)
        yield Race(f"cosine, K={k}, {name}", ours, "faiss spherical", spherical, quality, SEEDS)


def small(_: argparse.Namespace) -> Iterator[Race]:
    X = clustered(200, 3, 5, "float64")
    peer = fitting(cluster.KMeans, X, n_clusters=5)
    for effort in ("plain", "auto"):
        ours = fitting(keenmeans.KMeans, X, n_clusters=5, effort=effort)
        yield Race(f"200 x 3, K=5, {effort}", ours, "scikit-learn", peer, partial(sse, X), 25)

    def predicting(estimator: type) -> Callable[[int], Any]:
        model, row = estimator(5, random_state=0).fit(X), X[:1]
        return lambda _: model.predict(row)

    yield beside_sklearn("predict, one row", "KMeans", predicting)


def unseeded(function: Callable[..., Any], *arguments: Any) -> Callable[[int], Any]:
    return lambda _: function(*arguments)


def scores(args: argparse.Namespace) -> Iterator[Race]:
    X = clustered(args.rows, 10, 8, "float64")
    labels = keenmeans.KMeans.from_centers(X[:8]).predict(X)
    for name in ("davies_bouldin_score", "calinski_harabasz_score"):
        ours, peer = (unseeded(getattr(m, name), X, labels) for m in (keenmeans, metrics))
        yield Race(f"{name}, {len(X):,} x 10", ours, "scikit-learn", peer, float)


def choose_k(args: argparse.Namespace) -> Iterator[Race]:
    X, ks, choose = clustered(args.rows, 10, 6, "float64"), range(1, 11), keenmeans.choose_k
    yield Race(
        f"choose_k, {len(X):,} x 10, K=1..10",
        lambda seed: choose(X, ks, random_state=seed),
        "scikit-learn's elbow loop",
        lambda seed: [cluster.KMeans(k, random_state=seed).fit(X).inertia_ for k in ks],
    )


def quantize(_: argparse.Namespace) -> Iterator[Race]:
    pixels = load_sample_image("china.jpg")
    photo, reduce = Image.fromarray(pixels), keenmeans.quantize

    def psnr(image: Image.Image) -> float:
        error = np.mean((np.asarray(image.convert("RGB"), float) - pixels) ** 2)
        return 10 * math.log10(255**2 / error)

    for colors in (16, 256):
        ours = unseeded(lambda count: reduce(photo, count).image, colors)
        peer = unseeded(photo.quantize, colors, Image.Quantize.MEDIANCUT)
        yield Race(f"quantize china.jpg, {colors} colours", ours, "median cut", peer, psnr)


def python(*arguments: object) -> None:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr.strip().rpartition("\n")[2])


def command(name: str, source: Path, scratch: Path) -> Callable[[int], None]:
    return lambda _: python(
        "-m", "keenmeans", name, source, "--out", Path(tempfile.mkdtemp(dir=scratch), "out")
    )


_COPY = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"


def segment(args: argparse.Namespace) -> Iterator[Race]:
    measures = clustered(args.rows, 4, 5, "float64") * [2, 3000, 40, 3] + [45, 60_000, 700, 60]
    table = pd.DataFrame(measures.round(2), columns=["age", "income", "spend", "score"])
    table.insert(0, "customer_id", np.arange(args.rows) + 1)
    table["region"] = np.random.default_rng(0).choice(["north", "south", "west"], args.rows)
    source = args.scratch / "customers.csv"
    table.to_csv(source, index=False)
    yield Race(
        f"keenmeans segment, {args.rows:,} rows",
        command("segment", source, args.scratch),
        "read_csv + to_csv",
        unseeded(python, "-c", _COPY, source, args.scratch / "copy.csv"),
    )


def synthetic_transactions(lines: int, path: Path) -> Path:
    random, orders = np.random.default_rng(0), lines // 20
    order = np.sort(random.integers(orders, size=lines))
    customers = 12_000 + (random.random(orders) ** 2 * orders / 5).astype(int)
    minutes = pd.to_timedelta(order * (525_600 // orders), unit="min")
    columns = {
        "InvoiceNo": 500_000 + order,
        "Quantity": random.geometric(0.15, lines),
        "InvoiceDate": pd.Timestamp("2024-01-01") + minutes,
        "UnitPrice": random.lognormal(1, 0.8, lines).round(2),
        "CustomerID": customers[order],
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def rfm(args: argparse.Namespace) -> Iterator[Race]:
    source = args.retail or synthetic_transactions(args.rows // 2, args.scratch / "log.csv")
    script = Path(__file__).with_name("rfm_by_hand.py")
    peer = unseeded(python, script, source, args.scratch / "rfm.csv")
    ours = command("rfm", source, args.scratch)
    yield Race(f"keenmeans rfm {source.name}", ours, script.name, peer)


def help_text(_: argparse.Namespace) -> Iterator[Race]:
    yield Race("keenmeans --help", unseeded(python, "-m", "keenmeans", "--help"))


FEATURES = {
    "sparse": sparse_text,
    "minibatch": minibatch,
    "cosine": cosine,
    "small": small,
    "scores": scores,
    "choose_k": choose_k,
    "quantize": quantize,
    "segment": segment,
    "rfm": rfm,
    "help": help_text,
}


def report(race: Race, table: Table) -> None:
    ours, our_quality = race.run(race.ours)
    if race.peer is None:
        table.row(race.name, duration(ours), *["-"] * 5)
        return
    peer, peer_quality = race.run(race.peer)
    times = duration(ours), race.peer_name, duration(peer), f"{peer / ours:.2f}x"
    table.row(race.name, *times, our_quality, peer_quality)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=Path, help="sparse: word counts, from scipy's save_npz")
    parser.add_argument("--dense", type=Path, nargs="+", default=[], help="minibatch: .npz with X")
    parser.add_argument("--embeddings", type=Path, help="cosine: an .npz with X")
    parser.add_argument("--retail", type=Path, help="rfm: the UCI Online Retail log as CSV")
    parser.add_argument("--rows", type=int, default=1_000_000, help="the largest synthetic size")
    args = parse_with_names(parser, FEATURES)
    use_widest_openblas()
    for estimator in (keenmeans.KMeans, cluster.KMeans):
        estimator(8, max_iter=2).fit(clustered(20_000, 16, 8))

    print("Quality is the SSE, the sum of 1 - cos, the score, or for quantize the PSNR in dB.")
    header = "keenmeans", "Peer", "Peer's time", "Speed-up", "Our quality", "Peer's quality"
    table, failures = Table("Job", *header), 0
    with tempfile.TemporaryDirectory() as scratch:
        args.scratch = Path(scratch)
        for name in args.names:
            try:
                for race in FEATURES[name](args):
                    report(race, table)
            except Exception as error:  # one broken feature shouldn't cost the other figures
                table.row(name, f"failed: {error!r}", *["-"] * 5)
                failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
