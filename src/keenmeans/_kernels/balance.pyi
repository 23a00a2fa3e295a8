"""What each balance_<instruction set> module exposes."""

import numpy as np
from numpy.typing import NDArray

from .kernels import Data

type _Floats = NDArray[np.float64]

class Balancer:
    labels: NDArray[np.int32]
    distances: _Floats
    n_distances: int
    n_widenings: int
    n_searches: int
    n_settled: int
    n_moves: int
    def __init__(
        self, data: Data, k: int, least: int, most: int, n_routes: int, depth: int
    ) -> None: ...
    def start(self, centers: _Floats, prices: _Floats) -> float: ...
    def finish(self) -> _Floats: ...
