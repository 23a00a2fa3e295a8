"""The scikit-learn face of the outlier model."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from keenmeans._algorithms.outliers import OutlierModel, fit_outlier_model
from keenmeans._rows.checks import as_weights

# Tukey's fence, as in a box plot: interquartile ranges above the third quartile.
FENCE = 1.5


class KMeansOutlierDetector(OutlierMixin, BaseEstimator):
    """Flag the rows that lie far from every ordinary cluster.

    Small clusters are not ordinary, so an outlier can't hide by getting a centre of its own.
    Distances are Euclidean: put the columns on one scale first.

    Parameters
    ----------
    n_clusters : int, default=8
        The most centres that describe the ordinary rows.
    contamination : "auto" or float in (0, 0.5], default="auto"
        The share of the training weight to flag. "auto" flags distances more than 1.5
        interquartile ranges above the third quartile, about 1% of clean Gaussian clusters.
    random_state : int, RandomState or None, default=None
        Seeds the clustering.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (at most n_clusters, n_features)
        The centres of the ordinary clusters.
    offset_ : float
        `decision_function` is `score_samples` minus this.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "contamination": [StrOptions({"auto"}), Interval(Real, 0, 0.5, closed="right")],
        "random_state": ["random_state"],
    }

    def __init__(
        self, n_clusters: int = 8, *, contamination: float | str = "auto", random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.contamination = contamination
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the ordinary clusters of X and the distance past which a row is an outlier."""
        self._validate_params()
        rows = self._rows(X, reset=True)
        weights = as_weights(sample_weight, len(rows))
        model = fit_outlier_model(
            rows, self.n_clusters, sample_weight=weights, random_state=self.random_state
        )
        self.offset_ = -self._threshold(model.scores(rows), weights)
        self.cluster_centers_ = model.centers
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Minus the distance to the nearest ordinary centre: lower is more unusual."""
        return -self._model().scores(self._rows(X))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Negative for outliers, otherwise zero or positive."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """-1 for outliers and 1 for the other rows."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def deviations(self, X: ArrayLike) -> np.ndarray:
        """Each row minus its nearest ordinary centre, which shows the columns behind a score."""
        return self._model().deviations(self._rows(X))

    def _model(self) -> OutlierModel:
        check_is_fitted(self, "cluster_centers_")
        return OutlierModel(self.cluster_centers_)

    def _rows(self, X: ArrayLike, reset: bool = False) -> np.ndarray:
        return validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], order="C")

    def _threshold(self, distances: np.ndarray, weights: np.ndarray | None) -> float:
        def quantile(share: float) -> float:
            return float(np.quantile(distances, share, weights=weights, method="inverted_cdf"))

        if not isinstance(self.contamination, str):
            return quantile(1 - self.contamination)
        upper = quantile(0.75)
        return upper + FENCE * (upper - quantile(0.25))
