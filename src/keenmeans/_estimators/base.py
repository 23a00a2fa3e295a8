"""What the k-means estimators share: using fitted centres, and scikit-learn's bookkeeping."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import AutoRequestMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._algorithms.parameters import check_parameters
from .._rows.base import Rows
from .._rows.checks import FLOAT64, LARGEST, Floats, check_values, for_kernels, is_dask
from .._rows.opening import assignment_of, open_rows
from .storage import StoredEstimator


class CenterModel(
    AutoRequestMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    ClusterMixin,
    StoredEstimator,
):
    cluster_centers_: NDArray[Any]
    labels_: Any
    n_features_in_: int
    metric = "euclidean"
    trim = 0.0
    n_threads: int | None = None

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and return each row's distance to each centre."""
        rows, centers = self.fit(X, sample_weight=sample_weight)._open(X)
        return rows.transform(centers)

    def predict(self, X: Any) -> Any:
        """The index of each row's nearest centre; ties go to the lowest."""
        rows, centers = self._open(X)
        return rows.predict(centers)

    def transform(self, X: Any) -> Any:
        """Each row's distance to each centre: Euclidean, or 1 - cos."""
        rows, centers = self._open(X)
        return rows.transform(centers)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X under the fitted centres."""
        rows, centers = self._open(X, sample_weight)
        return -assignment_of(rows, self.trim).labelling(centers).inertia

    def _open(self, X: Any, sample_weight: Any = None) -> tuple[Rows, Floats]:
        """Rows that match the fitted columns, and the centres as they are now."""
        if not hasattr(self, "cluster_centers_"):
            check_is_fitted(self, "cluster_centers_")
        if self.n_threads is not None:
            check_parameters(type(self).__name__, {"n_threads": self.n_threads})
        self._match_names(X, reset=False)
        rows = open_rows(X, sample_weight, self.metric == "cosine", self.n_threads)
        centers = for_kernels(self.cluster_centers_, FLOAT64)
        if centers.ndim != 2 or not centers.size:
            raise ValueError(f"cluster_centers_ must be a matrix, not of shape {centers.shape}.")
        if rows.shape[1] != centers.shape[1]:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{centers.shape[1]} features as input."
            )
        if not abs(centers).max() <= LARGEST:
            check_values(centers, "cluster_centers_")
        return rows, centers

    def _adopt(self, X: Any, centers: NDArray[Any]) -> None:
        """Take on new centres and X's column names. Call it last: a failed fit changes nothing."""
        self._match_names(X, reset=True)
        self.cluster_centers_ = centers
        self._n_features_out, self.n_features_in_ = centers.shape

    def _match_names(self, X: Any, reset: bool) -> None:
        """Check X's column names against the fitted ones, or with `reset` take them on."""
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            # scikit-learn sees no names in a Dask frame, but does in its empty pandas model.
            named = X._meta if is_dask(X) and hasattr(X, "columns") else X
            validate_data(self, named, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
