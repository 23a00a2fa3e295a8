"""Tell clusters from slices of a continuum, by looking for thin ground between neighbours.

k-means divides any cloud, and a skewed one even scores a high silhouette. But only between real
clusters does the density fall and rise again on the way from one centre to the next.
"""

from typing import NamedTuple

import numpy as np

from keenmeans._algorithms.functions import k_means, nearest_centers

# A smaller group is outliers: the empty ground around it is no evidence of clusters.
FEWEST_ROWS = 5
# Each fit sees four rows in five: enough to find clusters of a few rows.
N_FOLDS = 5
# With this many rows a column in a cluster, a fit finds no valley in noise.
AMPLE_ROWS_PER_COLUMN = 50
# Rows count if they are as near to the line between two centres as this share of those clusters.
# The wide tube has more rows to go on; in many columns, the narrow one keeps other clusters out.
TUBE_QUANTILES = (0.9, 0.99)
# A last tube holds only the pair's own rows, for where other clusters still fill the valley. It is
# narrow, as two cells taper where they meet. It can acquit a seam, but adds no evidence.
OWN_TUBE_QUANTILE = 0.5
# A cluster this many times as wide as another may be background, or a slice of a wide cloud. It is
# just past the 2:1 of the benchmark's blobs.
DIFFUSE_RADII = 2.5
# The z-score below which a pair is a seam: if neither cluster is diffuse, if one is so beside the
# tightest cluster, and if one is so beside the median row's. Set to catch synthetic noise and
# slices, and to spare S3 and S4, the most overlapping of the public benchmark sets.
SEAM_EVIDENCE = np.array([-1.0, 1.5, 3.0])
# A step between values over this many times its neighbour is a real gap. One unused level is not.
GAP_STEPS = 2
# Of the squared distance between two centres: far above float64's rounding, and below any width.
ROUNDING_SHARE = 1e-12
# A valley is at most this dense, next to its lower side; on many rows, ripples are significant.
VALLEY_DEPTH = 0.9
# Stretches of the line from the larger cluster's centre (0) to the smaller's (1): one side, the
# valley, the other side. Each pair of clusters is judged by the layout that suits it best.
WINDOWS = np.array(
    [
        [(-0.15, 0.20), (0.33, 0.67), (0.80, 1.15)],  # overlapping
        [(-0.12, 0.12), (0.27, 0.73), (0.88, 1.12)],  # well apart
        [(-0.05, 0.05), (0.15, 0.85), (0.95, 1.05)],  # very tight
        [(-0.15, 0.15), (0.45, 0.80), (0.85, 1.15)],  # the first reaches further
        [(-0.15, 0.15), (0.20, 0.55), (0.85, 1.15)],  # the second reaches further
        [(-0.30, 0.30), (0.35, 0.65), (0.70, 1.30)],  # both loose
    ]
)


class Valleys(NamedTuple):
    """What lies between neighbouring clusters."""

    evidence: float  # that there are valleys, on the whole: the pairs' pooled z-score
    seams: int  # pairs that look like parts of one cloud, however well the others are parted


def find_valleys(
    X: np.ndarray, centers: np.ndarray, rng: np.random.RandomState, within: np.ndarray | None = None
) -> Valleys:
    """Examine the ground between neighbouring `centers`.

    Given the centres of a coarser clustering as `within`, only pairs that it lumps together count
    as evidence.
    """
    labels = nearest_centers(X, centers)[0]
    sizes = np.bincount(labels, minlength=len(centers))
    tree = _spanning_tree(centers)
    pairs = np.array([(a, b) if sizes[a] >= sizes[b] else (b, a) for a, b in tree])
    ample = sizes[pairs].min(axis=1) >= FEWEST_ROWS
    lumps = np.zeros(len(centers)) if within is None else nearest_centers(centers, within)[0]
    pooled = ample & (lumps[pairs[:, 0]] == lumps[pairs[:, 1]])
    if not pooled.any():
        return Valleys(0.0, 0)
    spread = _spread_ties(X, rng)
    counts = np.zeros((len(pairs), len(TUBE_QUANTILES) + 1, *WINDOWS.shape[:2]))
    for held_out, fitted in _folds(X, centers, rng):
        for count, (a, b) in zip(counts, pairs, strict=True):
            members = (labels == a) | (labels == b)
            used = members | held_out
            count += _count_rows(spread[used], fitted[a], fitted[b], members[used], held_out[used])
    z = _z_scores(counts).max(axis=2)
    shared = z[:, :-1].max(axis=1)

    diffuseness = _diffuseness(_median_radii(spread, centers, labels), sizes)[pairs].max(axis=1)
    seams = (z.max(axis=1) < SEAM_EVIDENCE[diffuseness]) & (ample | (diffuseness > 0))
    return Valleys(float(shared[pooled].sum() / np.sqrt(pooled.sum())), int(seams.sum()))


