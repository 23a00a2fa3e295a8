"""Seeded synthetic data, and the fixed-iteration fit that the benchmarks have in common."""

from typing import Any

import numpy as np
from scipy import sparse

# Rows are built in blocks, so that no large temporary hides in a peak-memory figure.
BLOCK_ROWS = 4096


def structureless(n: int, d: int, dtype: Any = "float32") -> np.ndarray:
    """Uniform rows, on which Lloyd converges slowly and bounds prune least."""
    return np.random.default_rng(0).random((n, d), dtype=np.dtype(dtype).type)


def clustered(n: int, d: int, k: int, dtype: Any = "float32") -> np.ndarray:
    """Gaussian clusters of uneven size, in random order."""
    random = np.random.default_rng(0)
    centers = random.normal(scale=1 + 2 * k ** (1 / d), size=(k, d)).astype(dtype)
    labels = random.choice(k, n, p=random.dirichlet(np.full(k, 3.0)))
    X = random.standard_normal((n, d), dtype=np.dtype(dtype).type)
    for at in range(0, n, BLOCK_ROWS):
        X[at : at + BLOCK_ROWS] += centers[labels[at : at + BLOCK_ROWS]]
    return X


def word_counts(n: int, words: int = 20_000, topics: int = 50, length: int = 80) -> Any:
    """Documents with Zipf's word frequencies; half of the words depend on the topic."""
    random = np.random.default_rng(0)
    ranks = (words ** random.random((n, length))).astype(np.int32)
    ranks[:, ::2] += random.integers(topics, size=(n, 1)) * (words // topics)
    rows = np.repeat(np.arange(n, dtype=np.int32), length)
    return sparse.csr_matrix((np.ones(n * length), (rows, ranks.ravel() % words)), (n, words))


def fixed_iterations(start: np.ndarray, iterations: int) -> dict[str, Any]:
    """Options that make any KMeans run Lloyd from `start`, until `iterations` or a fixed point."""
    return {"n_clusters": len(start), "init": start, "n_init": 1, "max_iter": iterations, "tol": 0}
