"""What a pickled estimator holds: plain values and arrays, under a format version."""

from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator

from .._rows.checks import is_dask

FORMAT = 1  # pickles of the first release have no version, and count as 0


class StoredEstimator(BaseEstimator):
    """Subclasses turn private state into plain values, and back, by extending both methods."""

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__() | {"_format": FORMAT}
        # A lazy array is a graph, which holds the training rows or a cluster's handles to them.
        for name in [name for name, value in state.items() if is_dask(value)]:
            deferred = state.pop(name)
            if not name.endswith("_"):  # a parameter, so it is small
                state[name] = deferred.compute()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (version := state.pop("_format", 0)) > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version}, and this keenmeans "
                f"reads formats up to {FORMAT}. Upgrade keenmeans."
            )
        # Parameters that did not exist yet take their defaults.
        for kind in type(self).__mro__:
            if issubclass(kind, StoredEstimator) and kind.__module__.startswith(__package__):
                parameters = signature(kind).parameters.values()
                state = {p.name: p.default for p in parameters} | state
                break
        super().__setstate__(state)
