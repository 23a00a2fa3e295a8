"""Outlier scores: the distance to the nearest centre that stands for many rows.

Plain k-means gives an extreme row a centre of its own, and so a distance of zero. Small clusters
are therefore set aside, as in the cluster-based local outlier factor (He, Xu and Deng 2003), and
the centres they took are fitted again to the other rows. A weight counts as repeats of its row.
"""

from dataclasses import dataclass
from math import hypot
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from keenmeans._algorithms.functions import k_means, nearest_centers
from keenmeans._algorithms.parameters import RULES, Rule, among, check_parameters, either
from keenmeans._algorithms.tally import tally
from keenmeans._rows.checks import as_dense, as_random_state, as_weights

# An ordinary cluster holds sqrt(n) average rows, kept between these shares of the average cluster.
# A tenth alone let clumps of outliers pass in small tables (ROC AUC 0.76 against 0.91 on wine),
# and a half alone would flag real minorities of hundreds of rows in large ones.
ORDINARY_SHARES = (0.1, 0.5)
# Heavy tails yield new small clusters at every refit, so the peeling needs an end.
MOST_FITS = 3
# Rows this many RMS radii out don't pull on their centre. By Chebyshev's inequality they hold at
# most a ninth of a cluster's weight, so no cluster empties.
STRAY_RADII = 3.0
# The fit copies this many distinct rows a centre at most: 1,000 for the least ordinary cluster.
ROWS_PER_CENTER = 10_000
# Tukey's fence, as in a box plot: interquartile ranges above the third quartile.
FENCE = 1.5
# Beside common values, the other rows are a population, not exceptions, from this share and this
# number up. Both are judgements: a tenth is heavy contamination, and quartiles need a few rows.
VARIED_SHARE, VARIED_ROWS = 0.1, 10
# Rows that repeat or form groups are no exceptions from this share up, the usual meaning of rare.
RARE_SHARE = 0.05
# Each group looked for among the far rows costs a small fit, hence a limit.
MOST_GROUPS = 4
# A group's centre is this many radii from any other, where the radius holds this share of its rows.
# Slices of evenly scattered noise are 2.2 radii apart at most.
GROUP_RADII, RADIUS_QUANTILE = 3.0, 0.9
# A mean of equal values, or a value computed in two ways, is off by a few units in the last place.
ROUNDING_UNITS = 4

_SHARE = Rule(
    lambda value: isinstance(value, Real) and 0 < float(value) <= 0.5,
    "a float in the range (0.0, 0.5]",
)
_RULES = RULES | {"contamination": either(among("auto"), _SHARE)}


@dataclass(frozen=True, eq=False)
class OutlierModel:
    """The centres of the ordinary clusters, and the score above which a row is an outlier."""

    centers: np.ndarray
    threshold: float

    def scores(self, X: ArrayLike) -> np.ndarray:
        """Each row's distance to the nearest ordinary centre: higher is more unusual."""
        return _nearest(as_dense(X), self.centers)[1]

    def deviations(self, X: ArrayLike) -> np.ndarray:
        """Each row minus its nearest ordinary centre, which shows the columns behind a score."""
        rows = as_dense(X)
        return rows - self.centers[nearest_centers(rows, self.centers)[0]]


class _Values(NamedTuple):
    """The distinct rows of a table."""

    rows: np.ndarray
    weights: np.ndarray
    unit: float  # the weight of a lone row
    common: np.ndarray  # repeated often enough to be an ordinary cluster alone
    typical: np.ndarray  # those that set the standards of size and distance

    @classmethod
    def of(cls, X: np.ndarray, weights: np.ndarray, n_clusters: int) -> _Values:
        rows, totals = tally(X, weights, ROWS_PER_CENTER * n_clusters)
        unit = min(1.0, weights[weights > 0].min())
        common = _are_ordinary(totals, totals.sum(), unit, n_clusters)
        # Common values take one centre each and lie on it, so by their standard every other
        # cluster would be small and every other row far.
        varied = totals[~common].sum() >= max(VARIED_SHARE * totals.sum(), VARIED_ROWS * unit)
        varied |= totals[~common & (totals > unit)].sum() >= RARE_SHARE * totals.sum()
        return cls(rows, totals, unit, common, ~common | ~varied)


def fit_outlier_model(
    X: ArrayLike,
    n_clusters: int,
    *,
    contamination: float | str = "auto",
    sample_weight: ArrayLike | None = None,
    random_state: Any = None,
) -> OutlierModel:
    """Describe the ordinary rows of X by at most `n_clusters` centres."""
    check_parameters(
        "KMeansOutlierDetector",
        {"n_clusters": n_clusters, "contamination": contamination, "random_state": random_state},
        _RULES,
    )
    rows = as_dense(X)
    if n_clusters > len(rows):
        raise ValueError(f"n_samples={len(rows)} should be >= n_clusters={n_clusters}.")
    given = as_weights(sample_weight, len(rows))
    values = _Values.of(rows, np.ones(len(rows)) if given is None else given, n_clusters)
    centers, threshold = _describe(values, n_clusters, as_random_state(random_state))
    if not isinstance(contamination, str):
        threshold = float(_quantiles(_nearest(rows, centers)[1], given, 1 - contamination))
    return OutlierModel(centers, max(threshold, _rounding_error(values.rows, centers)))


