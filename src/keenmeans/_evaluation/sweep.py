"""Fit the same rows at many values of K."""

from collections.abc import Iterable
from numbers import Integral
from typing import NamedTuple

import numpy as np

from keenmeans._algorithms.functions import k_means

# Enough to follow a cluster's principal axis roughly; Lloyd's iterations do the rest.
POWER_ITERATIONS = 4


class Fit(NamedTuple):
    """A clustering, in the order `k_means` returns it."""

    centers: np.ndarray
    labels: np.ndarray
    sse: float


def as_ks(ks: Iterable[int]) -> list[int]:
    """The distinct values of `ks`, ascending."""
    values = list(ks) if isinstance(ks, Iterable) else []
    if not values or not all(isinstance(k, Integral) and k >= 1 for k in values):
        raise ValueError(f"ks must list whole numbers from 1 up, like range(1, 11); got {ks!r}.")
    return sorted({int(k) for k in values})


def count_distinct(X: np.ndarray, limit: int) -> int:
    """The number of distinct rows, or `limit` if there are more."""
    if len(np.unique(X[: 4 * limit], axis=0)) >= limit:  # Usually settles it without a full sort.
        return limit
    return min(limit, len(np.unique(X, axis=0)))


def sample_rows(n_rows: int, size: int, rng: np.random.RandomState) -> np.ndarray | slice:
    """An index of `size` rows drawn without replacement, or of all rows if there are no more."""
    if n_rows <= size:
        return slice(None)
    # Generator.choice does not shuffle all n_rows, as RandomState.choice does.
    generator = np.random.default_rng(rng.randint(2**31 - 1))
    return np.sort(generator.choice(n_rows, size, replace=False))


def sweep(X: np.ndarray, ks: Iterable[int], rng: np.random.RandomState) -> dict[int, Fit]:
    """Fit each of the ascending `ks`, keeping the better of a fresh fit and one grown from K - 1.

    One poor fit would put a false knee in the SSE curve; growing makes the curve fall at every K.
    """
    seed = rng.randint(2**31 - 1)  # One seed, so that the fit at K is the same in a longer range.
    fits: dict[int, Fit] = {}
    for k in ks:
        fits[k] = Fit(*k_means(X, k, random_state=seed))
        if k - 1 in fits:
            grown = Fit(*k_means(X, k, init=_split_worst(X, fits[k - 1]), n_init=1))
            fits[k] = min(fits[k], grown, key=lambda fit: fit.sse)
    return fits


def _split_worst(X: np.ndarray, fit: Fit) -> np.ndarray:
    """The fit's centres, with that of the largest SSE split along its cluster's principal axis."""
    offsets = X - fit.centers[fit.labels].astype(np.float64)
    errors = np.einsum("ij,ij->i", offsets, offsets)
    worst = np.bincount(fit.labels, errors).argmax()
    members = fit.labels == worst
    offsets = offsets[members]
    axis = offsets[errors[members].argmax()]
    for _ in range(POWER_ITERATIONS):  # einsum, as BLAS would give other bits on another machine.
        along = np.einsum("ij,j->i", offsets, axis)
        axis = np.einsum("ij,i->j", offsets, along / (np.abs(along).sum() or 1.0))
    centers = np.vstack([fit.centers, fit.centers[worst] + axis / 2]).astype(X.dtype)
    centers[worst] -= axis / 2
    return centers
