"""Split scaled rows into segments of a usable size, and gather the evidence for them."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from keenmeans._algorithms.functions import k_means, nearest_centers
from keenmeans._choice import choose_k
from keenmeans._evaluation.sweep import count_distinct, sample_rows
from keenmeans._tables.preparing.source import Progress
from keenmeans._tables.segments.limits import Limits
from keenmeans._tables.segments.succession import Earlier
from keenmeans._tables.wording import count, percent
lazy from keenmeans._estimators.constrained import KMeansConstrained
lazy from keenmeans._estimators.kmeans import KMeans

SEED = 0  # fixed, so that a file always gives the same segments
MOST_SEGMENTS = 100  # a report with more is past reading
MOST_TRIED = 10  # nobody runs more campaigns than this unasked
CONTINUUM_KS = (3, 4, 5, 6)  # two segments of a continuum are just "more" and "less"
SMALLEST_GROUP = 0.02  # share of rows worth a campaign when the group is distinct...
SMALLEST_SLICE = 0.05  # ...and when it is only a slice of a continuum
LARGEST_SHARE = 0.85  # past this, one segment is "everybody"
WELL_SEPARATED = 0.5  # the usual silhouette for a reasonable structure
SAMPLE_ROWS = 5000  # puts a segment's share within a point or two; for K and stability
RESTARTS = 10  # on tables no larger than the sample, where they cost nothing
RESAMPLES = 10  # enough to tell a stable segment from an unstable one


@dataclass(frozen=True, eq=False)
class Grouping:
    """Segments in their final order, numbered from 0, with the reasons for their number."""

    centers: np.ndarray
    labels: np.ndarray
    inertia: float
    clear: bool
    verdict: str
    rule: str
    scores: dict[str, np.ndarray]
    stability: np.ndarray
    limits: Limits | None = None

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.centers))


def check_k(k: int | None) -> None:
    if k is not None and not (isinstance(k, Integral) and 1 <= k <= MOST_SEGMENTS):
        raise ValueError(f"k must be a whole number from 1 to {MOST_SEGMENTS}, not {k!r}")


def sample_of(n_rows: int, size: int = SAMPLE_ROWS) -> np.ndarray | slice:
    return sample_rows(n_rows, size, np.random.RandomState(SEED))


def group(
    X: np.ndarray,
    k: int | None,
    progress: Progress,
    *,
    usual_k: int | None = None,
    worth: np.ndarray | None = None,
    earlier: Earlier | None = None,
    limits: Limits | None = None,
) -> Grouping:
    """Cluster X. Numbers follow the `earlier` segments, else mean `worth`, else size."""
    asked, rule = k is not None, "The number was given, not chosen from the data."
    if earlier and k is None:
        k, rule = len(earlier.names), "The number is that of the earlier model."
    n_distinct = count_distinct(X, MOST_SEGMENTS if limits else max(k or 0, MOST_TRIED))
    if k is not None and k > n_distinct:
        raise ValueError(f"{count(n_distinct, 'distinct row')} cannot make {k} segments")
    if n_distinct < 2 or len(X) < 3:
        raise ValueError("segments need at least three rows, and some difference between them")

    progress("Choosing the number of segments")
    sample = X[sample_of(len(X))]
    top = min(count_distinct(sample, MOST_TRIED), len(sample) - 1)
    choice = choose_k(sample, range(1, top + 1), random_state=SEED)
    natural = int(choice.k) if choice.clear and choice.k > 1 else None
    silhouettes = dict(zip(choice.scores["k"], choice.scores["silhouette"], strict=True))
    apart = natural is not None and silhouettes[natural] >= WELL_SEPARATED
    given = ", as asked" if asked else ", as before" if k is not None else ""
    if k is None:
        shares = {
            tried: np.bincount(nearest_centers(sample, centers)[0], minlength=tried) / len(sample)
            for tried, centers in choice.centers.items()
        }
        # Groups that overlap are no reason to drop the usual K, or to stop at "high" and "low".
        compelling = apart or (usual_k is None and natural != 2)
        k, rule = _usable_k(shares, silhouettes, natural if compelling else None, usual_k)

    if limits:
        if not asked and (allowed := limits.nearest_k(k, n_distinct)) != k:
            rule = f"Without the size limits there would be {k}; this is the nearest they allow."
            k, given = allowed, ", to fit the size limits"
        limits.check(k)

    progress("Clustering")
    start = _start(X, k, earlier) if earlier else None
    centers, labels = _cluster(X, k, start, limits, RESTARTS if len(X) <= SAMPLE_ROWS else 1)
    sizes = np.bincount(labels, minlength=k)
    rank = sizes if worth is None else np.bincount(labels, worth, k) / np.maximum(sizes, 1)
    order = earlier.order(labels, k) if earlier else np.argsort(-rank, kind="stable")
    centers, labels = centers[order], np.argsort(order).astype(labels.dtype)[labels]
    # Labelling again in the final order breaks ties just as a saved model will.
    nearest, squared = nearest_centers(X, centers)
    if not limits or limits.met_by(nearest, k):
        labels = nearest
    displaced = labels != nearest
    squared[displaced] = ((X[displaced] - centers[labels[displaced]]) ** 2).sum(axis=1)

    progress("Checking stability")
    verdict = _verdict(int(k), natural, apart, given, np.bincount(labels).min() / len(X))
    if limits:
        verdict += f" Each was to hold {limits}"
        kept = f", which keeps {count(displaced.sum(), 'row')} from their nearest segment."
        verdict += kept if displaced.any() else ", and every row is in its nearest segment."
    stability = _stability(sample, labels[sample_of(len(X))], k, limits)
    inertia, clear = float(squared.sum()), k == natural and not displaced.any()
    return Grouping(
        centers, labels, inertia, clear, verdict, rule, choice.scores, stability, limits
    )


def _start(X: np.ndarray, k: int, earlier: Earlier) -> np.ndarray:
    """The earlier segments' centres, with any further ones placed around them."""
    start = earlier.start(X, k)
    if len(start) == k:
        return start
    return KMeans(k, fixed_centers=start, random_state=SEED).fit(X).cluster_centers_


