"""A binary tree of centres, and the way of rows down it: a level at a time, for all nodes."""

from typing import NamedTuple

import numpy as np

from .._rows.assignment import Marks
from .._rows.base import Indices, Labels
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from .budgets import COPIED_SHARE


class Tree(NamedTuple):
    """Fork f chooses between entries 2f and 2f + 1. Fork 0 is the root; one cluster has none."""

    centers: Floats
    targets: Labels  # the first entry of the next fork, or ~label at a leaf


def nearer_of_pair(
    rows: MemoryRows, centers: Floats, firsts: Labels, members: Indices | None = None
) -> tuple[Marks, Floats]:
    """Whether each member is nearer to the centre after its first, and its squared distance to
    the nearer. Reference distances decide, and ties go to the first. `members` must ascend.
    """
    n = rows.shape[0]
    if members is not None and len(members) < n:
        if len(members) <= COPIED_SHARE * n:
            return nearer_of_pair(rows.subset(members, None), centers, firsts)
        spread = np.zeros(n, np.int32)
        spread[members] = firsts
        sides, distances = nearer_of_pair(rows, centers, spread)
        return sides[members], distances[members]
    near, other = rows.distances_to(centers, firsts), rows.distances_to(centers[1:], firsts)
    return other < near, np.minimum(near, other, out=near)


def descend(rows: MemoryRows, tree: Tree) -> Labels:
    """The label of the leaf that each row reaches."""
    labels = np.zeros(rows.shape[0], np.int32)
    if not len(tree.targets):
        rows.distances_to(np.zeros((1, rows.shape[1])))  # checks the values
        return labels
    members, firsts = np.arange(len(labels)), labels.copy()
    while len(members):
        firsts = tree.targets.take(firsts + _sides(rows, tree.centers, firsts, members))
        if firsts.min() < 0:
            labels[members] = ~firsts
            going = np.flatnonzero(firsts >= 0)
            members, firsts = members[going], firsts[going]
    return labels


def _sides(rows: MemoryRows, centers: Floats, firsts: Labels, members: Indices) -> Marks:
    if not isinstance(rows.source, np.ndarray):  # every centre that is passed would be measured
        used, pairs = np.unique(firsts, return_inverse=True)
        centers, firsts = centers[(used[:, None] + (0, 1)).ravel()], 2 * pairs.astype(np.int32)
    return nearer_of_pair(rows, centers, firsts, members)[0]
