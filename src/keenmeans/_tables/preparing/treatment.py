"""How a measure becomes a coordinate: fill, log, cap, then z-score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keenmeans._tables.wording import count, number

STRONG_SKEW = 1.0  # the usual rule of thumb for "highly skewed"
CAP_DEVIATIONS = 5.0  # normal data never reach it; a mistyped value does
FEWEST_TO_CAP = 8  # fewer values give no spread to trust
LOG_UNIT_QUANTILE = 0.05  # low, so that nearly all values are on the log's curved part
TAIL_SHARE = 0.01  # left out at each end when judging where a column's values belong


@dataclass(frozen=True)
class Measure:
    """The fitted treatment of one column. `low`, `high`, `mean` and `std` follow the log."""

    name: str
    fill: float
    log_unit: float | None
    low: float | None
    high: float | None
    mean: float
    std: float
    # For a level of a category or the days since a date, the column that it comes from.
    source: str | None = None
    level: str | None = None
    pooled: bool = False  # the level stands for every value without a measure of its own
    before: str | None = None  # the day that dates are counted to
    runs_later: bool = False  # some fitted dates were after that day

    @property
    def column(self) -> str:
        return self.name if self.source is None else self.source

    def scale(self, values: np.ndarray, *, cap: bool = True) -> np.ndarray:
        logged = _logged(np.where(np.isnan(values), self.fill, values), self.log_unit)
        return ((_capped(logged, self.low, self.high) if cap else logged) - self.mean) / self.std

    def unscale(self, scaled: np.ndarray) -> np.ndarray:
        logged = scaled * self.std + self.mean
        if self.log_unit is None:
            return logged
        return np.sign(logged) * np.expm1(np.abs(logged)) * self.log_unit

    def describe(self, values: np.ndarray) -> str:
        """Say what the treatment does to these values."""
        steps = []
        if n_missing := int(np.isnan(values).sum()):
            steps.append(f"{n_missing:,} missing filled with {number(self.fill)}")
        if self.log_unit is not None:
            steps.append("log")
        if n_capped := int((self.scale(values) != self.scale(values, cap=False)).sum()):
            steps.append(f"{count(n_capped, 'extreme value')} capped")
        return ", ".join([*steps, "not scaled" if (self.mean, self.std) == (0, 1) else "z-score"])


def fit_measure(
    name: str,
    values: np.ndarray,
    *,
    fill: float | None = None,
    log_unit: float | None = None,
    cap: bool = True,
    standardize: bool = True,
) -> Measure:
    """Fit a column's treatment. Missing values become `fill`, by default the median."""
    present = values[~np.isnan(values)]
    if not len(present):
        raise ValueError(f"column {name!r} is empty")
    fill = float(np.median(present) if fill is None else fill)
    low, high = _caps(_logged(present, log_unit)) if cap else (None, None)
    treated = Measure(name, fill, log_unit, low, high, 0.0, 1.0).scale(values)
    if not standardize:
        return Measure(name, fill, log_unit, low, high, 0.0, 1.0)
    std = float(treated.std()) if np.ptp(treated) else 0.0
    return Measure(name, fill, log_unit, low, high, float(treated.mean()), std or 1.0)


def is_skewed(values: np.ndarray) -> bool:
    """Whether the column has a long right tail, and not merely a few stray values."""
    present = values[~np.isnan(values)]
    if not len(present):
        return False
    usual = present[_capped(present, *_caps(present)) == present]
    spread = usual.std()
    scores = (usual - usual.mean()) / (spread or 1)
    return bool(spread > 0 and np.mean(scores * scores * scores) > STRONG_SKEW)  # a power is slow


def natural_log_unit(values: np.ndarray) -> float:
    """The size below which the log turns linear, so zeros and negatives stay near the rest."""
    sizes = np.abs(values[(values != 0) & ~np.isnan(values)])
    if not len(sizes):
        return 1.0
    return float(np.quantile(sizes, 0.5 if (values < 0).any() else LOG_UNIT_QUANTILE))


def scale_all(
    measures: Sequence[Measure], columns: Sequence[np.ndarray], *, cap: bool = True
) -> np.ndarray:
    """Return the matrix that k-means sees."""
    return np.column_stack([m.scale(v, cap=cap) for m, v in zip(measures, columns, strict=True)])


def standardized(points: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Express points in standard deviations of X, whose columns may have been left unscaled."""
    spread = X.std(axis=0)
    return (points - X.mean(axis=0)) / np.where(spread > 0, spread, 1.0)


def _logged(values: np.ndarray, unit: float | None) -> np.ndarray:
    return values if unit is None else np.sign(values) * np.log1p(np.abs(values) / unit)


def _capped(values: np.ndarray, low: float | None, high: float | None) -> np.ndarray:
    return np.clip(values, -np.inf if low is None else low, np.inf if high is None else high)


def _caps(values: np.ndarray) -> tuple[float | None, float | None]:
    """Limits set from the bulk of the values, so that a wild one cannot widen them."""
    n_tail = int(np.ceil(TAIL_SHARE * len(values)))
    bulk = np.sort(values)[n_tail:-n_tail]
    if len(bulk) < FEWEST_TO_CAP or bulk[0] == bulk[-1]:
        return None, None
    reach = CAP_DEVIATIONS * bulk.std()
    return float(min(bulk.mean() - reach, bulk[0])), float(max(bulk.mean() + reach, bulk[-1]))
