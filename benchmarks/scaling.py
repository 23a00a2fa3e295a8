"""How a fit scales: with threads, with rows, and in peak memory (the last two on Linux only)."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import keenmeans
from benchmarks.asv.synthetic import clustered, fixed_iterations, structureless
from benchmarks.timing import (
    Table,
    duration,
    extra_peak_bytes,
    in_own_process,
    parse_with_names,
    seconds,
)
from keenmeans._kernels import kernels

ITERATIONS = 15
MANY_CORES = 64
# The memory promise: a share of the input, bytes a row, and O(K d), here 8 float64 copies.
INPUT_SHARE, BYTES_PER_ROW, BYTES_PER_CENTER_VALUE = 0.6, 100, 64
MB = 1e6


class Case(NamedTuple):
    n: int
    d: int
    k: int
    dtype: str
    fit: str  # "lloyd" for fixed iterations on structureless rows, else an effort on clustered ones

    def __str__(self) -> str:
        return f"{self.n:,} x {self.d} {self.dtype}, K={self.k}, {self.fit}"

    def problem(self, **options):
        if self.fit == "lloyd":
            X = structureless(self.n, self.d, self.dtype)
            options |= fixed_iterations(X[: self.k], ITERATIONS)
        else:
            X = clustered(self.n, self.d, self.k, self.dtype)
            options |= {"n_clusters": self.k, "effort": self.fit, "random_state": 0}
        keenmeans.KMeans(8, max_iter=2).fit(X[:2000])  # loads the code and starts the threads
        return partial(keenmeans.KMeans(**options).fit, X), X


LARGE = [
    Case(2_000_000, 3, 64, "float32", "lloyd"),
    Case(1_000_000, 16, 16, "float64", "lloyd"),
    Case(200_000, 128, 256, "float32", "lloyd"),
    Case(500_000, 32, 100, "float32", "plain"),
    Case(500_000, 32, 100, "float32", "auto"),
]
LONG = [  # a second or more on one thread
    Case(10_000_000, 3, 64, "float32", "lloyd"),
    Case(5_000_000, 16, 16, "float64", "lloyd"),
    Case(400_000, 128, 256, "float32", "lloyd"),
    Case(20_000_000, 3, 64, "float32", "auto"),
    Case(4_000_000, 32, 100, "float32", "auto"),
    Case(200_000, 128, 1000, "float32", "auto"),
    Case(200_000, 64, 4096, "float32", "auto"),
]
DEMANDING = [
    Case(2_000_000, 1, 8, "float32", "auto"),
    Case(40_000, 784, 64, "float32", "auto"),
    Case(200_000, 8, 4096, "float32", "lloyd"),
    Case(60_000, 64, 4096, "float32", "lloyd"),
    Case(60_000, 64, 4096, "float32", "auto"),
]


def split_time(case: Case) -> np.ndarray:
    """A fit's seconds outside the work that threads share, in work of few tasks, and in the rest.
    It is cut for MANY_CORES and run on one. A two-level fit's groups count as few tasks.
    """
    shared, moved = kernels.seconds_in_shared_jobs, np.zeros(2)

    def in_turn(work: Callable[[Any], Any], tasks: list[Any], *_: Any) -> list[Any]:
        before, began = shared(), time.perf_counter()
        results = [work(task) for task in tasks]
        if len(tasks) > 1:
            moved[:] += np.subtract(before, shared()) + np.array([time.perf_counter() - began, 0])
        return results

    fit, _ = case.problem(n_threads=MANY_CORES)
    before, began = shared(), time.perf_counter()
    with patch("keenmeans._algorithms.workshop.run_each", in_turn):
        fit()
    inside = np.subtract(shared(), before) + moved
    return np.array([time.perf_counter() - began - inside.sum(), *inside])


def threads(cases: list[Case]) -> None:
    header = "Speed-up", "Outside parallel regions", f"In regions of under {MANY_CORES} tasks"
    table = Table("Case", "1 thread", "2 threads", *header)
    for case in cases:
        one, two = (seconds(case.problem(n_threads=count)[0], 4, most=3) for count in (1, 2))
        with patch.dict(os.environ, OMP_THREAD_LIMIT="1"):
            times = in_own_process(split_time, case)
        shares = (f"{share:.1%}" for share in times[:2] / times.sum())
        table.row(case, duration(one), duration(two), f"{one / two:.2f}x", *shares)


def footprint(case: Case, timed: bool) -> tuple[int, int, float]:
    """The input's bytes, a fit's extra peak bytes, and its time."""
    fit, X = case.problem()
    return X.nbytes, extra_peak_bytes(fit), seconds(fit, most=3) if timed else 0.0


def rows(cases: list[Case]) -> None:
    header = "Time at a tenth", "Time", "Growth", "Extra MB at a tenth", "Extra MB", "Growth"
    table = Table("Case", *header)
    for case in cases:
        _, few_bytes, few = in_own_process(footprint, case._replace(n=case.n // 10), True)
        _, all_bytes, full = in_own_process(footprint, case, True)
        times = duration(few), duration(full), f"{full / few:.1f}x"
        sizes = f"{few_bytes / MB:.1f}", f"{all_bytes / MB:.1f}"
        table.row(case, *times, *sizes, f"{all_bytes / few_bytes:.1f}x" if few_bytes else "-")


def memory(cases: list[Case]) -> None:
    table = Table("Case", "Input MB", "Extra peak MB", "Promised MB", "Kept")
    for case in cases:
        size, extra, _ = in_own_process(footprint, case, False)
        limit = INPUT_SHARE * size + BYTES_PER_ROW * case.n
        limit += BYTES_PER_CENTER_VALUE * case.k * case.d
        sizes = (f"{value / MB:.1f}" for value in (size, extra, limit))
        table.row(case, *sizes, "yes" if extra <= limit else "NO")


def main() -> None:
    parts = {
        "threads": (threads, LONG),
        "rows": (rows, LARGE),
        "memory": (memory, LARGE + DEMANDING),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the cases whose description contains this")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the rows")
    args = parse_with_names(parser, parts)
    for name in args.names:
        run, cases = parts[name]
        run([c._replace(n=int(c.n * args.scale)) for c in cases if args.only in str(c)])


if __name__ == "__main__":
    main()
