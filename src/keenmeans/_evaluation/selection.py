"""Score each K, pick one, and say whether the data really fall into that many clusters."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from keenmeans._algorithms.functions import k_means
from keenmeans._algorithms.parameters import NONE, check_parameters, either, whole
from keenmeans._evaluation.dispersion import calinski_harabasz_score, davies_bouldin_score
from keenmeans._evaluation.gap import GapStatistic, gap_curve
from keenmeans._evaluation.grids import are_independent_scales, are_repeated_groups
from keenmeans._evaluation.silhouette import silhouette_score
from keenmeans._evaluation.sweep import Fit, count_distinct, draw_seed, sample_rows, sweep
from keenmeans._evaluation.valleys import Valleys, find_valleys

# Leaves 200 rows a cluster at K=100, and 10 of a cluster that holds one row in 2,000.
SAMPLE_SIZE = 20_000
# The mean silhouette of this many rows is good to about 0.005.
SILHOUETTE_ROWS = 2_000
# The gap refits every K on each reference set, so it gets fewer rows.
GAP_ROWS, GAP_ROWS_PER_CLUSTER, GAP_REFERENCES = 1_000, 20, 10
# Weight of the silhouette against the knee. On synthetic blobs, 2 to 3 did best and equally well.
SILHOUETTE_POWER = 3
# The one-sided 5% point of a z-score. Clouds without clusters pass it far more rarely than that.
CLEAR_EVIDENCE = 1.645
# Overruling a K that is already clear takes more: about the one-sided 0.1% point.
FINER_EVIDENCE = 3.0
# Among this many pairs of real but overlapping clusters, one may look like a seam by chance.
PAIRS_PER_SEAM = 15
# Smaller K that are tried, best first, when the best has seams. It covers the default range.
COARSER_TRIES = 8
# A division of a continuum is of use when each part holds between these shares of the rows.
SMALLEST_SHARE, LARGEST_SHARE = 0.05, 0.75


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """What `select_k` found; the fields are described on `KChoice`."""

    k: int
    clear: bool
    at_edge: bool
    scores: dict[str, np.ndarray]
    picks: dict[str, int]
    centers: dict[int, np.ndarray]
    gap: GapStatistic
    notes: list[str]


def select_k(
    X: np.ndarray, ks: list[int], rng: np.random.RandomState, sample_size: int | None = SAMPLE_SIZE
) -> Selection:
    """Choose among the ascending `ks` for checked rows `X`."""
    rules = {"sample_size": either(NONE, whole(ks[-1] + 1))}  # more rows than clusters
    check_parameters("choose_k", {"sample_size": sample_size}, rules)
    rows = X[sample_rows(len(X), sample_size or len(X), rng)]
    n_distinct = count_distinct(rows, ks[-1] + 2)
    most = max(1, min(n_distinct, len(rows) - 1))  # The scores need a cluster of two rows.
    asked, ks = ks, [k for k in ks if k <= most]
    if not ks:
        raise ValueError(f"X has too few distinct rows for any of ks: K can be {most} at most.")

    # The knee at K needs K - 1 and K + 1, so the ends of the range are judged like the rest.
    around = {k + step for k in ks for step in (-1, 0, 1) if 1 <= k + step <= n_distinct}
    fits = sweep(rows, sorted(around), rng)
    scores = _scores(rows, {k: fits[k] for k in ks}, len(X), rng)
    k, clear = _decide(rows, fits, dict(zip(ks, scores["silhouette"], strict=True)), rng)
    gap = _sampled_gap(rows, {k: fits[k] for k in ks}, rng)
    scores["gap"] = gap.gap
    picks = _picks(scores) | {"gap": gap.k}

    at_edge = k == ks[-1] < most or k == ks[0] > 2
    notes = []
    if at_edge:
        notes.append(f"K={k} is at the edge of the range tried: try a wider one.")
    elif clear and picks["silhouette"] == ks[-1] < most:
        notes.append(f"The silhouette is best at the largest K tried, {ks[-1]}: try a wider range.")
    if ks != asked:
        notes.append(f"K above {most} was skipped: there are too few distinct rows.")
    if len(rows) < len(X):
        notes.append(f"Judged on a random {len(rows):,} of {len(X):,} rows; SSE is scaled to all.")
    return Selection(k, clear, at_edge, scores, picks, {k: fits[k].centers for k in ks}, gap, notes)


def _scores(
    rows: np.ndarray, fits: dict[int, Fit], n_rows: int, rng: np.random.RandomState
) -> dict[str, np.ndarray]:
    seed = draw_seed(rng)  # The same rows at every K, so sampling noise mostly cancels.
    size = SILHOUETTE_ROWS if len(rows) > SILHOUETTE_ROWS else None

    def silhouette(X: np.ndarray, labels: np.ndarray) -> float:
        return silhouette_score(X, labels, sample_size=size, random_state=seed)

    scores = {
        "k": np.array(list(fits)),
        "sse": np.array([fit.sse for fit in fits.values()]) * (n_rows / len(rows)),
    }
    for name, score in [
        ("silhouette", silhouette),
        ("calinski_harabasz", calinski_harabasz_score),
        ("davies_bouldin", davies_bouldin_score),
    ]:
        values = [score(rows, fit.labels) if k > 1 else np.nan for k, fit in fits.items()]
        scores[name] = np.array(values)
    return scores


def _sampled_gap(
    rows: np.ndarray, fits: dict[int, Fit], rng: np.random.RandomState
) -> GapStatistic:
    few = rows[sample_rows(len(rows), max(GAP_ROWS, GAP_ROWS_PER_CLUSTER * max(fits)), rng)]
    n_distinct = count_distinct(few, max(fits) + 1)
    sse = [
        k_means(few, k, init=fit.centers, n_init=1)[2] if k < n_distinct else 0.0
        for k, fit in fits.items()
    ]
    return gap_curve(few, list(fits), sse, rng, n_refs=GAP_REFERENCES, reference="pca")


def _picks(scores: dict[str, np.ndarray]) -> dict[str, int]:
    """Each classic criterion's choice. The elbow is the SSE furthest below the curve's chord."""
    ks, sse = scores["k"], scores["sse"]
    merits = {
        "elbow": np.interp(ks, ks[[0, -1]], sse[[0, -1]]) - sse,
        "silhouette": scores["silhouette"],
        "calinski_harabasz": scores["calinski_harabasz"],
        "davies_bouldin": -scores["davies_bouldin"],
    }
    return {
        name: int(ks[np.nan_to_num(merit, nan=-np.inf).argmax()]) for name, merit in merits.items()
    }


def _decide(
    rows: np.ndarray,
    fits: dict[int, Fit],
    silhouettes: dict[int, float],
    rng: np.random.RandomState,
) -> tuple[int, bool]:
    """The K of most merit if valleys part its clusters, else the best usable K; and which it is."""
    merits = {k: _merit(rows, fits, k, score) for k, score in silhouettes.items() if k > 1}
    if not merits:
        return 1, False
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    if merits[ranked[0]] == np.inf:
        return ranked[0], True
    fallback = max(_usable({k: fits[k] for k in merits}), key=merits.__getitem__)

    @cache
    def valleys(k: int) -> Valleys:
        return find_valleys(rows, fits[k].centers, rng)

    for first in (ranked[0], fallback):
        if valleys(first).evidence < CLEAR_EVIDENCE or are_independent_scales(
            rows, fits[first], rng
        ):
            continue
        # There are valleys, but if some clusters are slices or background, fewer are real.
        for k in [first, *[k for k in ranked if k < first][:COARSER_TRIES]]:
            if _parted(valleys(k), k, CLEAR_EVIDENCE):
                return _finest(rows, fits, ranked, k, rng), True
    return fallback, False


def _parted(valleys: Valleys, k: int, evidence: float) -> bool:
    return valleys.evidence >= evidence and valleys.seams <= (k - 1) // PAIRS_PER_SEAM


def _finest(
    rows: np.ndarray, fits: dict[int, Fit], ranked: list[int], k: int, rng: np.random.RandomState
) -> int:
    """Move on to the best larger K while valleys show that the clusters are groups of clusters."""
    for finer in ranked:
        if finer > k:
            valleys = find_valleys(rows, fits[finer].centers, rng, fits[k].centers)
            if not _parted(valleys, finer, FINER_EVIDENCE):
                break
            k = finer
    return k


def _usable(fits: dict[int, Fit]) -> list[int]:
    """The K that divide the bulk of the rows, and if possible leave no tiny cluster either."""
    shares = {k: np.bincount(fit.labels, minlength=k) / len(fit.labels) for k, fit in fits.items()}
    divided = [k for k in shares if shares[k].max() <= LARGEST_SHARE]
    even = [k for k in divided if shares[k].min() >= SMALLEST_SHARE]
    return even or divided or [min(shares, key=lambda k: shares[k].max())]


def _merit(rows: np.ndarray, fits: dict[int, Fit], k: int, silhouette: float) -> float:
    """High where clusters stand apart, the K-th one paid off, and one more would not.

    It reads K - 1, K and K + 1 alone, so widening the range cannot reorder the candidates.
    """
    if k + 1 not in fits:
        return np.inf if are_repeated_groups(rows, fits[k].labels) else 0.0
    # In a continuum, log SSE falls in proportion to 1 / K; times K, the falls are comparable.
    with np.errstate(divide="ignore", invalid="ignore"):
        gained, left = -k * np.diff(np.log([fits[k + step].sse for step in (-1, 0, 1)]))
    if not (gained > 0 and left > 0):
        return 0.0
    return max(silhouette, 0) ** SILHOUETTE_POWER * np.sqrt(gained) / left
