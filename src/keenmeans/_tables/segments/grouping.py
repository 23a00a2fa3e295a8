"""Split scaled rows into segments of a usable size, and gather the evidence for them."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from keenmeans._algorithms.functions import k_means, nearest_centers
from keenmeans._choice import choose_k
from keenmeans._evaluation.sweep import count_distinct, sample_rows
from keenmeans._tables.preparing.source import Progress
from keenmeans._tables.wording import count, percent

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
) -> Grouping:
    """Cluster X. Segments are ordered by the mean `worth` of their rows, else by size."""
    n_distinct = count_distinct(X, max(k or 0, MOST_TRIED))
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
    asked, rule = k is not None, "The number was given, not chosen from the data."
    if k is None:
        shares = {
            tried: np.bincount(nearest_centers(sample, centers)[0], minlength=tried) / len(sample)
            for tried, centers in choice.centers.items()
        }
        # Groups that overlap are no reason to drop the usual K, or to stop at "high" and "low".
        compelling = apart or (usual_k is None and natural != 2)
        k, rule = _usable_k(shares, silhouettes, natural if compelling else None, usual_k)

    progress("Clustering")
    restarts = RESTARTS if len(X) <= SAMPLE_ROWS else 1
    centers, labels, _ = k_means(X, k, n_init=restarts, random_state=SEED)
    sizes = np.bincount(labels, minlength=k)
    rank = sizes if worth is None else np.bincount(labels, worth, k) / np.maximum(sizes, 1)
    centers = centers[np.argsort(-rank, kind="stable")]
    # Labelling again in the final order breaks ties just as a saved model will.
    labels, squared = nearest_centers(X, centers)

    progress("Checking stability")
    verdict = _verdict(int(k), natural, apart, asked, np.bincount(labels).min() / len(X))
    stability = _stability(sample, centers)
    inertia = float(squared.sum())
    return Grouping(centers, labels, inertia, k == natural, verdict, rule, choice.scores, stability)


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


def _verdict(k: int, natural: int | None, apart: bool, asked: bool, smallest: float) -> str:
    made = f"{count(k, 'segment')}{', as asked' if asked else ''}."
    groups = f"{natural} {'clearly separate groups' if apart else 'groups that overlap somewhat'}"
    if natural is None:
        why = (
            "The data have no clearly separate groups, so these segments divide a continuum: "
            "they are useful slices, and rows near a boundary resemble their neighbours across it."
        )
    elif natural == k:
        why = f"The data fall into {groups}."
    elif asked:
        why = f"The data themselves fall into {groups}."
    else:
        why = (
            f"The data fall into {groups}, which would be too broad or too uneven to act on, "
            "so some of these segments divide a continuum."
        )
    tiny = f" The smallest holds only {percent(smallest)} of the rows."
    return f"{made} {why}{tiny if smallest < SMALLEST_GROUP else ''}"


def _stability(sample: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Each segment's mean Jaccard overlap with its best match in refits on bootstrap resamples."""
    k = len(centers)
    labels = nearest_centers(sample, centers)[0]
    random = np.random.RandomState(SEED)
    overlaps = []
    for _ in range(RESAMPLES):
        rows = sample[random.randint(len(sample), size=len(sample))]
        refit = k_means(rows, count_distinct(rows, k), random_state=random)[0]
        pairs = labels * k + nearest_centers(sample, refit)[0]
        both = np.bincount(pairs, minlength=k * k).reshape(k, k)
        either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
        overlaps.append((both / np.maximum(either, 1)).max(axis=1))
    return np.mean(overlaps, axis=0)
