"""Choose the number of clusters."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from keenmeans._evaluation.selection import SAMPLE_SIZE, Selection, select_k
from keenmeans._evaluation.sweep import as_ks
from keenmeans._rows.checks import as_dense, as_random_state
lazy from keenmeans import plot
lazy from keenmeans._estimators.kmeans import KMeans

# Heading, key in `scores`, key in `picks` and number format of each column in the printed table.
_COLUMNS = [
    ("SSE", "sse", "elbow", ".5g"),
    ("silhouette", "silhouette", "silhouette", ".3f"),
    ("Calinski-Harabasz", "calinski_harabasz", "calinski_harabasz", ".1f"),
    ("Davies-Bouldin", "davies_bouldin", "davies_bouldin", ".3f"),
    ("gap", "gap", "gap", ".3f"),
]


@dataclass(frozen=True, eq=False, repr=False)
class KChoice(Selection):
    """The result of `choose_k`. Print it for a table of the scores.

    Attributes
    ----------
    k : the number of clusters to use. It is 1 only if no other K could be tried.
    clear : whether thin ground separates the clusters. If False, the rows form a continuum (or
        are too few to tell) and `k` is its most usable division.
    at_edge : whether `k` is at an end of `ks` beyond which a better K could lie.
    scores : arrays "k", "sse", "silhouette", "calinski_harabasz", "davies_bouldin" and "gap".
        The three in the middle are NaN at K=1.
    picks : the K that "elbow" and each of the last four scores would choose alone.
    centers : the centres at each K.
    gap : the gap curve with its standard errors.
    notes : sentences on sampling, skipped K and the range's edge.
    """

    _X: Any

    @cached_property
    def model(self) -> KMeans:
        """A `KMeans` with `k` clusters, fitted on first use to all rows from `centers[k]`."""
        return KMeans(self.k, init=self.centers[self.k], n_init=1).fit(self._X)

    def plot(self, axes: Any = None) -> np.ndarray:
        """Draw the elbow, the mean silhouette and the gap on three `axes`, or on new ones."""
        return plot.choice(self, axes=axes)

    def __repr__(self) -> str:
        verdict = "clear clusters" if self.clear else "no clear clusters; the most usable division"
        ks = self.scores["k"]
        columns = [["K ", *(f"{k}{'<' if k == self.k else ' '}" for k in ks)]]
        for heading, score, pick, form in _COLUMNS:
            cells = [
                ("-" if np.isnan(value) else format(value, form))
                + ("*" if k == self.picks[pick] else " ")
                for k, value in zip(ks, self.scores[score], strict=True)
            ]
            columns.append([f"{heading} ", *cells])
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        table = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
        key = "* what that score alone would pick (for SSE, the elbow)"
        return "\n".join([f"K = {self.k} ({verdict})", *table, key, *self.notes])


def choose_k(
    X: Any,
    ks: Iterable[int] = range(1, 11),
    *,
    random_state: Any = None,
    sample_size: int | None = SAMPLE_SIZE,
) -> KChoice:
    """Pick the number of clusters, and say whether the data really have clusters.

    Parameters
    ----------
    X : dense array-like of shape (n_samples, n_features), with columns on comparable scales.
        The result refers to it, uncopied, to fit `.model`.
    ks : the values of K to try. Those that X has too few distinct rows for are skipped.
    random_state : None, an int or a RandomState.
    sample_size : larger data are judged on this many random rows; None uses them all.
    """
    selection = select_k(
        as_dense(X), as_ks(ks, "choose_k"), as_random_state(random_state), sample_size
    )
    return KChoice(**vars(selection), _X=X)