def _nearest(rows: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels, squared = nearest_centers(rows, centers)
    return labels, np.sqrt(squared)


def _describe(values: _Values, n_clusters: int, random: Any) -> tuple[np.ndarray, float]:
    """The ordinary centres, and Tukey's fence moved out where it would cut off whole groups."""
    rows, weights = values.rows, values.weights
    centers = _ordinary_centers(values, weights, n_clusters, random)
    labels, distances = _nearest(rows, centers)
    reach = _usual_reach(values, distances)
    # A loose group beside a tight one is out of reach, or was set aside slice by slice.
    far = distances > reach
    inside = np.bincount(labels, weights * ~far, len(centers))
    settled = (inside > np.bincount(labels, weights * far, len(centers))) | (inside == inside.max())
    unsettled = weights * (far | ~settled[labels])
    grouped = _groups_among(values, unsettled, centers[settled], n_clusters, random)
    if not grouped.any():
        return centers, reach
    kept = weights * (~far | grouped)
    k = _supported(kept, values, n_clusters)
    centers = k_means(rows, k, sample_weight=kept, random_state=random)[0]
    distances = _nearest(rows, centers)[1]
    return centers, max(_usual_reach(values, distances), _fence(distances, weights * grouped))


def _usual_reach(values: _Values, distances: np.ndarray) -> float:
    return max(
        _fence(distances, values.weights),
        _fence(distances, values.weights * values.typical),
        float(distances[values.common].max(initial=0)),
    )


def _supported(weights: np.ndarray, values: _Values, n_clusters: int) -> int:
    """No more centres than could all be distinct and hold two rows."""
    pairs = weights.sum() / (2 * values.unit)
    return max(1, int(np.min([n_clusters, np.count_nonzero(weights), pairs])))


def _ordinary_centers(
    values: _Values, weights: np.ndarray, n_clusters: int, random: Any
) -> np.ndarray:
    for _ in range(MOST_FITS):
        k = _supported(weights, values, n_clusters)
        centers, labels, _ = k_means(values.rows, k, sample_weight=weights, random_state=random)
        sizes = np.bincount(labels, weights, k)
        ordinary = _are_ordinary(sizes, weights[values.typical].sum(), values.unit, k)
        ordinary |= sizes == sizes.max()
        weights = weights * ordinary[labels]
        if ordinary.all():
            break
    return _recentred_without_strays(values.rows, weights, centers[ordinary])


def _groups_among(
    values: _Values, weights: np.ndarray, others: np.ndarray, n_clusters: int, random: Any
) -> np.ndarray:
    """Which of the rows with `weights` form groups, apart from each other and from `others`."""
    total = values.weights.sum()
    least = max(RARE_SHARE * total, VARIED_ROWS * values.unit)
    best = np.zeros(len(weights), bool)
    if weights.sum() < least:
        return best
    for k in range(1, min(MOST_GROUPS, n_clusters - 1) + 1):
        centers = _ordinary_centers(values, weights, k, random)
        labels, distances = _nearest(values.rows, centers)
        sizes = np.bincount(labels, weights, len(centers))
        grouped = np.zeros(len(weights), bool)
        for group in np.flatnonzero(_are_ordinary(sizes, total, values.unit, n_clusters)):
            members = weights * (labels == group)
            neighbours = np.vstack([others, np.delete(centers, group, axis=0)])
            apart = _nearest(centers[[group]], neighbours)[1][0]
            if apart >= GROUP_RADII * _quantiles(distances, members, RADIUS_QUANTILE):
                grouped |= (members > 0) & (distances <= _fence(distances, members))
        if weights[grouped].sum() >= max(least, weights[best].sum()):
            best = grouped
    return best


def _are_ordinary(sizes: np.ndarray, total: float, unit: float, k: int) -> np.ndarray:
    """Which `sizes` are large enough, where `k` clusters share a weight of `total`."""
    share = np.clip(k / np.sqrt(max(1.0, total / unit)), *ORDINARY_SHARES)
    return (sizes >= share * total / k) & (sizes > unit)


def _recentred_without_strays(
    rows: np.ndarray, weights: np.ndarray, centers: np.ndarray
) -> np.ndarray:
    labels, squared = nearest_centers(rows, centers)
    sizes, errors = (np.bincount(labels, w, len(centers)) for w in (weights, weights * squared))
    near = squared * sizes[labels] <= STRAY_RADII**2 * errors[labels]
    return k_means(rows, len(centers), sample_weight=weights * near, init=centers, n_init=1)[0]


def _fence(distances: np.ndarray, weights: np.ndarray) -> float:
    lower, upper = _quantiles(distances, weights, [0.25, 0.75])
    return float(upper + FENCE * (upper - lower))


def _quantiles(distances: np.ndarray, weights: np.ndarray | None, shares: Any) -> np.ndarray:
    return np.quantile(distances, shares, weights=weights, method="inverted_cdf")


def _rounding_error(rows: np.ndarray, centers: np.ndarray) -> float:
    """The distance that rounding alone can put between a row and its centre."""
    # A constant column adds none, however large its value.
    largest = np.abs(centers).max(axis=0)[np.ptp(rows, axis=0) > 0]
    return ROUNDING_UNITS * hypot(*np.spacing(largest).tolist())  # NumPy's varies with libm
