"""The geometry of the report's charts. The template draws them, as SVG."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from keenmeans._tables.preparing.treatment import Measure
from keenmeans._tables.wording import number

# Narrow enough that the text is still legible when a phone shrinks the chart.
WIDTH, LEFT, RIGHT, TOP, BELOW = 420, 66, 408, 10, 46
LINE_HEIGHT, SCATTER_HEIGHT = 230, 360
LOG_TICKS_FROM = 5  # log units; a shorter axis is nearly linear, and takes even ticks
MARGIN = 0.05  # of an axis's range, at each end
TICK_SPACING = 0.13  # of an axis's length, so that labels never touch


@dataclass(frozen=True)
class Axis:
    """A title, a range of coordinates, and labelled ticks within it."""

    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]] = field(default_factory=list)

    def share(self, values: np.ndarray | float) -> np.ndarray:
        return (np.asarray(values) - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Chart:
    """Two axes laid out on a canvas."""

    x: Axis
    y: Axis
    height: int
    width, left, right, top = WIDTH, LEFT, RIGHT, TOP

    @property
    def bottom(self) -> int:
        return self.height - BELOW

    def across(self, x: np.ndarray | float) -> np.ndarray:
        return (LEFT + self.x.share(x) * (RIGHT - LEFT)).round(1)

    def up(self, y: np.ndarray | float) -> np.ndarray:
        return (self.bottom - self.y.share(y) * (self.bottom - TOP)).round(1)

    def place(self, points: np.ndarray) -> list[list[float]]:
        return np.column_stack([self.across(points[:, 0]), self.up(points[:, 1])]).tolist()


def bare_axis(title: str, values: np.ndarray) -> Axis:
    margin = MARGIN * (np.ptp(values) or max(1.0, abs(values[0])))
    return Axis(title, values.min() - margin, values.max() + margin)


def curve(title: str, ks: np.ndarray, values: np.ndarray) -> tuple[Chart, np.ndarray]:
    """A chart of a score against the number of segments, and its points."""
    points = np.column_stack([ks, values])[np.isfinite(values)]
    x = _with_ticks(bare_axis("Number of segments", ks), ks, ks, spacing=0.0)
    y = bare_axis(title, np.append(points[:, 1], 0.0))
    ticks = _round_values(y.low, y.high)
    return Chart(x, _with_ticks(y, ticks, ticks), LINE_HEIGHT), points


def measure_axis(measure: Measure, scaled: np.ndarray) -> Axis:
    """An axis over treated values, labelled in the column's own units."""
    logged = measure.log_unit is not None
    axis = bare_axis(measure.name + (" (log scale)" if logged else ""), scaled)
    low, high = measure.unscale(np.array([axis.low, axis.high]))
    ticks = _round_values(low, high)
    if measure.log_unit is not None and max(-low, high) > LOG_TICKS_FROM * measure.log_unit:
        decades = np.arange(np.floor(np.log10(measure.log_unit)), np.log10(max(-low, high)))
        sizes = np.outer([1, 3, 2, 5], 10**decades).ravel()
        ticks = np.concatenate([[0], np.column_stack([sizes, -sizes]).ravel()])
    return _with_ticks(axis, measure.scale(ticks, cap=False), ticks)


def principal_plane(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the two directions of greatest spread, and the share of variance along each."""
    mean = X.mean(axis=0)
    _, spreads, directions = np.linalg.svd(X - mean, full_matrices=False)
    plane = directions[:2]
    plane *= np.sign(plane[[0, 1], np.abs(plane).argmax(axis=1)])[:, np.newaxis]
    return mean, plane, spreads[:2] ** 2 / ((spreads**2).sum() or 1.0)


def _round_values(low: float, high: float) -> np.ndarray:
    least = (high - low) * TICK_SPACING * 1.01 or 1.0
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step


def _with_ticks(
    axis: Axis, places: np.ndarray, values: np.ndarray, spacing: float = TICK_SPACING
) -> Axis:
    """Add the ticks that fit, preferring the earlier ones."""
    ticks: list[tuple[float, str]] = []
    for place, value in zip(places, values, strict=True):
        shares = sorted(float(axis.share(at)) for at in [place, *(at for at, _ in ticks)])
        if axis.low <= place <= axis.high and all(b - a >= spacing for a, b in pairwise(shares)):
            ticks.append((place, _short(value)))
    return Axis(axis.title, axis.low, axis.high, ticks)


def _short(value: float) -> str:
    for size, suffix in [(1e9, "bn"), (1e6, "M"), (1e3, "k")]:
        if max(size, 1e4) <= abs(value) < 1e12:
            return f"{value / size:g}{suffix}"
    return number(value)
