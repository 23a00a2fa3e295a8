"""Bisecting k-means (Steinbach, Karypis and Kumar 2000), and the way of rows down its tree."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from .._kernels import kernels
from .._rows.base import Labelling, Labels
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from .halving import Halving

# Room for the samples' working copies, out of the 0.6 and 100 of the promise on memory.
_ROOM_SHARE, _ROOM_A_ROW = 0.45, 32
_LEAST_ROOM = 1 << 17  # bytes that any fit may take: a whole sample of 16 columns, or two


class Tree(NamedTuple):
    """Fork f chooses between entries 2f and 2f + 1. Fork 0 is the root; one cluster has none."""

    centers: Floats
    targets: Labels  # the first entry of the next fork, or ~label at a leaf


class Bisection(NamedTuple):
    tree: Tree
    centers: NDArray[Any]
    labelling: Labelling


def bisect(
    rows: MemoryRows, k: int, by_size: bool, options: Halving, random: RandomState
) -> Bisection:
    """Split the cluster with the most rows if `by_size`, else the one with the largest SSE."""
    tree, labels = _grow(rows, k, by_size, options, random)
    n_leaves = len(tree.targets) // 2 + 1
    centers = rows.means(rows.totals_of(labels, n_leaves), np.zeros((n_leaves, rows.shape[1])))[0]
    inertia = rows.total(rows.distances_to(centers, labels))
    if n_leaves < k:  # too few distinct rows: the last centre is repeated
        centers = centers.take(np.arange(k), axis=0, mode="clip")
    return Bisection(tree, centers.astype(rows.dtype), Labelling(labels, inertia, None, n_leaves))


def _grow(
    rows: MemoryRows, k: int, by_size: bool, options: Halving, random: RandomState
) -> tuple[Tree, Labels]:
    (n, d), mean = rows.shape, rows.mean()
    gaps = rows.distances_to(mean)
    error = rows.total(gaps)
    room = int(_ROOM_SHARE * rows.source.size * rows.source.dtype.itemsize) + _ROOM_A_ROW * n
    if options.is_textbook():
        propose, seed = partial(options.textbook_pair, rows, random), 0
    else:
        propose, seed = None, int(random.random_sample() * 2**53)
    pairs, targets, labels = kernels.TreeGrower(
        rows.data, mean[0], gaps, options.plan(), max(room, _LEAST_ROOM), propose
    ).grow(k if error > 0 else 1, by_size, rows.total_weight(), error, seed)
    return Tree(np.array(pairs).reshape(-1, d), np.array(targets, np.int32)), labels


def descend(rows: MemoryRows, tree: Tree) -> Labels:
    """The label of the leaf that each row reaches."""
    if not len(tree.targets):
        rows.distances_to(np.zeros((1, rows.shape[1])))  # checks the values
        return np.zeros(rows.shape[0], np.int32)
    labels = kernels.leaves_of(rows.data, tree.centers, tree.targets)
    rows.check()
    return labels
