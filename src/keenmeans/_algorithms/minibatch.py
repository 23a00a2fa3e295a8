"""Mini-batch k-means (Sculley 2010): each centre is the running mean of the rows it has won."""

from math import ceil, inf
from typing import Any, NamedTuple

import numpy as np

from .._rows.assignment import MemoryAssignment, assigned
from .._rows.base import Labelling, Labels, Totals
from .._rows.checks import FLOAT32, Floats, check_values
from .._rows.memory import MemoryRows
from .lloyd import StopRule, lloyd
from .parameters import NONE, RULES, either, real, whole
from .relocation import Caution, relocate
from .sampling import draw_sample
from .seeding import check_enough_rows, count_runs, starting_centers
from .warning import warn

_RANDOM_RUNS = 3  # scikit-learn's n_init="auto" for random starts
# Lloyd iterations on the sample. Up to 2% off the SSE of a stream, and `fit` needs fewer batches.
_WARM_UP = 6
_ROWS_PER_CLUSTER = 3  # in the sample at least, as in scikit-learn
# Data that fits in so many batches ends with exact means: that pass costs less than the batches.
_FEW_BATCHES = 10

BATCH_RULES = RULES | {
    "batch_size": whole(1),
    "max_no_improvement": either(whole(0), NONE),
    "init_size": either(whole(1), NONE),
    "reassignment_ratio": real(0),
}


class BatchOptions(NamedTuple):
    """The parameters of `MiniBatchKMeans`, which documents them."""

    n_clusters: int
    init: Any
    max_iter: int
    batch_size: int
    verbose: int
    compute_labels: bool
    random_state: Any
    tol: float
    max_no_improvement: int | None
    init_size: int | None
    n_init: int | str
    reassignment_ratio: float


class Stream(NamedTuple):
    """What is kept of the rows seen so far. A step makes a new one and leaves this one whole.

    Unversioned pickles name this class, `BatchOptions`, `Totals` and `Caution`, with their fields.
    """

    centers: Floats  # rounded to the output dtype
    totals: Totals  # never rounded, so that float32 centres go on learning
    origin: Floats | None  # of the totals: see `Rows.origin`
    caution: Caution = Caution()

    @classmethod
    def at(cls, centers: Floats, origin: Floats | None, weights: Floats | None = None) -> Stream:
        """Centres that stand for these weights, or for nothing yet."""
        if weights is None:
            return cls(centers, Totals(np.zeros(centers.shape), np.zeros(len(centers))), origin)
        offsets = centers if origin is None else centers - origin
        return cls(centers, Totals(offsets * weights[:, None], weights), origin)

    def as_plain(self) -> dict[str, Any]:
        """The fields that a pickle stores; their names are part of its format."""
        (sums, weights), (price, alarm) = self.totals, map(float, self.caution)
        running = dict(centers=self.centers, sums=sums, weights=weights, origin=self.origin)
        return running | {"price": price, "alarm": alarm}

    @classmethod
    def from_plain(
        cls, centers: Floats, sums: Floats, weights: Floats, origin: Any, price: float, alarm: float
    ) -> Stream:
        return cls(centers, Totals(sums, weights), origin, Caution(price, alarm))

    def suiting(self, batch: MemoryRows) -> Stream:
        """The stream without its origin in the columns where the batch does not lie near it."""
        if self.origin is None:
            return self
        own = 0.0 if batch.origin is None or batch.dtype == FLOAT32 else batch.origin
        dropped = np.where(np.abs(own - self.origin) < np.abs(own), 0.0, self.origin)
        if not dropped.any():
            return self
        (sums, weights), kept = self.totals, self.origin - dropped
        totals = Totals(sums + weights[:, None] * dropped, weights)
        return self._replace(totals=totals, origin=kept if kept.any() else None)

    def following(self, centers: Floats) -> Stream:
        """The stream after a user's edit. A centre that was only renumbered keeps its weight."""
        if np.array_equal(centers, self.centers):
            return self
        weights = self.totals.weights
        known = dict(zip(map(bytes, self.centers), weights, strict=True))
        others = weights if len(centers) == len(weights) else np.zeros(len(centers))
        weights = np.array(list(map(known.get, map(bytes, centers), others, strict=True)))
        same_columns = centers.shape[1] == self.centers.shape[1]
        return self.at(centers.copy(), self.origin if same_columns else None, weights)


