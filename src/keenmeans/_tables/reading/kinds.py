"""What a single cell looks like, for finding the separator and the layout."""

from enum import IntEnum
from itertools import islice

import numpy as np
import pyarrow as pa

from keenmeans._tables.reading.dates import DATE
from keenmeans._tables.reading.numbers import NUMBER
from keenmeans._tables.reading.strings import among, column_of, filled, matches, normalize
from keenmeans._tables.vocabulary import MISSING


class Kind(IntEnum):
    BLANK = 0
    MISSING = 1
    NUMBER = 2
    DATE = 3
    WORD = 4


def classify(text: pa.ChunkedArray) -> np.ndarray:
    text = normalize(text, "NFKC")
    kinds = np.where(filled(text), Kind.WORD, Kind.BLANK)
    kinds[among(text, MISSING)] = Kind.MISSING
    kinds[matches(text, r"^-?\d+(?:\.\d+)?$")] = Kind.NUMBER
    # Arrow compiles a pattern at every call, and these two are long: most columns need neither.
    unsure = (kinds == Kind.WORD) & matches(text, r"[-\d\x{2212}\x{2013}]")
    for kind, pattern in ((Kind.NUMBER, NUMBER), (Kind.DATE, DATE)):
        if unsure.any():
            found = unsure & matches(text, pattern)
            kinds[found] = kind
            unsure &= ~found
    return kinds


def kinds_of(rows: list[list[str]]) -> list[list[int]]:
    kinds = iter(classify(column_of([cell for row in rows for cell in row])).tolist())
    return [list(islice(kinds, len(row))) for row in rows]


def is_value(kinds: np.ndarray) -> np.ndarray:
    return np.asarray((kinds == Kind.NUMBER) | (kinds == Kind.DATE))
