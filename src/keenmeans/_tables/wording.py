"""Headers as words, and numbers as a reader wants to see them."""

import re
import unicodedata

import numpy as np


def words(header: str) -> list[str]:
    """Split a header into lower-case words without accents: "CustomerID" is customer, id."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", header) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", bare)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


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


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < abs(share) < 0.01 or 0.99 < share < 1 else f"{share:.0%}"