class BatchFit(NamedTuple):
    stream: Stream
    labelling: Labelling | None
    inertia: float
    n_steps: int
    n_iter: int


def absorb(stream: Stream, batch: MemoryRows, options: BatchOptions) -> Stream:
    """One step on a batch that may be unlike the earlier ones."""
    stream = stream.suiting(batch)
    batch.origin = stream.origin
    if not options.reassignment_ratio:
        return _update(stream, batch, batch.predict(stream.centers))[0]
    centers, seen, caution, labels, n_moved = relocate(
        batch, stream.centers, stream.totals, stream.caution
    )
    if n_moved and options.verbose:
        print(f"[MiniBatchKMeans] Reassigning {n_moved} cluster centers.")
    stream = Stream(centers, seen, stream.origin, caution)
    return _update(stream, batch, labels)[0]


def _update(stream: Stream, batch: MemoryRows, labels: Labels) -> tuple[Stream, float]:
    """Add labelled rows to the running means; also return the centres' summed squared shift."""
    totals = batch.totals_of(labels, len(stream.centers))
    for new, old in zip(totals, stream.totals, strict=True):
        new += old
    centers, shift, _ = batch.means(totals, stream.centers)
    centers = batch.mended(centers, totals.weights, labels, stream.centers)
    return Stream(centers, totals, stream.origin, stream.caution), shift


def start(
    rows: MemoryRows, options: BatchOptions, random: np.random.RandomState, owner: str
) -> tuple[Stream, MemoryRows]:
    """The best of `n_init` starts, and the sample that they were judged on."""
    k, init = options.n_clusters, options.init
    check_enough_rows(rows, k)
    n_runs = count_runs(init, options.n_init, _RANDOM_RUNS, owner)
    size = _init_size(options)
    sample = draw_sample(rows, size, k, random)
    best, least = None, inf
    for run in range(1, n_runs + 1):
        pool = sample if sample.shape[0] >= k else rows
        if callable(init):  # it sees no weights, so its rows are drawn by weight alone
            draws = _Draws(rows, random)
            pool = draws.batch(size) if draws.n_rows > size else pool
        if options.verbose:
            print(f"Init {run}/{n_runs} with method {init}")
        centers = starting_centers(pool, init, k, random)
        inertia = assigned(sample, centers).inertia() if n_runs > 1 or options.verbose else 0.0
        if options.verbose:
            print(f"Inertia for init {run}/{n_runs}: {inertia}")
        if best is None or inertia < least:
            best, least = centers, inertia
    assert best is not None
    if isinstance(init, str):
        best = lloyd(MemoryAssignment(sample), best, StopRule(_WARM_UP, 0)).centers
    return Stream.at(best, rows.origin), sample


def _init_size(options: BatchOptions) -> int:
    size = options.init_size or max(3 * options.batch_size, _ROWS_PER_CLUSTER * options.n_clusters)
    if size >= options.n_clusters:
        return size
    warn(
        f"init_size={size} should be larger than n_clusters={options.n_clusters}. "
        "Setting it to min(3*n_clusters, n_samples)",
        RuntimeWarning,
    )
    return 3 * options.n_clusters


