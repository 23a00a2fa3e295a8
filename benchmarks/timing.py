"""Timing, peak memory and Markdown tables, shared by the benchmarks."""

import argparse
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

# OpenBLAS threads spin for about 0.1 s after a call, which would slow the next contender.
LONGEST_SETTLE = 0.5
SETTLE_STEP = 0.01
# A call shorter than this is repeated within one measurement, so that the clock doesn't count.
SHORTEST_MEASUREMENT = 0.002


@dataclass(frozen=True)
class Timing:
    seconds: float
    results: list[Any]


def settle() -> None:
    """Wait until the worker threads of this process have stopped spinning."""
    for _ in range(round(LONGEST_SETTLE / SETTLE_STEP)):
        began = time.process_time()
        time.sleep(SETTLE_STEP)
        if time.process_time() - began < SETTLE_STEP / 10:
            return


def measure(call: Callable[[int], Any], budget: float = 0.3, most: int = 5) -> Timing:
    """The median time of `call(seed)` for seeds 0, 1, ..., until `budget` seconds are spent.

    The caller warms up first. The result of each seed is kept.
    """
    settle()
    times, results = [], []
    deadline = time.perf_counter() + budget
    for seed in range(most):
        began = time.perf_counter()
        for calls in count(1):  # noqa: B007
            result = call(seed)
            if (elapsed := time.perf_counter() - began) >= SHORTEST_MEASUREMENT:
                break
        times.append(elapsed / calls)
        results.append(result)
        if time.perf_counter() >= deadline:
            break
    return Timing(statistics.median(times), results)


def seconds(call: Callable[[], Any], budget: float = 0.3, most: int = 5) -> float:
    """The median time of a call that takes no seed. Its results are dropped at once."""

    def run(_: int) -> None:
        call()

    return measure(run, budget, most).seconds


def in_own_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def extra_peak_bytes(call: Callable[[], Any]) -> int:
    """How far `call` lifts the resident set above its present size (Linux only)."""

    def peak() -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    Path("/proc/self/clear_refs").write_text("5")  # resets the peak to the present size
    before = peak()
    call()
    return peak() - before


def use_widest_openblas() -> None:
    """Set the kernel of each OpenBLAS loaded from now on: faiss's misjudges new CPUs."""
    info = Path("/proc/cpuinfo")
    flags = info.read_text().split() if info.exists() else []
    if "avx2" in flags:
        wide = "avx512vl" in flags and os.environ.get("KEENMEANS_ISA") != "avx2"
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if wide else "Haswell"


def parse_with_names(parser: argparse.ArgumentParser, names: Collection[str]) -> argparse.Namespace:
    """Parse the command line, whose positional `names` select from these (default: all)."""
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(names)}; default: all")
    args = parser.parse_args()
    if unknown := set(args.names) - set(names):
        parser.error(f"unknown: {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
    args.names = args.names or list(names)
    return args


def duration(time_taken: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if time_taken >= 0.9995 * size:
            return f"{time_taken / size:.3g} {unit}"
    return f"{time_taken * 1e6:.3g} µs"


def summary(ratios: Iterable[float]) -> str:
    values = list(ratios)
    return f"worst {min(values):.2f}x, geometric mean {statistics.geometric_mean(values):.2f}x"


class Table:
    """A Markdown table, printed as its rows arrive."""

    def __init__(self, *header: object) -> None:
        print()
        self.row(*header)
        print("|" + "---|" * len(header))

    def row(self, *cells: object) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
