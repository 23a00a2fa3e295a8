"""The options of a fit."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .progress import Progress


class Options(NamedTuple):
    """The parameters of `KMeans`, which documents them."""

    n_clusters: int
    init: Any
    n_init: int | str
    max_iter: int
    tol: float
    verbose: int
    random_state: Any
    copy_x: bool
    algorithm: str
    effort: str
    metric: str
    trim: float
    n_threads: int | None
    callback: Callable[[Progress], object] | None
    compute_labels: bool = True
    even_sizes: bool = False
    fixed_centers: Any = None
