"""What each segment looks like, in the table's own units."""

import numpy as np
import pandas as pd

from keenmeans._tables.preparing.roles import MOST_CATEGORIES
from keenmeans._tables.preparing.treatment import Measure
from keenmeans._tables.wording import pattern, phrase

_CUTS = (0.25, 0.5, 0.75)
NOTABLE_EXCESS = 0.1  # a category's share in a segment, over its share of all rows
NOTABLE_ERRORS = 3.0  # and that many standard errors, so that chance is not reported
MOST_TRAITS = 4  # as many as a segment's card has room for
# Headers of money that adds up over customers, and of figures about money that do not.
_SPEND = (
    r"\b(spend|spent|spending|revenue|sales|turnover|monetary|clv|ltv|lifetime value|umsatz"
    r"|total (charges|amount|price|paid))\b"
)
_NOT_A_SUM = (
    r"\b(score|rate|ratio|rank|index|share|pct|percent|growth|avg|average|mean|median|min|max|per"
    r"|time|days|hours|minutes|count|calls|id)\b"
)


def quartiles(
    measures: list[Measure], values: list[np.ndarray], labels: np.ndarray, k: int
) -> np.ndarray:
    """Quartiles by (segment, measure, quartile). The last "segment" is all rows.

    A category's level has its share of the known values in place of all three.
    """
    order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
    ends = np.cumsum(np.bincount(labels, minlength=k))[:-1]
    found = np.full((k + 1, len(measures), 3), np.nan)
    for j, (measure, column) in enumerate(zip(measures, values, strict=True)):
        for segment, own in enumerate([*np.split(column[order], ends), column]):
            if len(known := own[~np.isnan(own)]):
                is_level = measure.level is not None
                # Sorted first, since NumPy's vector sort outruns its selection.
                found[segment, j] = known.mean() if is_level else np.quantile(np.sort(known), _CUTS)
    return found


def spend_measure(measures: list[Measure], values: list[np.ndarray]) -> int | None:
    """The largest measure whose header says that it is money spent."""
    totals = {
        j: np.nansum(values[j])
        for j, measure in enumerate(measures)
        if measure.source is None
        and pattern(_SPEND).search(header := phrase(measure.name))
        and not pattern(_NOT_A_SUM).search(header)
        and "%" not in measure.name
    }
    return max(totals, key=totals.__getitem__, default=None)


def category_traits(
    categories: pd.DataFrame, labels: np.ndarray, k: int
) -> list[list[tuple[str, str, float, float]]]:
    """For each segment, what is more common in it: (column, value, share, share of all rows)."""
    sizes = np.maximum(np.bincount(labels, minlength=k), 1)[:, np.newaxis]
    traits: list[list[tuple[str, str, float, float]]] = [[] for _ in range(k)]
    for name in categories.columns:
        codes, values = pd.factorize(categories[name])
        if not 0 < len(values) <= max(MOST_CATEGORIES, len(labels) / k):
            continue
        known = codes >= 0
        pairs = labels[known].astype(np.int64) * len(values) + codes[known]
        counts = np.bincount(pairs, minlength=k * len(values)).reshape(k, -1)
        shares, overall = counts / sizes, counts.sum(axis=0) / len(labels)
        chance = NOTABLE_ERRORS * np.sqrt(overall * (1 - overall) / sizes)
        excess = (shares - overall) * (shares - overall >= np.maximum(NOTABLE_EXCESS, chance))
        for segment, best in enumerate(excess.argmax(axis=1)):
            if excess[segment, best] > 0:
                value = str(values[best]).strip().removesuffix(".0")
                traits[segment].append((name, value, shares[segment, best], overall[best]))
    return [sorted(found, key=lambda t: t[3] - t[2])[:MOST_TRAITS] for found in traits]
