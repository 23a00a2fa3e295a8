import numpy as np
from numpy.typing import NDArray

def best_edges(
    values: NDArray[np.float64], weights: NDArray[np.float64], size: int, penalty: float
) -> tuple[NDArray[np.intp], float]: ...
def merge(
    left: NDArray[np.float64],
    left_weights: NDArray[np.float64],
    right: NDArray[np.float64],
    right_weights: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
