"""Plain-language names for segments, from their centres in standard deviations."""

from collections import Counter

import numpy as np

from keenmeans._tables.preparing.treatment import standardized
from keenmeans._tables.wording import without_unit, words

NOTABLE = 0.4  # standard deviations from the mean; about the 35th and 65th percentiles
EXTREME = 1.5  # about the 7th and 93rd percentiles
USUAL_TRAITS, MOST_TRAITS = 2, 4  # a longer name is not read
SHORT_NAME = 52  # characters; a third trait is added when the name still fits a line
MOST_MEMBERS = 0.75  # must be on a trait's side of the average, or of the median


def name_by_traits(
    columns: list[str], centers: np.ndarray, X: np.ndarray, segments: np.ndarray
) -> list[str]:
    """Name each centre by what sets it apart most, saying more where two would sound alike."""
    centers = _shared_traits(centers, X, segments)
    labels = [" ".join(without_unit(column).replace("_", " ").split()) for column in columns]
    if len(set(labels)) < len(labels):
        labels = columns
    names = []
    for center in centers:
        usual, fuller = (_traits(labels, center, USUAL_TRAITS + n, graded=False) for n in (0, 1))
        names.append(fuller if len(fuller) <= SHORT_NAME else usual)
    for n_traits in range(USUAL_TRAITS + 1, MOST_TRAITS + 1):
        uses = Counter(names)
        names = [
            name if uses[name] == 1 else _traits(labels, center, n_traits, graded=True)
            for name, center in zip(names, centers, strict=True)
        ]
    return distinct_names(names)


def _shared_traits(centers: np.ndarray, X: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Centres in standard deviations, with zero where a few members have pulled the mean."""
    traits, sizes = standardized(centers, X), np.bincount(segments, minlength=len(centers))
    for j, column in enumerate(X.T):
        low, high = sorted([column.mean(), np.median(column)])
        agrees = np.where(traits[segments, j] > 0, column > low, column < high)
        traits[np.bincount(segments, agrees, len(centers)) < MOST_MEMBERS * sizes, j] = 0.0
    return traits


def _traits(labels: list[str], center: np.ndarray, most: int, *, graded: bool) -> str:
    strongest = np.argsort(-np.abs(center), kind="stable")[:most]
    traits = [_trait(labels[j], center[j], graded) for j in strongest if abs(center[j]) >= NOTABLE]
    name = ", ".join(traits) or "near the average"
    return name[0].upper() + name[1:]


def _trait(label: str, z: float, graded: bool) -> str:
    degree = "very " if graded and abs(z) >= EXTREME else ""
    if words(label) == ["age"] and not degree:
        return "older" if z > 0 else "younger"
    return f"{degree}{'high' if z > 0 else 'low'} {label}"


def distinct_names(names: list[str]) -> list[str]:
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{i}" for i, name in enumerate(names, 1)]
