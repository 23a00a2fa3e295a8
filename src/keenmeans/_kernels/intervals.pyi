import numpy as np
from numpy.typing import NDArray

def penalized_edges(
    values: NDArray[np.float64], weights: NDArray[np.float64], penalty: float
) -> NDArray[np.intp]: ...
def squared_error(
    values: NDArray[np.float64], weights: NDArray[np.float64], edges: NDArray[np.intp]
) -> float: ...
def merge(
    left: NDArray[np.float64],
    left_weights: NDArray[np.float64],
    right: NDArray[np.float64],
    right_weights: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
