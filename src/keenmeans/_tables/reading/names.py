"""Column names: tidying them, and what they say about their column."""

import re
import unicodedata

from keenmeans._tables.vocabulary import DATE_NAME, ID_NAME, NOT_A_DATE_NAME


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def names_an_id(name: str) -> bool:
    return bool(ID_NAME.search(_words(name)))


def names_a_date(name: str) -> bool:
    words = _words(name)
    return bool(DATE_NAME.search(words)) and not NOT_A_DATE_NAME.search(words)


def tidy_names(names: list[str], positions: list[int], notes: list[str]) -> list[str]:
    """Give every column a one-line name of its own."""
    names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in names]
    written, tidy = set(names), dict[str, None]()
    for name, position in zip(names, positions, strict=True):
        unique = name or f"column_{position + 1}"
        while unique in tidy or (unique != name and unique in written):
            unique += f"_{position + 1}"
        if name and unique != name:
            notes.append(f"Two columns are named {name!r}; the later one is now {unique!r}.")
        tidy[unique] = None
    return list(tidy)
