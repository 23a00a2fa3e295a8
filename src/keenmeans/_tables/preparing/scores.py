"""RFM scores from 1 to 5: the fifth of the fitted customers that each value falls in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from keenmeans._tables.preparing.source import with_columns
from keenmeans._tables.preparing.transactions import RFM, Customers

BEST = 5


@dataclass(frozen=True)
class ScoreCuts:
    """The largest value in each of the four lower fifths. Equal values get the same score."""

    recency: Sequence[float]
    frequency: Sequence[float]
    monetary: Sequence[float]

    def __post_init__(self) -> None:
        for name, cuts in vars(self).items():
            if len(cuts) != BEST - 1 or sorted(cuts) != list(cuts):
                raise ValueError(f"the score cuts of {name} must be four numbers, from low to high")


def fit_cuts(customers: Customers) -> ScoreCuts:
    shares = np.arange(1, BEST) / BEST
    values = customers.frame[RFM].to_numpy(dtype=np.float64)
    return ScoreCuts(*np.quantile(values, shares, axis=0, method="inverted_cdf").T.tolist())


def with_scores(customers: Customers, cuts: ScoreCuts) -> Customers:
    """Add the scores, and the ids under the header that they have in the log."""
    r, f, m = (np.searchsorted(getattr(cuts, name), customers.frame[name]) for name in RFM)
    frame = customers.frame.copy()
    if (header := customers.ledger.customer) not in frame:
        frame.insert(1, header, frame["customer"])
    frame = with_columns(frame, {"r_score": BEST - r, "f_score": f + 1, "m_score": m + 1})
    return replace(customers, frame=frame, cells=frame)
