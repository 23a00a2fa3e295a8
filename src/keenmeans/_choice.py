"""Choose the number of clusters."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from keenmeans._evaluation.selection import select_k
from keenmeans._evaluation.sweep import as_ks
from keenmeans._rows.checks import as_dense, as_random_state


class KChoice:
    def __init__(self, X: Any, selection: Any) -> None:
        self._X = X
        self.__dict__.update(vars(selection))

    @cached_property
    def model(self) -> Any:
        from keenmeans._estimators.kmeans import KMeans

        return KMeans(self.k, init=self.centers[self.k], n_init=1).fit(self._X)


def choose_k(X: Any, ks: Iterable[int] = range(1, 11), *, random_state: Any = None) -> KChoice:
    return KChoice(X, select_k(as_dense(X), as_ks(ks), as_random_state(random_state)))
