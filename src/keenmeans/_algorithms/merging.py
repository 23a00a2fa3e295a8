"""Centres among themselves: each one's nearest other, and merging the closest (Ward 1963)."""

import numpy as np

from .._kernels import kernels
from .._rows.base import Indices, Labels
from .._rows.checks import FLOAT64, Floats, Matrix
from .._rows.dense import DenseRows


def nearest_others(
    centers: Floats, n_threads: int, asking: Indices | None = None
) -> tuple[Labels, Floats]:
    """For all centres or those `asking`, the nearest other one and its squared distance."""
    own = np.arange(len(centers)) if asking is None else asking
    points = DenseRows(
        Matrix(centers if asking is None else centers[own], FLOAT64), None, False, n_threads
    )
    labeller, found = points.labeller(centers), np.empty(len(own))
    labeller.label(kernels.Centers(points.data, centers), found, own.astype(np.int32))
    return labeller.labels, found


def merge_down(
    centers: Floats, weights: Floats, count: int, n_threads: int
) -> tuple[Floats, Indices]:
    """Merge the pairs that add least error until `count` are left. Also say where each went.

    The centres are overwritten.
    """
    weights, homes = weights.copy(), np.arange(len(centers))
    others, apart = np.empty(len(centers), np.intp), np.empty(len(centers))
    stale = np.arange(len(centers))
    while (excess := len(centers) - count) > 0:
        if len(stale):
            others[stale], apart[stale] = nearest_others(
                centers, n_threads, stale if len(stale) < len(centers) else None
            )
        joint = weights + weights[others]
        shares = np.divide(weights, joint, out=np.zeros(len(joint)), where=joint > 0)
        # Dearer pairs wait, as merging these may bring up cheaper ones.
        leaving = _disjoint(
            np.argsort(apart * shares * weights[others], kind="stable")[:excess], others
        )
        staying = others[leaving]
        centers[staying] += shares[leaving, None] * (centers[leaving] - centers[staying])
        weights[staying] = joint[leaving]
        kept, changed = np.ones(len(centers), bool), np.zeros(len(centers), bool)
        kept[leaving], changed[leaving], changed[staying] = False, True, True
        renumbered = np.cumsum(kept) - 1
        renumbered[leaving] = renumbered[staying]
        stale = np.flatnonzero((changed | changed[others])[kept])
        homes, others = renumbered[homes], renumbered[others[kept]]
        weights, apart = weights[kept], apart[kept]
        centers[: len(weights)] = centers[kept]
        centers = centers[: len(weights)]
    return centers, homes


def _disjoint(ranked: Indices, others: Indices) -> Indices:
    """Those of the ranked centres whose pair shares no centre with a better one."""
    used: set[int] = set()
    chosen = []
    for center, other in zip(ranked.tolist(), others[ranked].tolist(), strict=True):
        if center not in used and other not in used:
            used |= {center, other}
            chosen.append(center)
    return np.array(chosen)
