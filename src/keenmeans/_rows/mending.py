"""A second pass for the means whose sums were swamped by huge values: see mending.pxi."""

from collections.abc import Callable

import numpy as np

from .._kernels import kernels
from .checks import Floats


def mend(
    means: Floats,
    weights: Floats,
    origin: Floats | None,
    spread: float,
    residuals: Callable[..., Floats],
) -> Floats:
    """The same object if none is swamped. `residuals` is the kernel, given its rows and labels."""
    swamped = kernels.swamped(means, origin, spread)
    if swamped is None:
        return means
    columns = np.flatnonzero(swamped.any(axis=0))
    sums = residuals(swamped.any(axis=1), columns, means.take(columns, axis=1))
    means = means.copy()
    means[:, columns] += sums / np.where(weights > 0, weights, 1)[:, None]
    return means