def fit_batches(
    rows: MemoryRows, options: BatchOptions, random: np.random.RandomState, owner: str
) -> BatchFit:
    """Start on a sample, then learn from random batches until they stop improving."""
    if rows.weights is not None and not options.compute_labels:
        check_values(rows.source)  # no kernel need ever read a row without weight
    stream, sample = start(rows, options, random, owner)
    stream = absorb(stream, sample, options)
    first_shares = stream.totals.weights / stream.totals.weights.sum()
    draws = _Draws(rows, random)
    size = min(options.batch_size, draws.n_rows)
    monitor = _Monitor(options, size, draws.n_rows, options.tol and options.tol * rows.variance())
    stream = Stream.at(stream.centers, rows.origin, first_shares * sample.shape[0])
    for step in range(1, monitor.n_steps + 1):
        # Later batches weigh more, since the early ones were labelled by worse centres.
        batch = draws.batch(size, weight=step)
        assignment = assigned(batch, stream.centers)
        stream, shift = _update(stream, batch, assignment.labels)
        shift *= ((step + 1) / (2 * step)) ** 2  # as under equal weights, so `tol` means the same
        if monitor.converged(step, assignment.inertia() / (size * step), shift):
            break

    centers, labelling, whole = stream.centers, None, MemoryAssignment(rows)
    if rows.shape[0] <= size * min(step, _FEW_BATCHES):
        centers = whole.means(whole.update(centers), centers)[0]
    inertia = monitor.smoothed * rows.total_weight()
    if options.compute_labels:
        labelling = whole.labelling(centers)
        if labelling.n_filled < len(centers) and options.reassignment_ratio:
            centers = lloyd(whole, centers, StopRule(options.max_iter, inf)).centers
            labelling = whole.labelling(centers)
        inertia = labelling.inertia
    # The batches may have missed a rare cluster that the sample saw.
    shares = np.maximum(first_shares, stream.totals.weights / stream.totals.weights.sum())
    stream = Stream.at(centers, rows.origin, shares * (rows.total_weight() / shares.sum()))
    return BatchFit(stream, labelling, inertia, step, ceil(step * size / draws.n_rows))


class _Draws:
    """Rows drawn by weight, with replacement, at a cost that hardly depends on their number."""

    def __init__(self, rows: MemoryRows, random: np.random.RandomState) -> None:
        self._rows, self._random = rows, random
        self.n_rows = rows.shape[0] if rows.weights is None else int(np.count_nonzero(rows.weights))
        self._running = None if rows.weights is None else np.cumsum(rows.weights)

    def batch(self, size: int, weight: float = 1.0) -> MemoryRows:
        marks = self._random.random_sample(size)
        if self._running is None:
            chosen = (marks * self.n_rows).astype(np.intp)
        else:
            chosen = self._running.searchsorted(marks * self._running[-1], side="right")
        return self._rows.subset(chosen, np.full(size, float(weight)))


class _Monitor:
    """scikit-learn's two reasons to stop early, and its messages."""

    def __init__(self, options: BatchOptions, size: int, n_rows: int, tolerance: float) -> None:
        self.n_steps = int(options.max_iter) * int(n_rows) // int(size)
        self.smoothed = self._lowest = inf  # mean inertia of a row
        self._options, self._tolerance = options, tolerance
        self._smoothing = min(2 * size / (n_rows + 1), 1)
        self._lowest_step = 0

    def converged(self, step: int, inertia: float, shift: float) -> bool:
        verbose, patience = self._options.verbose, self._options.max_no_improvement
        share = self._smoothing
        self.smoothed = inertia if step <= 2 else (1 - share) * self.smoothed + share * inertia
        if verbose:
            ewa = f", ewa inertia: {self.smoothed}" if step > 1 else ""
            print(f"Minibatch step {step}/{self.n_steps}: mean batch inertia: {inertia}{ewa}")
        if step == 1:
            return False
        if self.smoothed < self._lowest:
            self._lowest, self._lowest_step = self.smoothed, step
        if self._tolerance and shift <= self._tolerance:
            reason = "small centers change"
        elif patience is not None and step - self._lowest_step >= patience:
            reason = "lack of improvement in inertia"
        else:
            return False
        if verbose:
            print(f"Converged ({reason}) at step {step}/{self.n_steps}")
        return True
