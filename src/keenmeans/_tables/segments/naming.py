"""Plain-language names for segments, from their centres in standard deviations."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from keenmeans._tables.preparing.treatment import Measure, standardized
from keenmeans._tables.threads import each_column
from keenmeans._tables.wording import without_unit, words

NOTABLE = 0.4  # standard deviations from the mean; about the 35th and 65th percentiles
EXTREME = 1.5  # about the 7th and 93rd percentiles
USUAL_TRAITS, MOST_TRAITS = 2, 4  # a longer name is not read
SHORT_NAME = 52  # characters; a third trait is added when the name still fits a line
MOST_MEMBERS = 0.75  # must be on a trait's side of the average, or of the median
AVERAGE = "near the average"


class TraitNames:
    """Names from what sets each centre apart most, and is shared by the members."""

    def __init__(
        self, measures: list[Measure], centers: np.ndarray, X: np.ndarray, segments: np.ndarray
    ) -> None:
        self.measures, self.labels = measures, _labels(measures)
        self.traits = _shared_traits(measures, centers, X, segments)

    def names(self) -> list[str]:
        """More is said where two would sound alike."""
        names = []
        for center in self.traits:
            usual, fuller = (self._name(center, USUAL_TRAITS + n, graded=False) for n in (0, 1))
            names.append(fuller if len(fuller) <= SHORT_NAME else usual)
        for n_traits in range(USUAL_TRAITS + 1, MOST_TRAITS + 1):
            uses = Counter(names)
            names = [
                name if uses[name] == 1 else self._name(center, n_traits, graded=True)
                for name, center in zip(names, self.traits, strict=True)
            ]
        return distinct_names(names)

    def stands(self, fitted_on: Sequence[Measure], name: str, segment: int) -> bool:
        """Whether an earlier name is a person's own, or lists traits that still hold."""
        possible = [
            _trait(measure, label, z, graded=True)
            for measure, label in zip(fitted_on, _labels(fitted_on), strict=True)
            for z in (-EXTREME, -NOTABLE, NOTABLE, EXTREME)
        ]
        if not _lists(re.sub(r" #\d+$", "", name), [*possible, AVERAGE]):
            return True
        center, n = self.traits[segment], len(self.measures)
        true = [*self._phrases(center, n, graded=False), *self._phrases(center, n, graded=True)]
        return _lists(name, true or [AVERAGE])

    def _phrases(self, center: np.ndarray, most: int, *, graded: bool) -> list[str]:
        return [
            _trait(self.measures[j], self.labels[j], center[j], graded=graded)
            for j in np.argsort(-np.abs(center), kind="stable")[:most]
            if abs(center[j]) >= NOTABLE
        ]

    def _name(self, center: np.ndarray, most: int, *, graded: bool) -> str:
        name = ", ".join(self._phrases(center, most, graded=graded)) or AVERAGE
        return name[0].upper() + name[1:]


def _labels(measures: Sequence[Measure]) -> list[str]:
    columns = [measure.name if measure.level is None else measure.column for measure in measures]
    labels = [" ".join(without_unit(column).replace("_", " ").split()) for column in columns]
    return columns if len(set(labels)) < len(set(columns)) else labels


def _lists(name: str, phrases: Iterable[str]) -> bool:
    one = f"(?:{'|'.join(map(re.escape, set(phrases)))})"
    return bool(re.fullmatch(f"{one}(?:, {one}){{0,{MOST_TRAITS - 1}}}", name, re.IGNORECASE))


def _shared_traits(
    measures: list[Measure], centers: np.ndarray, X: np.ndarray, segments: np.ndarray
) -> np.ndarray:
    """Centres in standard deviations, with zero where a few members have pulled the mean."""
    traits, sizes = standardized(centers, X), np.bincount(segments, minlength=len(centers))
    levels: dict[str, list[int]] = {}
    middles = each_column(lambda column: sorted([column.mean(), np.median(column)]), X.T, len(X))
    for j, column in enumerate(X.T):
        if measures[j].level is None:
            low, high = middles[j]
        else:
            low = high = 0.0  # where an unknown level lies
            levels.setdefault(measures[j].column, []).append(j)
        agrees = np.where(traits[segments, j] > 0, column > low, column < high)
        traits[np.bincount(segments, agrees, len(centers)) < MOST_MEMBERS * sizes, j] = 0.0
    # A category gives one trait: the level that the members have, or else the one they most lack.
    for group in levels.values():
        own = traits[:, group]
        best = np.where(own.max(axis=1) >= NOTABLE, own.argmax(axis=1), own.argmin(axis=1))
        traits[:, group] = own * (np.arange(len(group)) == best[:, np.newaxis])
    return traits


def _trait(measure: Measure, label: str, z: float, *, graded: bool) -> str:
    if measure.level is not None:
        return f"{label} {'=' if z > 0 else 'not'} {measure.level}"
    degree = "very " if graded and abs(z) >= EXTREME else ""
    if words(label) == ["age"] and not degree:
        return "older" if z > 0 else "younger"
    return f"{degree}{'high' if z > 0 else 'low'} {label}"


def distinct_names(names: list[str]) -> list[str]:
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{i}" for i, name in enumerate(names, 1)]
