"""How firmly each row belongs to its segment."""

from typing import Any

import numpy as np
import pandas as pd

from keenmeans._rows.in_memory import open_in_memory
from keenmeans._rows.prepared import Prepared

MARGIN_DECIMALS = 4  # finer than any cut-off that a campaign would use


def margin_columns(X: np.ndarray, centers: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """The nearest segment but a row's own, from 1, and how much nearer its own is.

    `labels` count from 0. The margin is the difference of the two distances over the larger: 1 at
    a centre, 0 on a boundary, and negative where a size limit kept the row from its nearest.
    """
    if len(centers) == 1 or not len(X):
        blank = np.full(len(X), np.nan)
        return {"runner_up": pd.array(blank, dtype="Int64"), "margin": blank}
    nearest, distances = open_in_memory(X).nearest(Prepared(centers), 2)
    displaced = nearest[:, 0] != labels
    own, other = distances[:, 0].copy(), np.where(displaced, distances[:, 0], distances[:, 1])
    own[displaced] = np.linalg.norm(X[displaced] - centers[labels[displaced]], axis=1)
    larger = np.maximum(own, other)
    margin = np.divide(other - own, larger, out=np.zeros(len(X)), where=larger > 0)
    return {
        "runner_up": np.where(displaced, nearest[:, 0], nearest[:, 1]) + 1,
        "margin": margin.round(MARGIN_DECIMALS) + 0.0,
    }
