"""The MiniBatchKMeans estimator."""

from operator import attrgetter, is_
from typing import Any, Self

import numpy as np

from .._algorithms.fitting import check_outcome
from .._algorithms.minibatch import BATCH_RULES, BatchOptions, Stream, absorb, fit_batches, start
from .._algorithms.parameters import check_parameters
from .._rows.assignment import MemoryAssignment
from .._rows.base import Labelling
from .._rows.checks import FLOAT64, check_values, is_dask, lent_random_state, result_dtype
from .._rows.in_memory import open_in_memory
from .._rows.memory import MemoryRows
from .base import CenterModel

_read_options = attrgetter(*BatchOptions._fields)


class MiniBatchKMeans(CenterModel):
    """K-means learnt from small batches or a stream, with scikit-learn's interface.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of centres, K.
    init : {"k-means++", "random"}, array of shape (n_clusters, n_features) or callable
        A callable gets ``(X, n_clusters, random_state=...)``, with about `init_size` rows.
    max_iter : int, default=100
        Most passes over X that the batches of `fit` add up to.
    batch_size : int, default=1024
        Rows in each batch that `fit` draws.
    verbose : int, default=0
        Above 0, prints each start and each batch of `fit`.
    compute_labels : bool, default=True
        Whether to label the rows of each call.
    random_state : int, RandomState or None
        An int gives the same result each time.
    tol : float, default=0.0
        If positive, `fit` ends when a batch shifts the centres by at most `tol` times the mean
        variance of the columns, in summed squares.
    max_no_improvement : int or None, default=10
        `fit` ends after this many batches in a row that do not lower the smoothed inertia.
    init_size : int or None
        Size of the sample that the start is chosen on. None is ``3 * batch_size``.
    n_init : "auto" or int
        Starts, of which the best is used. "auto" is 3 for "random" or a callable, else 1.
    reassignment_ratio : float, default=0.01
        Zero forbids moving a centre to another part of the data. Any other value allows it
        where it lowers the SSE; being small is no reason for a cluster to lose its centre.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        `partial_fit` goes on from whatever is assigned to it.
    labels_ : ndarray of shape (n_samples,)
        Equal to ``predict(X)`` for the last X. Absent without `compute_labels`.
    inertia_ : float
        Weighted SSE of the last X. Without `compute_labels`, `fit` estimates it from the batches.
    n_iter_ : int
        Passes over X that the batches of `fit` added up to, rounded up.
    n_steps_ : int
        Batches so far.
    n_features_in_, feature_names_in_
    """

    _stream: Stream
    _options: BatchOptions | None = None  # of the last call, so known to be valid

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X, an array-like or sparse matrix, from random batches of them.

        `sample_weight` gives each row a weight of zero or more. `y` is ignored.
        """
        options = self._checked_options(X)
        rows = open_in_memory(X, sample_weight)
        with lent_random_state(options.random_state) as random:
            found = fit_batches(rows, options, random, type(self).__name__)
        estimate = Labelling(None, found.inertia, None, options.n_clusters)
        check_outcome(rows, found.labelling or estimate, options.n_clusters)
        self._adopt(X, found.stream.centers.astype(rows.dtype))
        self._keep(options, found.stream, found.labelling, found.n_steps)
        self.inertia_, self.n_iter_ = found.inertia, found.n_iter
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch, X. The first needs at least `n_clusters` rows.

        `y` and `sample_weight` are as for `fit`.
        """
        options = self._checked_options(X)
        started = hasattr(self, "cluster_centers_")
        if started:
            rows, stream = self._resume(X, sample_weight)
        else:
            rows = open_in_memory(X, sample_weight)
            with lent_random_state(options.random_state) as random:
                stream, _ = start(rows, options, random, type(self).__name__)
        stream = absorb(stream, rows, options)
        labelling = (
            MemoryAssignment(rows).labelling(stream.centers) if options.compute_labels else None
        )
        if labelling:
            check_outcome(rows, labelling, n_clusters=0)  # a batch need not meet every cluster
        centers = stream.centers.astype(rows.dtype)
        if started:  # the column names stay those of the first batch
            self.cluster_centers_ = centers
            self._n_features_out, self.n_features_in_ = centers.shape
        else:
            self._adopt(X, centers)
        self._keep(options, stream, labelling, getattr(self, "n_steps_", 0) + 1)
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_options", None)
        if stream := state.pop("_stream", None):
            state["_running"] = stream.as_plain()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if running := self.__dict__.pop("_running", None):
            self._stream = Stream.from_plain(**running)

    def _checked_options(self, X: Any) -> BatchOptions:
        options = BatchOptions._make(_read_options(self))
        if self._options is None or not all(map(is_, options, self._options, strict=True)):
            check_parameters(type(self).__name__, options._asdict(), BATCH_RULES)
        if is_dask(X):
            raise TypeError(
                f"{type(self).__name__} does not take a Dask array. Use KMeans, which fits one "
                "on the workers, or pass computed blocks to partial_fit."
            )
        return options

    def _resume(self, X: Any, sample_weight: Any) -> tuple[MemoryRows, Stream]:
        """The batch, and the stream at the centres as the user has left them."""
        rows, centers = self._open(X, sample_weight)
        assert isinstance(rows, MemoryRows)
        if result_dtype(np.asarray(self.cluster_centers_).dtype) == FLOAT64:
            rows.dtype = FLOAT64  # a float32 batch does not cost the model its precision
        held = getattr(self, "_stream", None)
        stream = held.following(centers) if held else Stream.at(centers.copy(), rows.origin)
        if stream is not held:
            check_values(centers, "cluster_centers_")
        return rows, stream

    def _keep(
        self, options: BatchOptions, stream: Stream, labelling: Labelling | None, n_steps: int
    ) -> None:
        self._options, self._stream, self.n_steps_ = options, stream, n_steps
        if labelling:
            self.labels_, self.inertia_ = labelling.labels, labelling.inertia
        elif hasattr(self, "labels_"):
            del self.labels_  # they were another call's