def _cluster(
    X: np.ndarray, k: int, start: np.ndarray | None, limits: Limits | None, restarts: int
) -> tuple[np.ndarray, np.ndarray]:
    how: dict[str, Any] = {"n_init": restarts} if start is None else {"init": start}
    centers, labels, _ = k_means(X, k, random_state=SEED, **how)
    if not limits or limits.met_by(labels, k):
        return centers, labels
    model = KMeansConstrained(k, limits.least, limits.most, random_state=SEED, **how).fit(X)
    return model.cluster_centers_, model.labels_


def _usable_k(
    shares: dict[int, np.ndarray],
    silhouettes: dict[int, float],
    natural: int | None,
    usual: int | None,
) -> tuple[int, str]:
    """The natural K, else the usual one, else the best separated, if its segments are usable."""

    def usable(k: int, smallest: float) -> bool:
        return k in shares and shares[k].min() >= smallest and shares[k].max() <= LARGEST_SHARE

    if natural is not None and usable(natural, SMALLEST_GROUP):
        return natural, "Each group is large enough to act on, so each is a segment."
    if usual is not None and usable(usual, SMALLEST_GROUP):
        return usual, f"{usual} is the customary number, and the data do not call for another."
    several = [k for k in shares if k > 1] or [2]
    for ks, smallest in [
        (CONTINUUM_KS, SMALLEST_SLICE),
        (CONTINUUM_KS, SMALLEST_GROUP),
        (several, SMALLEST_GROUP),
    ]:
        if fitting := [k for k in ks if usable(k, smallest)]:
            return max(fitting, key=lambda k: silhouettes[k]), (
                f"Of the splits into {min(ks)} to {max(ks)} segments with at least {smallest:.0%} "
                "of the rows in each, this one has the highest silhouette."
            )
    most_even = max(several, key=lambda k: shares[k].min() if k in shares else 0.0)
    return most_even, "No split was even, and this one has the largest smallest segment."


def _verdict(k: int, natural: int | None, apart: bool, given: str, smallest: float) -> str:
    made = f"{count(k, 'segment')}{given}."
    groups = f"{natural} {'clearly separate groups' if apart else 'groups that overlap somewhat'}"
    if natural is None:
        why = (
            "The data have no clearly separate groups, so these segments divide a continuum: "
            "they are useful slices, and rows near a boundary resemble their neighbours across it."
        )
    elif natural == k:
        why = f"The data fall into {groups}."
    elif given:
        why = f"The data themselves fall into {groups}."
    else:
        why = (
            f"The data fall into {groups}, which would be too broad or too uneven to act on, "
            "so some of these segments divide a continuum."
        )
    tiny = f" The smallest holds only {percent(smallest)} of the rows."
    return f"{made} {why}{tiny if smallest < SMALLEST_GROUP else ''}"


def _stability(sample: np.ndarray, labels: np.ndarray, k: int, limits: Limits | None) -> np.ndarray:
    """Each segment's mean Jaccard overlap with its best match in refits on bootstrap resamples."""
    limits = limits and limits.for_sample(len(sample))
    random = np.random.RandomState(SEED)
    overlaps = []
    for _ in range(RESAMPLES):
        rows = sample[random.randint(len(sample), size=len(sample))]
        n_distinct = count_distinct(rows, k)
        if limits and n_distinct == k:
            refit = KMeansConstrained(k, limits.least, limits.most, random_state=random)
            again = refit.fit(rows).predict(sample)
        else:
            again = nearest_centers(sample, k_means(rows, n_distinct, random_state=random)[0])[0]
        pairs = labels * k + again
        both = np.bincount(pairs, minlength=k * k).reshape(k, k)
        either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
        overlaps.append((both / np.maximum(either, 1)).max(axis=1))
    return np.mean(overlaps, axis=0)
