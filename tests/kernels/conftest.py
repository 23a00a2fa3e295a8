"""Every kernel build that this CPU runs, and its view of rows and centres."""

from importlib import import_module

import numpy as np
import pytest

from keenmeans._kernels import runtime

FLOAT32_COLUMNS = 16  # the float32 screen's error bound holds up to this width


@pytest.fixture(params=runtime.instruction_sets())
def kernels(request):
    return import_module(f"keenmeans._kernels.kernels_{request.param}")


@pytest.fixture
def encodings(kernels):
    """The screens that are valid for d columns."""
    return lambda d: [
        *[kernels.FLOAT32] * bool(d <= FLOAT32_COLUMNS),
        kernels.INT16,
        *[kernels.INT8] * bool(kernels.HAS_INT8),
    ]


@pytest.fixture
def describe(kernels):
    """The kernels' view of a dense or CSR matrix."""

    def view(X, weights=None, scales=None, n_threads=1):
        if isinstance(X, np.ndarray):
            return kernels.Data(X, X.shape, n_threads, weights, scales)
        starts, columns = X.indptr.astype(np.int64), X.indices.astype(np.int32)
        return kernels.Data(X.data, X.shape, n_threads, weights, scales, starts, columns)

    return view


@pytest.fixture
def centers_for(random):
    """Rows, midpoints of rows, and copies of other centres that are exact or one bit off."""

    def choose(X, k):
        first, second = X[random.integers(len(X), size=(2, k))].astype(np.float64)
        centers = np.where(random.random((k, 1)) < 0.6, first, (first + second) / 2)
        if k > 4:
            centers[k - 1], centers[0] = centers[1], np.nextafter(centers[2], np.inf)
        return centers

    return choose
