"""Outlier scores: the distance to the nearest centre that stands for many rows.

Plain k-means gives an extreme row a centre of its own, and so a distance of zero. Small clusters
are therefore set aside, as in the cluster-based local outlier factor (He, Xu and Deng 2003), and
the centres they took are fitted again to the other rows.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from keenmeans._algorithms.functions import k_means, nearest_centers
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
# Evenly spaced draws, this many a cluster, meet every row heavy enough to be ordinary alone.
PROBES_PER_CLUSTER = 50


@dataclass(frozen=True, eq=False)
class OutlierModel:
    """The centres of the ordinary clusters."""

    centers: np.ndarray

    def scores(self, X: ArrayLike) -> np.ndarray:
        """Each row's distance to the nearest ordinary centre: higher is more unusual."""
        return np.sqrt(nearest_centers(self._checked(X), self.centers)[1])

    def deviations(self, X: ArrayLike) -> np.ndarray:
        """Each row minus its nearest ordinary centre, which shows the columns behind a score."""
        rows = self._checked(X)
        return rows - self.centers[nearest_centers(rows, self.centers)[0]]

    def _checked(self, X: ArrayLike) -> np.ndarray:
        rows = as_dense(X)
        if rows.shape[1] != self.centers.shape[1]:
            raise ValueError(
                f"X has {rows.shape[1]} features, but the model was fitted on "
                f"{self.centers.shape[1]}."
            )
        return rows


def fit_outlier_model(
    X: ArrayLike,
    n_clusters: int,
    *,
    sample_weight: ArrayLike | None = None,
    random_state: Any = None,
) -> OutlierModel:
    """Describe the ordinary rows of X by at most `n_clusters` centres."""
    rows = as_dense(X)
    if not isinstance(n_clusters, Integral) or n_clusters < 1:
        raise ValueError(f"n_clusters must be a positive integer, not {n_clusters!r}.")
    if n_clusters > len(rows):
        raise ValueError(f"n_samples={len(rows)} should be >= n_clusters={n_clusters}.")
    given = as_weights(sample_weight, len(rows))
    weights = np.ones(len(rows)) if given is None else given
    if not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero number.")
    random = as_random_state(random_state)

    for _ in range(MOST_FITS):
        k = _supported_clusters(rows, weights, n_clusters)
        centers, labels, _ = k_means(rows, k, sample_weight=weights, random_state=random)
        ordinary = _ordinary_clusters(labels, weights, k)
        weights = weights * ordinary[labels]
        if ordinary.all():
            break
    return OutlierModel(_recentred_without_strays(rows, weights, centers[ordinary]))


def _supported_clusters(rows: np.ndarray, weights: np.ndarray, n_clusters: int) -> int:
    """`n_clusters`, or fewer where that many could not all be distinct and ordinary."""
    running = np.cumsum(weights)
    marks = np.linspace(0, running[-1], PROBES_PER_CLUSTER * n_clusters, endpoint=False)
    probes = np.unique(np.searchsorted(running, marks, side="right"))
    distinct = len(np.unique(rows[probes], axis=0))
    pairs = int(min(running[-1] / (2 * weights[weights > 0].min()), n_clusters))
    return max(1, min(distinct, pairs))


def _ordinary_clusters(labels: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    sizes = np.bincount(labels, weights, k)
    present = weights[weights > 0]
    share = np.clip(k / np.sqrt(len(present)), *ORDINARY_SHARES)
    large = (sizes >= share * sizes.mean()) & (sizes > present.min())
    return large | (sizes == sizes.max())


def _recentred_without_strays(
    rows: np.ndarray, weights: np.ndarray, centers: np.ndarray
) -> np.ndarray:
    labels, squared = nearest_centers(rows, centers)
    sizes, errors = (np.bincount(labels, w, len(centers)) for w in (weights, weights * squared))
    near = squared * sizes[labels] <= STRAY_RADII**2 * errors[labels]
    return k_means(rows, len(centers), sample_weight=weights * near, init=centers, n_init=1)[0]
