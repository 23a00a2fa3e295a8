"""Slow, readable NumPy versions of what the library computes."""

import math

import numpy as np

PARTIAL_SUMS = 16


def squared_distances(X, centers):
    """The reference distance from each row to each centre, bit for bit.

    Column c goes to partial sum c mod 16, and the sums are folded in halves.
    """
    X, centers = np.asarray(X, np.float64), np.asarray(centers, np.float64)
    sums = np.zeros((PARTIAL_SUMS, len(X), len(centers)))
    for column in range(X.shape[1]):
        sums[column % PARTIAL_SUMS] += (X[:, column, None] - centers[:, column]) ** 2
    while len(sums) > 1:
        sums = sums[: len(sums) // 2] + sums[len(sums) // 2 :]
    return sums[0]


def sparse_squared_distances(X, centers):
    """The sum over a CSR row's entries, plus the correctly rounded rest of the centre."""
    found = np.empty((X.shape[0], len(centers)))
    for row, j in np.ndindex(found.shape):
        entries = slice(X.indptr[row], X.indptr[row + 1])
        columns = X.indices[entries]
        gaps = X.data[entries].astype(np.float64) - centers[j, columns]
        found[row, j] = math.fsum([*gaps**2, *np.delete(centers[j], columns) ** 2])
    return found


def nearest(X, centers, barred=None):
    """Each row's label and squared distance. Ties go to the lowest index."""
    distances = squared_distances(X, centers)
    if barred is not None:
        distances[np.arange(len(X)), barred] = np.inf
    return distances.argmin(axis=1), distances.min(axis=1)


def unit_rows(X):
    X = np.asarray(X, np.float64)
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)


def totals(X, labels, n_clusters, weights=None):
    """Each cluster's correctly rounded weighted sum and weight. Label -1 is left out."""
    weights = np.ones(len(X)) if weights is None else weights
    terms = np.column_stack([np.asarray(X, np.float64), np.ones(len(X))]) * weights[:, None]
    sums = np.array(
        [[math.fsum(column) for column in terms[labels == j].T] for j in range(n_clusters)]
    )
    return sums[:, :-1], sums[:, -1]


def farthest_share(distances, weights, share):
    """Mark the farthest rows, as many as weigh at most `share` of the whole."""
    order = np.argsort(-distances, kind="stable")
    marked = np.zeros(len(order), bool)
    marked[order] = np.cumsum(weights[order]) <= share * weights.sum() * (1 + 1e-12)
    return marked


def lloyd(X, centers, weights=None, max_iter=300, trim=0.0, spherical=False):
    """Iterate until no centre moves; return (centers, labels, inertia, n_iter).

    For starts that leave no cluster empty.
    """
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    weights = np.ones(len(X)) if weights is None else weights
    onto_space = unit_rows if spherical else np.asarray
    X, centers = onto_space(X), onto_space(centers).astype(dtype)

    def assign(centers):
        labels, distances = nearest(X, centers)
        kept = np.where(farthest_share(distances, weights, trim), 0, weights)
        return labels, kept, math.fsum(kept * distances) / (2 if spherical else 1)

    n_iter, moving = 0, True
    while moving and n_iter < max_iter:
        labels, kept, _ = assign(centers)
        sums, sizes = totals(X, labels, len(centers), kept)
        assert sizes.all(), "the oracle does not refill empty clusters"
        moved = onto_space(sums / sizes[:, None]).astype(dtype)
        n_iter, moving, centers = n_iter + 1, (moved != centers).any(), moved
    labels, _, inertia = assign(centers)
    return centers, labels, inertia, n_iter


def greedy_plusplus(X, uniforms, n_trials, weights=None):
    """Row numbers: one drawn by weight, then the best of `n_trials` drawn by weighted D²."""
    weights = np.ones(len(X)) if weights is None else weights

    def draw(masses, shares):
        cumulative = np.cumsum(masses)
        return np.searchsorted(cumulative, shares * cumulative[-1], side="right")

    seeds = [draw(weights, uniforms[0])]
    held = squared_distances(X, X[seeds])[:, 0]
    for shares in uniforms[1:].reshape(-1, n_trials):
        candidates = draw(weights * held, shares)
        outcomes = np.minimum(squared_distances(X, X[candidates]).T, held)
        best = np.argmax([math.fsum(weights * (held - outcome)) for outcome in outcomes])
        seeds.append(candidates[best])
        held = outcomes[best]
    return np.array(seeds)


def silhouettes(X, labels, cosine=False):
    """Rousseeuw's definition, row by row."""
    if cosine:
        distances = 1 - unit_rows(X) @ unit_rows(X).T
        np.fill_diagonal(distances, 0)
    else:
        distances = np.sqrt(squared_distances(X, X))
    found = np.zeros(len(X))
    for row, label in enumerate(labels):
        company = np.count_nonzero(labels == label) - 1
        if company:
            own = distances[row, labels == label].sum() / company
            other = min(distances[row, labels == j].mean() for j in set(labels) - {label})
            found[row] = (other - own) / (max(own, other) or 1)
    return found


def same_partition(first, second):
    """Whether two labellings differ only in how the clusters are numbered."""
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def n_missed(centers, means):
    """How many of either set are nearest to none of the other (Fränti's centroid index)."""
    pairs = (centers, means), (means, centers)
    return max(len(targets) - len(set(nearest(points, targets)[0])) for points, targets in pairs)
