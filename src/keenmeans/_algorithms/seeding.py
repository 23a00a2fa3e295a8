"""Where the centres start."""

from typing import Any

import numpy as np

from .._rows.base import Rows
from .._rows.checks import FLOAT32, Floats, as_dense, is_sparse
from .parameters import is_array_like
from .plusplus import plusplus, random_rows
from .sampling import Sampler
from .warning import warn


def check_enough_rows(rows: Rows, n_clusters: int) -> None:
    if rows.shape[0] < n_clusters:
        raise ValueError(f"n_samples={rows.shape[0]} should be >= n_clusters={n_clusters}.")


def count_runs(init: Any, n_init: int | str, random_runs: int, owner: str) -> int:
    """How many starts scikit-learn makes; `random_runs` for "auto" with a careless `init`."""
    if is_array_like(init):
        if n_init not in ("auto", 1):
            warn(
                "Explicit initial center position passed: performing only one init in "
                f"{owner} instead of n_init={n_init}.",
                RuntimeWarning,
            )
        return 1
    if isinstance(n_init, str):
        return 1 if init == "k-means++" else random_runs
    return n_init


def starting_centers(
    rows: Rows,
    init: Any,
    n_clusters: int,
    random: np.random.RandomState,
    n_trials: int | None = None,
) -> Floats:
    """Centres for any form of `init`."""
    if not isinstance(init, str):
        if callable(init):
            X = rows.source if rows.source.dtype.kind == "f" else rows.source.astype(rows.dtype)
            init = init(X, n_clusters, random_state=random)
        return rows.as_centers(_checked(init, n_clusters, rows))
    pool = Sampler(n_clusters, random).at_hand(rows)
    if init == "random":
        chosen = random_rows(pool, n_clusters, random)
    else:
        chosen = plusplus(pool, n_clusters, random, n_trials).rows
    points = pool.take(chosen)
    return rows.as_centers(points) if rows.spherical else points


def _checked(given: Any, n_clusters: int, rows: Rows) -> Any:
    centers = as_dense(given.toarray() if is_sparse(given) else given, "init")
    for axis, size, what in [
        (0, n_clusters, "clusters"),
        (1, rows.shape[1], "features of the data"),
    ]:
        if centers.shape[axis] != size:
            raise ValueError(
                f"The shape of the initial centers {centers.shape} does not match the number of "
                f"{what} {size}."
            )
    if rows.spherical and not centers.any(axis=1).all():
        raise ValueError("With metric='cosine', no initial center may be zero.")
    if rows.dtype == FLOAT32 != centers.dtype and np.abs(centers).max() > np.finfo(FLOAT32).max:
        raise ValueError("Input init contains a value too large for float32, the dtype of X.")
    return centers
