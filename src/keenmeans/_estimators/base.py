"""What the k-means estimators share: using fitted centres, and scikit-learn's bookkeeping."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import AutoRequestMixin
from sklearn.utils.validation import validate_data

from .._algorithms.parameters import check_parameters
from .._kernels import kernels, thread_count
from .._rows.base import Rows
from .._rows.checks import Floats, is_dask, result_dtype
from .._rows.foreign import as_numpy, vector_column
from .._rows.memory import as_reported
from .._rows.opening import assignment_of, open_rows
from .._rows.prepared import FEW_ROWS, Prepared, prepare_copy
from .storage import StoredEstimator

_CENTERS = "cluster_centers_"


class CenterModel(
    AutoRequestMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    ClusterMixin,
    StoredEstimator,
):
    labels_: Any
    n_features_in_: int
    metric = "euclidean"
    trim = 0.0
    n_threads: int | None = None

    @property
    def cluster_centers_(self) -> NDArray[Any]:
        """One centre to a row. An edit or a replacement takes effect at the next call."""
        state = self.__dict__
        if _CENTERS not in state:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {_CENTERS!r}")
        centers: NDArray[Any] = state[_CENTERS]
        self._get_watch().unseal()
        return centers

    @cluster_centers_.setter
    def cluster_centers_(self, centers: NDArray[Any]) -> None:
        self.__dict__.update(cluster_centers_=centers, _watch=kernels.Watch(_CENTERS))

    @cluster_centers_.deleter
    def cluster_centers_(self) -> None:
        self.cluster_centers_  # noqa: B018 (raises if there are none)
        del self.__dict__[_CENTERS], self.__dict__["_watch"]

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit X, and return `labels_`. `y` and `sample_weight` are as for `fit`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit X, and return each row's distance to each centre.

        `y` and `sample_weight` are as for `fit`.
        """
        rows, centers = self.fit(X, sample_weight=sample_weight)._open(X)
        return rows.transform(centers)

    def predict(self, X: Any) -> Any:
        """The index of the nearest centre to each row of X; ties go to the lowest."""
        prepared = self._prepared()
        if self._is_plain(X) and len(X) <= prepared.most_rows:
            labels = prepared.search.ask(X, self.metric == "cosine", self._team())
            if labels is not None:
                return labels
        return self._rows_for(prepared, X).serve(prepared)

    def nearest(self, X: Any, count: int = 1) -> tuple[Any, Any]:
        """The indices of the `count` nearest centres to each row of X, and its distances to them.

        Both have shape (n_samples, count), nearest first; ties go to the lowest index. Distances
        are those of `transform`: Euclidean, or 1 - cos.
        """
        prepared = self._prepared()
        k = prepared.shape[0]
        if isinstance(count, bool) or not (isinstance(count, Integral) and 1 <= count <= k):
            raise ValueError(
                f"count must be a whole number from 1 to the number of centres, {k}. Got {count!r}."
            )
        if self._is_plain(X) and prepared.screened:
            spherical = self.metric == "cosine"
            if found := prepared.search.ask(X, spherical, self._team(), count):
                return found[0], as_reported(np.sqrt(found[1]), spherical, result_dtype(X.dtype))
        return self._rows_for(prepared, X).nearest(prepared, int(count))

    def transform(self, X: Any) -> Any:
        """The distance from each row of X to each centre: Euclidean, or 1 - cos."""
        rows, centers = self._open(X)
        return rows.transform(centers)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X at its nearest centres, by `sample_weight`. `y` is ignored."""
        rows, centers = self._open(X, sample_weight)
        return -assignment_of(rows, self.trim).labelling(centers).inertia

    def _open(self, X: Any, sample_weight: Any = None) -> tuple[Rows, Floats]:
        """Rows that match the fitted columns, and the centres as they are now."""
        prepared = self._prepared()
        return self._rows_for(prepared, X, sample_weight), prepared.centers

    def _get_watch(self) -> kernels.Watch:
        state = self.__dict__  # the watch is missing if the centres were put straight into it
        return state.get("_watch") or state.setdefault("_watch", kernels.Watch(_CENTERS))

    def _prepared(self) -> Prepared:
        state = self.__dict__
        if _CENTERS not in state:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            )
        watch = self._get_watch()
        return watch.current(state) or prepare_copy(state[_CENTERS], watch, self._team())

    def _is_plain(self, X: Any) -> bool:
        """Whether X may go straight to the kernel, which declines what deserves an error."""
        return (
            type(X) is np.ndarray
            and X.ndim == 2
            and len(X) <= FEW_ROWS
            and "feature_names_in_" not in self.__dict__
        )

    def _team(self) -> int:
        n_threads = self.n_threads
        if n_threads is not None:
            check_parameters(type(self).__name__, {"n_threads": n_threads})
        return thread_count(n_threads)

    def _rows_for(self, prepared: Prepared, X: Any, sample_weight: Any = None) -> Rows:
        self._team()
        self._match_names(X, reset=False)
        rows = open_rows(X, sample_weight, self.metric == "cosine", self.n_threads)
        if rows.shape[1] != prepared.shape[1]:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{prepared.shape[1]} features as input."
            )
        return rows

    def _adopt(self, X: Any, centers: NDArray[Any]) -> None:
        """Take on new centres and X's column names. Call it last: a failed fit changes nothing."""
        self._match_names(X, reset=True)
        self.cluster_centers_ = centers
        self._n_features_out, self.n_features_in_ = centers.shape

    def _match_names(self, X: Any, reset: bool) -> None:
        """Check X's column names against the fitted ones, or with `reset` take them on."""
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            if is_dask(X) and hasattr(X, "columns"):
                X = X._meta  # scikit-learn sees names only in this empty pandas frame
            elif vector_column(X) is not None:
                X = as_numpy(X[:1])  # the column's name is no feature's
            validate_data(self, X, reset=reset, skip_check_array=True)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if watch := state.pop("_watch", None):
            watch.unseal()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if _CENTERS in state:
            centers = state[_CENTERS]
            # An array in a pickle's buffer or a mapped file would have to be compared at each call.
            borrowed = isinstance(centers, np.ndarray) and not centers.flags.owndata
            self.cluster_centers_ = np.array(centers) if borrowed else centers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
