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
    earlier: Floats | None = None,
) -> Floats:
    """The same object if none is swamped. `residuals` is the kernel, given its rows and labels.

    For running means, `earlier` holds the means of the weight that came before these rows.
    """
    swamped = kernels.swamped(means, origin, spread)
    if swamped is None:
        return means
    columns = np.flatnonzero(swamped.any(axis=0))
    means = means.copy()
    if earlier is not None:
        cells = np.flatnonzero(swamped.any(axis=1))[:, None], columns
        means[cells] = earlier[cells]
    sums = residuals(swamped.any(axis=1), columns, means.take(columns, axis=1))
    means[:, columns] += sums / np.where(weights > 0, weights, 1)[:, None]
    return means
