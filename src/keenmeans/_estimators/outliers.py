"""The scikit-learn face of the outlier model."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin
from sklearn.utils.metadata_routing import AutoRequestMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from keenmeans._algorithms.outliers import OutlierModel, fit_outlier_model
from keenmeans._estimators.storage import StoredEstimator
from keenmeans._rows.checks import as_dense


class KMeansOutlierDetector(AutoRequestMixin, OutlierMixin, StoredEstimator):
    """Flag the rows that lie far from every ordinary cluster.

    Small clusters are not ordinary, so an outlier can't hide by getting a centre of its own.
    Distances are Euclidean: put the columns on one scale first.

    Parameters
    ----------
    n_clusters : int, default=8
        The most centres that describe the ordinary rows.
    contamination : "auto" or float in (0, 0.5], default="auto"
        The share of the training weight to flag. "auto" flags distances more than 1.5
        interquartile ranges above the third quartile, or 0.5 to 5% of clean Gaussian rows,
        but no common value and no sizeable group as a whole.
    random_state : int, RandomState or None, default=None
        Seeds the clustering.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (at most n_clusters, n_features)
        The centres of the ordinary clusters.
    offset_ : float
        `decision_function` is `score_samples` minus this.
    """

    def __init__(
        self, n_clusters: int = 8, *, contamination: float | str = "auto", random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.contamination = contamination
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the ordinary clusters of X and the distance past which a row is an outlier.

        `sample_weight` gives each row a weight of zero or more. `y` is ignored.
        """
        model = fit_outlier_model(
            X,
            self.n_clusters,
            contamination=self.contamination,
            sample_weight=sample_weight,
            random_state=self.random_state,
        )
        # Nothing is stored before this, so a failed fit leaves the last one usable.
        validate_data(self, X, reset=True, skip_check_array=True)
        self.cluster_centers_, self.offset_ = model.centers, -model.threshold
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Minus the distance from each row of X to its nearest ordinary centre: low is unusual."""
        return -self._model().scores(self._rows(X))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Negative for the outliers of X, otherwise zero or positive."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """-1 for the outliers of X and 1 for its other rows."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def deviations(self, X: ArrayLike) -> np.ndarray:
        """Each row of X minus its nearest ordinary centre: the columns behind its score."""
        return self._model().deviations(self._rows(X))

    def _model(self) -> OutlierModel:
        check_is_fitted(self, "cluster_centers_")
        return OutlierModel(self.cluster_centers_, -self.offset_)

    def _rows(self, X: ArrayLike) -> np.ndarray:
        # Wrong names come first, as they explain the NaN of a reindexed frame.
        if hasattr(X, "columns"):
            validate_data(self, X, reset=False, skip_check_array=True)
            return as_dense(X)
        return validate_data(self, as_dense(X), reset=False, skip_check_array=True)
