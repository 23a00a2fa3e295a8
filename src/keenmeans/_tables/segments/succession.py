"""How a refit's segments follow from those of an earlier model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from keenmeans._tables.segments.naming import distinct_names
from keenmeans._tables.wording import quote

SAME_SEGMENT = 0.5  # of a segment's rows must come from the earlier one, for it to keep the name


@dataclass(frozen=True, eq=False)
class Earlier:
    """An earlier model's segments, and the one it gives each of today's rows, from 0."""

    names: list[str]
    labels: np.ndarray
    # Each numeric measure's value at the centres, in its own units.
    typical: dict[str, np.ndarray]
    notes: list[str]

    def start(self, X: np.ndarray, k: int) -> np.ndarray:
        """The means of its `k` largest segments, or of all that still have rows."""
        sizes = np.bincount(self.labels)
        largest = np.sort(np.argsort(-sizes, kind="stable")[: min(k, np.count_nonzero(sizes))])
        sums = np.column_stack([np.bincount(self.labels, column) for column in X.T])
        return sums[largest] / sizes[largest, np.newaxis]

    def moves(self, labels: np.ndarray, k: int) -> np.ndarray:
        """Rows by (earlier segment, segment)."""
        pairs = self.labels.astype(np.int64) * k + labels
        return np.bincount(pairs, minlength=len(self.names) * k).reshape(-1, k)

    def order(self, labels: np.ndarray, k: int) -> np.ndarray:
        """The clusters in the order that leaves most rows their number."""
        moves = np.zeros((k, k), dtype=np.int64)
        moves[: len(self.names)] = self.moves(labels, k)[:k]
        return linear_sum_assignment(moves, maximize=True)[1]

    def forebears(self, labels: np.ndarray, k: int) -> list[int | None]:
        """The earlier segment that each one continues: of its number, or of one now out of use."""
        moves = self.moves(labels, k)
        enough = (moves > 0) & (moves >= SAME_SEGMENT * moves.sum(axis=0))
        found = [i if i < len(moves) and enough[i, i] else None for i in range(k)]
        for old in range(k, len(moves)):
            if enough[old, heir := int(moves[old].argmax())] and found[heir] is None:
                found[heir] = old
        return found

    def names_for(
        self, labels: np.ndarray, fresh: list[str], stands: Callable[[str, int], bool]
    ) -> tuple[list[str], list[str]]:
        """The names, and notes on each change. `stands` says if an old name may go to a segment."""
        forebears = self.forebears(labels, len(fresh))
        kept = {
            i: self.names[old]
            for i, old in enumerate(forebears)
            if old is not None and stands(self.names[old], i)
        }
        distinct = distinct_names([kept.get(i, name) for i, name in enumerate(fresh)])
        names, notes = [kept.get(i, name) for i, name in enumerate(distinct)], []
        for i, old in enumerate(forebears):
            if old is None:
                notes.append(f"Segment {i + 1} is new: it continues no earlier segment.")
                continue
            if old != i:
                notes.append(f"Segment {i + 1} was number {old + 1}.")
            if names[i] != self.names[old]:
                notes.append(f"Segment {i + 1} was named {quote(self.names[old])}.")
        notes += [
            f"The earlier segment {old + 1}, {quote(name)}, has no successor."
            for old, name in enumerate(self.names)
            if old not in forebears
        ]
        return names, [*self.notes, *notes]

    def summary(self, labels: np.ndarray, k: int) -> dict[str, Any]:
        return {
            "names": self.names,
            "moves": self.moves(labels, k).tolist(),
            "moved": int((labels != self.labels).sum()),
            "continues": [None if old is None else old + 1 for old in self.forebears(labels, k)],
        }
