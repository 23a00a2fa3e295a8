"""Objectives recomputed in float64, so that no contender's own report is trusted."""

import numpy as np

BLOCK_ROWS = 4096


def sse(X: np.ndarray, centers: np.ndarray, labels: np.ndarray | None = None) -> float:
    """The squared error of these labels, or else of the nearest centres."""
    mean = X.mean(axis=0, dtype=np.float64)
    centers = np.asarray(centers, np.float64) - mean
    norms, total = (centers**2).sum(axis=1), 0.0
    for at in range(0, len(X), BLOCK_ROWS):
        block = slice(at, at + BLOCK_ROWS)
        rows = X[block] - mean
        own = (norms - 2 * rows @ centers.T).argmin(axis=1) if labels is None else labels[block]
        total += ((rows - centers[own]) ** 2).sum()
    return float(total)


def sparse_sse(X, centers: np.ndarray) -> float:
    nearest = ((centers**2).sum(axis=1) - 2 * (X @ centers.T)).min(axis=1)
    return float(nearest.sum() + X.multiply(X).sum())


def cosine_cost(X: np.ndarray, centers: np.ndarray) -> float:
    """The sum of 1 - cos to the nearest centre, which for unit vectors is half their SSE."""
    rows, centers = (a / np.linalg.norm(a, axis=1, keepdims=True) for a in (X, centers))
    return sse(rows, centers) / 2