def _diffuseness(radii: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each cluster, how many of the tightest cluster and the median row's are far narrower."""
    ample = sizes >= FEWEST_ROWS
    standards = np.quantile(radii[ample], [0, 0.5], weights=sizes[ample], method="inverted_cdf")
    return (radii[:, None] > DIFFUSE_RADII * standards).sum(axis=1)


def _median_radii(X: np.ndarray, centers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    radii = np.zeros(len(centers))
    for cluster in np.flatnonzero(np.bincount(labels)):
        offsets = X[labels == cluster] - centers[cluster]
        radii[cluster] = np.median(np.square(offsets).sum(axis=1))
    return np.sqrt(radii)


def _spanning_tree(centers: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of centres that a minimum spanning tree joins (Prim's algorithm)."""
    outside = np.ones(len(centers), dtype=bool)
    reach = np.full(len(centers), np.inf)
    parent = np.zeros(len(centers), dtype=int)
    pairs, newest = [], 0
    for _ in range(len(centers) - 1):
        outside[newest] = False
        distances = np.square(centers - centers[newest], dtype=np.float64).sum(axis=1)
        parent[distances < reach] = newest
        reach = np.minimum(reach, distances)
        newest = int(np.where(outside, reach, np.inf).argmin())
        pairs.append((int(parent[newest]), newest))
    return pairs


def _spread_ties(X: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """Spread each value over the step it stands for, so flags and ratings make no valleys."""
    spread = X.astype(np.float64)
    for column in spread.T:
        values, index = np.unique(column, return_inverse=True)
        if 1 < len(values) < len(column):
            steps = np.pad(np.diff(values), 1, mode="edge")
            # A real gap must stay open.
            below = np.minimum(steps[:-1], GAP_STEPS * steps[1:])
            above = np.minimum(steps[1:], GAP_STEPS * steps[:-1])
            column += rng.uniform(-below[index], above[index]) / 2
    return spread


def _folds(
    X: np.ndarray, centers: np.ndarray, rng: np.random.RandomState
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Row masks, each with the counterparts of `centers` in a fit that never saw those rows.

    With few rows in many columns, k-means finds a direction in which its own rows show a valley.
    """
    k = len(centers)
    if len(X) >= AMPLE_ROWS_PER_COLUMN * k * X.shape[1]:
        return [(np.ones(len(X), dtype=bool), centers)]
    fold_of_row = rng.permutation(len(X)) % N_FOLDS
    folds = []
    for fold in range(N_FOLDS):
        held_out = fold_of_row == fold
        fitted = k_means(X[~held_out], k, random_state=rng)[0]
        folds.append((held_out, fitted[nearest_centers(centers, fitted)[0]]))
    return folds


def _count_rows(
    X: np.ndarray, start: np.ndarray, end: np.ndarray, members: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """The number of `counted` rows in each tube and window around the line from `start` to `end`.

    A tube is used because two clusters' cells narrow where they meet, which would mimic a valley.
    """
    step = end.astype(np.float64) - start
    length = np.square(step).sum()
    if length == 0:  # A fit that missed one of the two clusters.
        return np.zeros(1)
    offsets = X - start
    along = (offsets * step).sum(axis=1) / length  # BLAS and einsum vary with the CPU
    offsets -= along[:, None] * step
    across = np.square(offsets).sum(axis=1)
    rounding = ROUNDING_SHARE * length  # In one column, `across` holds nothing else.
    *radii, own = np.quantile(across[members], [*TUBE_QUANTILES, OWN_TUBE_QUANTILE]) + rounding
    inside = [*(across <= radius for radius in radii), members & (across <= own)]
    tubes = [np.sort(along[counted & tube]) for tube in inside]
    return np.diff([np.searchsorted(tube, WINDOWS) for tube in tubes])[..., 0]


def _z_scores(counts: np.ndarray) -> np.ndarray:
    """For each layout, a binomial likelihood-ratio test of the valley against its weaker side."""
    widths = np.diff(WINDOWS)[..., 0]
    sides, valley = counts[..., ::2], counts[..., 1:2]
    odds = VALLEY_DEPTH * widths[:, 1:2] / widths[:, ::2]
    expected_sides = (sides + valley) / (1 + odds)
    deviance = 2 * sum(
        seen * np.log(np.where(seen > 0, seen, 1) / np.where(seen > 0, expected, 1))
        for seen, expected in [(sides, expected_sides), (valley, expected_sides * odds)]
    )
    return (np.sign(sides - expected_sides) * np.sqrt(np.abs(deviance))).min(axis=-1)
