"""Bisecting k-means (Steinbach, Karypis and Kumar 2000), many splits at a time.

A half never outranks its parent, so splitting the top cluster K - 1 times splits just the K - 1 top
nodes of the whole tree. Each round therefore splits every leaf that is among the top nodes known so
far, and a split that later nodes push out of the top is dropped.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from .._rows.assignment import Marks, MemoryAssignment
from .._rows.base import Indices, Labelling, Labels
from .._rows.checks import Floats
from .._rows.memory import MemoryRows
from .budgets import COPIED_SHARE
from .halving import Clusters, Halving, halve
from .lloyd import StopRule, lloyd
from .seeding import starting_centers
from .tree import Tree, nearer_of_pair

# A guess at the scores of a node's halves and quarters. It only puts off work, and is not tuned.
_OFFSPRING = 0.3 ** np.array([1, 1, 2, 2, 2, 2])
_WHOLE = -1.0  # the score of a node that cannot be split


class Bisection(NamedTuple):
    tree: Tree
    centers: NDArray[Any]
    labelling: Labelling


def bisect(
    rows: MemoryRows, k: int, by_size: bool, options: Halving, random: RandomState
) -> Bisection:
    """Split the cluster with the most rows if `by_size`, else the one with the largest SSE."""
    growth = _Growth(rows, k, by_size, options, random)
    while len(leaves := growth.due()):
        growth.split(leaves)
    tree, labels = growth.pruned()
    del growth
    n_leaves = len(tree.targets) // 2 + 1
    centers = rows.means(rows.totals_of(labels, n_leaves), np.zeros((n_leaves, rows.shape[1])))[0]
    inertia = rows.total(rows.distances_to(centers, labels))
    if n_leaves < k:  # too few distinct rows: the last centre is repeated
        centers = centers.take(np.arange(k), axis=0, mode="clip")
    return Bisection(tree, centers.astype(rows.dtype), Labelling(labels, inertia, None, n_leaves))


class _Growth:
    """Node 0 is the root. The halves of a node are numbered side by side, and after it."""

    def __init__(
        self,
        rows: MemoryRows,
        k: int,
        by_size: bool,
        options: Halving,
        random: RandomState,
    ) -> None:
        self.rows, self.options, self.by_size, self.random = rows, options, by_size, random
        self.k = k
        self.is_textbook = callable(options.init) or options.tol == 0
        # By row:
        self.nodes = np.zeros(rows.shape[0], np.int32)
        self.distances = rows.distances_to(rows.mean())
        # By node:
        self.sizes = np.array([float(rows.shape[0])])
        self.weights = np.array([rows.total_weight()])
        self.errors = np.array([rows.total(self.distances)])
        self.scores = np.where(self.errors > 0, np.inf, _WHOLE)
        self.halves = np.zeros(1, np.int32)  # the first of the two, or 0
        self.pairs: dict[int, Floats] = {}

    def top(self) -> Indices:
        best = (-self.scores).argsort(kind="stable")[: self.k - 1]
        return best[self.scores[best] > _WHOLE]

    def due(self) -> Indices:
        top = self.top()
        leaves = top[self.halves[top] == 0]
        if self.is_textbook or len(leaves) < 2:
            return leaves[:1]
        # A leaf waits if the likely halves and quarters of the others would push it out of the top.
        scores = self.scores[leaves]
        likely = np.concatenate((self.scores[top], np.outer(scores, _OFFSPRING).ravel()))
        likely.sort()
        return leaves[scores >= likely[-min(self.k - 1, len(likely))]]

    def split(self, leaves: Indices) -> None:
        clusters = self.clusters(leaves)
        if self.is_textbook:
            centers = self.textbook_pair(clusters)
        else:
            centers = halve(self.rows, clusters, self.options, self.random)
        members, firsts = clusters.members, 2 * clusters.groups
        del clusters
        own = None if self.rows.weights is None else self.rows.weights[members]
        for may_retry in (True, False):
            sides, distances = nearer_of_pair(self.rows, centers, firsts, members)
            labels = firsts + sides
            weights = np.bincount(labels, own, len(centers))
            failed = np.minimum(weights[::2], weights[1::2]) == 0
            if not (may_retry and failed.any() and self.part(failed, members, firsts, centers)):
                break
        errors = np.bincount(labels, distances if own is None else distances * own, len(centers))
        sizes = weights if own is None else np.bincount(labels, minlength=len(centers))
        scores = np.minimum(sizes if self.by_size else errors, self.scores[leaves].repeat(2))
        scores[(errors == 0) | (sizes < 2) | failed.repeat(2)] = _WHOLE
        self.scores[leaves[failed]] = _WHOLE

        n_nodes = len(self.scores)
        where = slice(None) if len(members) == len(self.nodes) else members
        self.nodes[where], self.distances[where] = labels + n_nodes, distances
        self.halves[leaves] = np.arange(n_nodes, n_nodes + len(centers), 2)
        self.pairs.update(zip(leaves.tolist(), centers.reshape(len(leaves), 2, -1), strict=True))
        self.halves = np.concatenate((self.halves, np.zeros(len(centers), np.int32)))
        self.sizes = np.concatenate((self.sizes, sizes))
        self.weights = np.concatenate((self.weights, weights))
        self.errors = np.concatenate((self.errors, errors))
        self.scores = np.concatenate((self.scores, scores))

    def clusters(self, leaves: Indices) -> Clusters:
        places = np.full(len(self.scores), -1, np.int32)
        places[leaves] = np.arange(len(leaves))
        groups, distances = places.take(self.nodes), self.distances
        members = np.flatnonzero(groups >= 0)
        if len(members) < len(groups):
            groups, distances = groups[members], distances[members]
        return Clusters(
            members,
            groups,
            distances,
            self.sizes[leaves],
            self.weights[leaves],
            self.errors[leaves],
        )

    def textbook_pair(self, cluster: Clusters) -> Floats:
        """The best of `n_init` descents on all rows of one cluster."""
        rows, members, options = self.rows, cluster.members, self.options
        n, d = rows.shape
        if len(members) < n:
            weights = rows.all_weights()
            if callable(options.init) or len(members) <= COPIED_SHARE * n:
                rows = rows.subset(members, weights[members])
            else:
                rows = rows.subset(None, np.bincount(members, weights[members], n))
        stop = StopRule(options.max_iter, options.tol * cluster.errors[0] / cluster.weights[0] / d)
        assignment = MemoryAssignment(rows)
        starts = (
            starting_centers(rows, options.init, 2, self.random) for _ in range(options.n_init)
        )
        best = min((lloyd(assignment, at, stop).centers for at in starts), key=assignment.cost_of)
        rows.release()
        return best.copy()

    def part(self, failed: Marks, members: Indices, firsts: Labels, centers: Floats) -> bool:
        """Where a half got no weight, put the centres on a row and on the row farthest from it.
        Return whether that splits any: it does unless all rows with weight are equal.
        """
        chosen = failed.repeat(2).take(firsts)
        if self.rows.weights is not None:
            chosen &= self.rows.weights[members] > 0
        members, firsts = members[chosen], firsts[chosen]
        pairs, starts = np.unique(firsts, return_index=True)
        centers[pairs] = centers[pairs + 1] = self.rows.take(members[starts])
        gaps = nearer_of_pair(self.rows, centers, firsts, members)[1]
        if not gaps.any():
            return False
        order = np.lexsort((-gaps, firsts))
        centers[pairs + 1] = self.rows.take(members[order[firsts[order].searchsorted(pairs)]])
        return True

    def pruned(self) -> tuple[Tree, Labels]:
        """The tree of the top nodes, with leaves numbered from left to right, and the labels."""
        forks = self.top().tolist()
        entries = {node: 2 * place for place, node in enumerate(forks)}
        halves, labels = self.halves.tolist(), [0] * len(self.halves)
        waiting, n_leaves = [0], 0
        while waiting:
            if (node := waiting.pop()) in entries:
                waiting += halves[node] + 1, halves[node]
            else:
                labels[node], n_leaves = n_leaves, n_leaves + 1
        for node in self.pairs:  # parents come first
            if node not in entries:
                labels[halves[node]] = labels[halves[node] + 1] = labels[node]
        branches = [halves[node] + side for node in forks for side in (0, 1)]
        targets = np.array([entries.get(node, ~labels[node]) for node in branches], np.int32)
        centers = np.array([self.pairs[node] for node in forks]).reshape(-1, self.rows.shape[1])
        return Tree(centers, targets), np.array(labels, np.int32).take(self.nodes)
