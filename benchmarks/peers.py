"""Time keenmeans beside the peers that are installed; benchmarks/README.md gives the method."""

import argparse
import csv
import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits, load_sample_image
from sklearn.feature_extraction.image import extract_patches_2d

from benchmarks.asv.synthetic import clustered, structureless
from benchmarks.contenders import FLOAT32_ONLY, JOBS, Result, run_contender
from benchmarks.interpreters import call_in, find_python
from benchmarks.timing import Table, duration, parse_with_names, summary, use_widest_openblas

MOST_SEEDS = 9
# Objectives this close count as equal.
SAME_SSE = 0.002
SAME_SILHOUETTE = 1e-4


def source_rows(source: str, k: int, folder: Path) -> np.ndarray:
    kind, _, shape = source.partition(":")
    if kind in ("clustered", "structureless"):
        n, d = map(int, shape.split("x"))
        return clustered(n, d, k, float) if kind == "clustered" else structureless(n, d, float)
    if source == "digits":
        return load_digits().data
    if source == "china":
        return load_sample_image("china.jpg").reshape(-1, 3)
    if source == "patches":
        photo = load_sample_image("china.jpg")
        patches = extract_patches_2d(photo, (12, 12), max_patches=30_000, random_state=0)
        return patches.reshape(len(patches), -1)
    return np.load(folder / source)["X"]


def load(case: dict[str, str], folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """A case's rows, and K distinct ones to start from."""
    k, random = int(case["k"]), np.random.default_rng(0)
    X = source_rows(case["file"], k, folder).astype(np.float64)
    if case["transform"] == "standardize":
        spread = X.std(axis=0)
        X = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)
    elif case["transform"] == "rotate":  # the same distances, but no longer small integers
        X = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(X.shape[1],) * 2))[0]
    elif case["transform"] != "none":
        raise ValueError(f"unknown transform {case['transform']!r}")
    X = np.ascontiguousarray(X, dtype=case["dtype"])
    pool = np.unique(X[random.permutation(len(X))[: 40 * k]], axis=0)
    return X, pool[random.choice(len(pool), k, replace=False)]


def is_as_good(job: str, ours: Result, peer: Result) -> bool:
    if job == "silhouette":
        return abs(ours.quality - peer.quality) < SAME_SILHOUETTE
    if job == "lloyd":
        return abs(ours.quality / peer.quality - 1) <= SAME_SSE
    # The same seeds run the same algorithm, so under "plain" only rounding can part the two.
    return job == "plain" or ours.quality <= peer.quality * (1 + SAME_SSE)


def run_case(
    job: str, pythons: dict[str, str], X: np.ndarray, start: np.ndarray, budget: float
) -> dict[str, Result]:
    results, most = {}, MOST_SEEDS
    with tempfile.TemporaryDirectory() as folder:
        rows_file = Path(folder, "X.npy")
        np.save(rows_file, X)
        for name in reversed(pythons):  # peers first: under "plain" they set the seeds
            if X.dtype == np.float32 or name not in FLOAT32_ONLY:
                result = call_in(
                    pythons[name], run_contender, job, name, rows_file, start, budget, most
                )
                results[name] = result
                if job == "plain":
                    budget, most = math.inf, result.seeds
    return results


def closest_peer_ratio(job: str, results: dict[str, Result]) -> float | None:
    """Each peer's time over our quickest result that is as good (else 0), and the least of them."""
    ours = [result for name, result in results.items() if JOBS[job][name].is_ours]
    ratios = [
        max((peer.seconds / our.seconds for our in ours if is_as_good(job, our, peer)), default=0)
        for name, peer in results.items()
        if not JOBS[job][name].is_ours
    ]
    return min(ratios, default=None)


def pythons_for(job: str, peers: list[str] | None) -> dict[str, str]:
    """The Python that runs each contender. A peer that did not load is named, with the reason."""
    pythons = {}
    for name, contender in JOBS[job].items():
        if contender.is_ours:
            pythons[name] = sys.executable
        elif not peers or name in peers:
            python, failures = find_python(contender.module)
            if python:
                pythons[name] = python
            if failures:
                outcome = "It runs in this Python." if python else "It is left out."
                print(f"Could not load {name}: {failures}. {outcome}")
    return pythons


def run_job(job: str, cases: list[dict[str, str]], args: argparse.Namespace) -> None:
    print(f"\n## {job}\n\nEach cell is the time, then the SSE or score.")
    pythons = pythons_for(job, args.peers)
    names = list(pythons)
    table, ratios = Table("Data", "n x d", "K", "dtype", *names, "Closest peer"), []
    for case in cases:
        X, start = load(case, args.cases.parent)
        results = run_case(job, pythons, X, start, args.budget)
        cells = {name: f"{duration(r.seconds)}, {r.quality:.5g}" for name, r in results.items()}
        ratio = closest_peer_ratio(job, results)
        verdict = "no peer" if ratio is None else f"{ratio:.1f}x" if ratio else "not as good"
        shape = f"{len(X):,} x {X.shape[1]}"
        label = Path(case["file"]).stem.partition(":")[0]
        table.row(label, shape, len(start), X.dtype, *(cells.get(n, "-") for n in names), verdict)
        if ratio is not None:
            ratios.append(ratio)
    reached = [ratio for ratio in ratios if ratio]
    figures = f": {summary(reached)}" if reached else ""
    print(f"\n{len(reached)} of {len(ratios)} cases reached every peer's quality{figures}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_name("cases.csv"))
    parser.add_argument("--only", default="", help="the cases whose file name contains this")
    peers = {name for job in JOBS.values() for name, c in job.items() if not c.is_ours}
    parser.add_argument("--peers", nargs="+", choices=sorted(peers), help="default: all")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds for one measurement")
    args = parse_with_names(parser, JOBS)
    with args.cases.open() as table:
        cases = [case for case in csv.DictReader(table) if args.only in case["file"]]
    if not cases:
        sys.exit(f"No case in {args.cases} matches {args.only!r}.")
    use_widest_openblas()
    for job in args.names:
        run_job(job, cases, args)


if __name__ == "__main__":
    main()
