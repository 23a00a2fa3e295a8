"""Plain-language names for segments, from their centres in standard deviations."""

from collections import Counter

import numpy as np

from keenmeans._tables.wording import without_unit, words

NOTABLE = 0.4  # standard deviations from the mean; about the 35th and 65th percentiles
EXTREME = 1.5  # about the 7th and 93rd percentiles
USUAL_TRAITS, MOST_TRAITS = 2, 4  # a longer name is not read
SHORT_NAME = 52  # characters; a third trait is added when the name still fits a line

_RFM_LEVELS = (
    ("very recent", "recent", "less recent", "long absent", "very long absent"),
    ("very rare", "rare", "occasional", "frequent", "very frequent"),
    ("very low spend", "low spend", "mid spend", "high spend", "very high spend"),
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
    """Name each centre by its recency, frequency and monetary value. The best comes first."""
    names: list[str] = []
    for levels in np.digitize(centers, [-EXTREME, -NOTABLE, NOTABLE, EXTREME]):
        traits = ", ".join(scale[level] for scale, level in zip(_RFM_LEVELS, levels, strict=True))
        recency, frequency, monetary = np.sign(levels - 2)
        names.append(f"{_rfm_title(recency, frequency + monetary, not names)} ({traits})")
    return _distinct(names)


def _rfm_title(recency: int, worth: int, is_best: bool) -> str:
    """`recency` is -1 (recent), 0 or 1 (absent), and `worth` is 0 for an average customer."""
    if worth > 0:
        titles = ("Champions" if is_best else "Loyal", "Steady", "Valuable at risk")
    elif worth == 0:
        titles = ("Promising", "Needing attention", "At risk")
    else:
        titles = ("New or light", "Drifting", "Lapsed")
    return titles[recency + 1]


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
