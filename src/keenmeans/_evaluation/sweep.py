"""Fit the same rows at many values of K."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from keenmeans._algorithms.functions import k_means
from keenmeans._algorithms.parameters import Rule, check_parameters, whole

# Enough to follow a cluster's principal axis roughly; Lloyd's iterations do the rest.
POWER_ITERATIONS = 4
# Rows a wanted distinct row in the first block searched: ordinary data are settled by that one.
FIRST_ROWS_PER_DISTINCT = 4
# Later blocks double up to this many cells, few enough for Ctrl-C to be heard between them.
CELLS_AT_ONCE = 1 << 16

_KS = Rule(
    lambda ks: isinstance(ks, list) and bool(ks) and all(map(whole(1).accepts, ks)),
    "a list of whole numbers from 1 up, like range(1, 11)",
)


class Fit(NamedTuple):
    """A clustering, in the order `k_means` returns it."""

    centers: np.ndarray
    labels: np.ndarray
    sse: float


def as_ks(ks: Iterable[int], owner: str) -> list[int]:
    """The distinct values of `ks`, ascending."""
    values = list(ks) if isinstance(ks, Iterable) else ks
    check_parameters(owner, {"ks": values}, {"ks": _KS})
    return sorted({int(k) for k in values})


def count_distinct(X: np.ndarray, limit: int) -> int:
    """The number of distinct rows, or `limit` if there are more."""
    seen: set[bytes] = set()
    start, step = 0, FIRST_ROWS_PER_DISTINCT * limit
    while start < len(X) and len(seen) < limit:
        block = np.add(X[start : start + step], 0, order="C")  # The sum turns -0.0 into 0.0.
        seen.update(block.view(f"V{block[0].nbytes}").ravel().tolist())
        start, step = start + step, max(1, min(2 * step, CELLS_AT_ONCE // X.shape[1]))
    return min(limit, len(seen))


def draw_seed(rng: np.random.RandomState) -> int:
    return rng.randint(2**31 - 1)


def sample_rows(n_rows: int, size: int, rng: np.random.RandomState) -> np.ndarray | slice:
    """An index of `size` rows drawn without replacement, or of all rows if there are no more."""
    if n_rows <= size:
        return slice(None)
    # Generator.choice does not shuffle all n_rows, as RandomState.choice does.
    generator = np.random.default_rng(draw_seed(rng))
    return np.sort(generator.choice(n_rows, size, replace=False))


def sweep(X: np.ndarray, ks: Iterable[int], rng: np.random.RandomState) -> dict[int, Fit]:
    """Fit each of the ascending `ks`: the best of a fresh fit and ones made from K - 1 and K + 1.

    One poor fit would put a false knee in the SSE curve, so each K gains from its neighbours.
    """
    seed = draw_seed(rng)  # One seed, so that a longer range starts from the same fits.
    fits = {k: Fit(*k_means(X, k, random_state=seed)) for k in ks}

    def try_start(centers: np.ndarray) -> None:
        k = len(centers)
        fits[k] = min(fits[k], Fit(*k_means(X, k, init=centers, n_init=1)), key=lambda fit: fit.sse)

    steps = [k for k in fits if k + 1 in fits]
    for k in reversed(steps):
        try_start(_merge_cheapest(fits[k + 1]))
    for k in steps:  # Last, as it makes the SSE fall at every K.
        try_start(_split_worst(X, fits[k]))
    return fits


def _merge_cheapest(fit: Fit) -> np.ndarray:
    """The fit's centres, with the pair merged whose union adds least to the SSE (Ward's cost)."""
    centers = fit.centers.copy()
    sizes = np.maximum(np.bincount(fit.labels, minlength=len(centers)), 1)
    costs = np.array([np.square(centers - c, dtype=np.float64).sum(axis=1) for c in centers])
    costs /= 1 / sizes + 1 / sizes[:, None]
    np.fill_diagonal(costs, np.inf)
    pair = list(divmod(costs.argmin(), len(centers)))
    centers[pair[0]] = np.average(centers[pair], axis=0, weights=sizes[pair])
    return np.delete(centers, pair[1], axis=0)


def _split_worst(X: np.ndarray, fit: Fit) -> np.ndarray:
    """The fit's centres, with that of the largest SSE split along its cluster's principal axis."""
    offsets = X - fit.centers[fit.labels].astype(np.float64)
    errors = np.square(offsets).sum(axis=1)
    worst = np.bincount(fit.labels, errors).argmax()
    members = fit.labels == worst
    offsets = offsets[members]
    axis = offsets[errors[members].argmax()]
    for _ in range(POWER_ITERATIONS):  # BLAS and einsum give other bits on another CPU.
        along = (offsets * axis).sum(axis=1)
        axis = (offsets * (along / (np.abs(along).sum() or 1.0))[:, None]).sum(axis=0)
    centers = np.vstack([fit.centers, fit.centers[worst] + axis / 2]).astype(X.dtype)
    centers[worst] -= axis / 2
    return centers
