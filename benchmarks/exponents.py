"""Fit the four exponents of Lloyd's O(n K I d) on structureless data, and plot them."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.asv.complexity import AXES, BASE, lloyd_problem
from benchmarks.timing import Table, duration, parse_with_names, seconds


def timed_axis(factor: str) -> tuple[np.ndarray, np.ndarray]:
    times = []
    for value in AXES[factor]:
        model, X = lloyd_problem(factor, value)
        model.fit(X[:2000])
        times.append(seconds(partial(model.fit, X), most=3))
        if model.n_iter_ < model.max_iter:
            raise RuntimeError(
                f"Lloyd converged early at {factor}={value}: the times don't compare"
            )
    return np.array(AXES[factor]), np.array(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("build/exponents.png"))
    args = parse_with_names(parser, AXES)
    base = ", ".join(f"{factor} = {value:,}" for factor, value in BASE.items())
    print(f"One factor at a time, from {base}; float32.")

    figure = Figure(figsize=(3.2 * len(args.names), 3.4), layout="constrained")
    panels = figure.subplots(1, len(args.names), sharey=True, squeeze=False)[0]
    table = Table("Factor", "Range", "Time", "Exponent")
    for factor, axes in zip(args.names, panels, strict=True):
        values, times = timed_axis(factor)
        exponent, intercept = np.polyfit(np.log(values), np.log(times), 1)
        span = f"{duration(times[0])} to {duration(times[-1])}"
        table.row(factor, f"{values[0]:,} to {values[-1]:,}", span, f"{exponent:.2f}")
        axes.loglog(values, times, "o", label="measured")
        axes.loglog(values, np.exp(intercept) * values**exponent, label="fitted")
        axes.loglog(values, times[0] * values / values[0], ":", color="grey", label="exponent 1")
        axes.set(xlabel=factor, title=f"exponent {exponent:.2f}")
        axes.set_xticks(values[::2], [f"{value:,}" for value in values[::2]])
        axes.set_xticks([], minor=True)
    panels[0].set_ylabel("seconds")
    panels[0].legend()
    args.plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(args.plot, dpi=120)
    print(f"\nPlot: {args.plot}")


if __name__ == "__main__":
    main()
