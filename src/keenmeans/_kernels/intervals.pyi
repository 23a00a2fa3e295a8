import numpy as np
from numpy.typing import NDArray

def penalized_edges(
    values: NDArray[np.float64], weights: NDArray[np.float64], penalty: float
) -> NDArray[np.intp]: ...
def squared_error(
    values: NDArray[np.float64], weights: NDArray[np.float64], edges: NDArray[np.intp]
) -> float: ...
