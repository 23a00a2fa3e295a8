"""Headers as words, and the pieces that notes and messages are made of."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

# Each keeps a message to a line or two of a terminal.
LONGEST_QUOTE = 60
MOST_LISTED = 5
MOST_NAMED = 12
LONGEST_PHRASE = 60  # letters matched, which bounds the patterns' backtracking


def words(header: str) -> list[str]:
    """Split a header into lower-case words without accents: "CustomerID" is customer, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", _unaccented(header))
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def phrase(text: str) -> str:
    """The first words of a header or label, with spaces between."""
    return " ".join(words(text[: 2 * LONGEST_PHRASE]))[:LONGEST_PHRASE]


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern for `words`, which splits Hangul and kana as it does accented letters."""
    return re.compile(_unaccented(source))


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def without_unit(header: str) -> str:
    """Drop a trailing bracket, as in "Annual Income (k$)"."""
    return re.sub(r"[(\[\uff08][^(\[\uff08]*[)\]\uff09]$", "", header.strip()).strip() or header


def number(value: float) -> str:
    """Write a value to the whole unit, or to three significant digits if that is finer."""
    if not np.isfinite(value):
        return "n/a"
    if 100 <= abs(value) < 1e15:
        # Four digits may be a year, which takes no thousands mark.
        return f"{value:.0f}" if abs(value) < 9999.5 else f"{value:,.0f}"
    return f"{value + 0.0:.3g}"


def money(amount: float) -> str:
    return f"{round(amount, 2) + 0.0:,.2f}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < abs(share) < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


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


def listed(names: Iterable[str]) -> str:
    quoted = [quote(name) for name in names]
    rest = f" and {len(quoted) - MOST_NAMED} more" if len(quoted) > MOST_NAMED else ""
    return ", ".join(quoted[:MOST_NAMED]) + rest
