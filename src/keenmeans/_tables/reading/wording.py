"""Pieces of the reader's notes and messages."""

from collections.abc import Sequence

import numpy as np

LONGEST_QUOTE = 60
MOST_LISTED = 5


def quote(text: str) -> str:
    """Quote a cell on one short line."""
    return repr(text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "...")


def count(number: int | np.integer, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[object] | np.ndarray) -> str:
    more = f" and {len(items) - MOST_LISTED:,} more" if len(items) > MOST_LISTED else ""
    return ", ".join(map(str, items[:MOST_LISTED])) + more


def rows_at(positions: Sequence[int] | np.ndarray) -> str:
    """Name rows as a spreadsheet numbers them, from 1."""
    return f"row{'' if len(positions) == 1 else 's'} {listing(np.asarray(positions) + 1)}"


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[: 3 * LONGEST_QUOTE]
