"""Plain-language names for segments, from their centres in standard deviations."""

from collections import Counter

import numpy as np

from keenmeans._tables.wording import without_unit, words

NOTABLE = 0.4  # standard deviations from the mean; about the 35th and 65th percentiles
EXTREME = 1.5
USUAL_TRAITS, MOST_TRAITS = 2, 4
SHORT_NAME = 52  # characters; a third trait is added when the name still fits a line

_RFM_LEVELS = (
    ("recent", "less recent", "long absent"),
    ("rare", "occasional", "frequent"),
    ("low spend", "mid spend", "high spend"),
)


def name_by_traits(columns: list[str], centers: np.ndarray) -> list[str]:
    """Name each centre by what sets it apart most, saying more where two would sound alike."""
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
    return _distinct(names)


def name_by_rfm(centers: np.ndarray) -> list[str]:
    """Name each centre by its recency, frequency and monetary value."""
    names = []
    for levels in np.digitize(centers, [-NOTABLE, NOTABLE]):
        traits = ", ".join(scale[level] for scale, level in zip(_RFM_LEVELS, levels, strict=True))
        names.append(f"{_rfm_title(*levels)} ({traits})")
    return _distinct(names)


def _rfm_title(recency: int, frequency: int, monetary: int) -> str:
    """Each level is 0 (low), 1 or 2 (high); a low recency is a recent order."""
    worth = frequency + monetary
    if worth >= 3:
        return ("Champions" if worth == 4 else "Loyal", "Loyal", "Valuable at risk")[recency]
    if worth == 2:
        return ("Promising", "Needing attention", "At risk")[recency]
    return ("New or light", "Drifting", "Lapsed")[recency]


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


def _distinct(names: list[str]) -> list[str]:
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{i}" for i, name in enumerate(names, 1)]
