"""Where the centres start."""

from typing import Any, Never

import numpy as np

from .._rows.base import Rows
from .._rows.checks import FLOAT32, Floats, as_dense, is_sparse
from .parameters import is_array_like
from .plusplus import plusplus, random_rows
from .progress import Teller
from .sampling import Sampler
from .warning import warn

_KINDS = {"init": "initial", "fixed_centers": "fixed"}
_UNIT_ROUNDING = 1e-6  # of a squared length: what normalising in float32 leaves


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
    fixed: Floats | None = None,
    tell: Teller | None = None,
) -> Floats:
    """Centres for any form of `init`, after the `fixed` ones."""
    n_fixed = 0 if fixed is None else len(fixed)
    count = n_clusters - n_fixed
    if fixed is not None and not count:
        return fixed
    if isinstance(init, str):
        pool = Sampler(n_clusters, random).at_hand(rows)
        if init == "random":
            points = pool.take(random_rows(pool, count, random))
        else:
            points = pool.take(plusplus(pool, count, random, n_trials, fixed, tell).rows)
        points = rows.as_centers(points) if rows.spherical else points
    else:
        if callable(init):
            X = rows.source if rows.source.dtype.kind == "f" else rows.source.astype(rows.dtype)
            init = init(X, count, random_state=random)
        points = _as_points(init, "init", rows)
        if len(points) not in (count, n_clusters):
            _refuse_shape(points, f"clusters {n_clusters}")
        points = rows.as_centers(points[-count:])
    return points if fixed is None else np.concatenate([fixed, points])


def checked_fixed(given: Any, n_clusters: int, rows: Rows) -> Floats | None:
    """`fixed_centers` as centres, to the bit."""
    if given is None or np.shape(given)[:1] == (0,):
        return None
    fixed = np.array(_as_points(given, "fixed_centers", rows), np.float64, order="C")
    if len(fixed) > n_clusters:
        raise ValueError(
            f"There are {len(fixed)} fixed_centers, but n_clusters={n_clusters}, which counts them."
        )
    if rows.spherical and not np.allclose((fixed**2).sum(axis=1), 1, rtol=_UNIT_ROUNDING, atol=0):
        raise ValueError(
            "With metric='cosine', centers have unit length and fixed_centers are never changed, "
            "so normalize them first."
        )
    return fixed


def _as_points(given: Any, name: str, rows: Rows) -> Any:
    centers = as_dense(given.toarray() if is_sparse(given) else given, name)
    if centers.shape[1] != rows.shape[1]:
        _refuse_shape(centers, f"features of the data {rows.shape[1]}", name)
    if rows.spherical and not centers.any(axis=1).all():
        raise ValueError(f"With metric='cosine', no {_KINDS[name]} center may be zero.")
    if rows.dtype == FLOAT32 != centers.dtype and np.abs(centers).max() > np.finfo(FLOAT32).max:
        raise ValueError(f"Input {name} contains a value too large for float32, the dtype of X.")
    return centers


def _refuse_shape(centers: Any, wanted: str, name: str = "init") -> Never:
    raise ValueError(
        f"The shape of the {_KINDS[name]} centers {centers.shape} does not match the number of "
        f"{wanted}."
    )
