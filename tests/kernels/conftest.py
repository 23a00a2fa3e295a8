"""Every kernel build that this CPU runs, and synthetic rows made to defeat the screens."""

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
        *[kernels.FLOAT32] * (d <= FLOAT32_COLUMNS),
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


def _hostile_values(kind, random, n, d, dtype):
    means = random.normal(size=(7, d)) * 4
    X = means[random.integers(7, size=n)] + random.normal(size=(n, d))
    limits = np.finfo(dtype)
    decades = 36 if dtype == np.float32 else 90
    match kind:
        case "heavy tails":
            X = random.standard_cauchy((n, d)) ** 3
        case "huge column":
            X[:, random.integers(d)] *= 10.0 ** random.choice([3, 7, 15])
        case "huge row":
            X[random.integers(n)] *= 10.0 ** random.choice([5, 12, 13, 14, 15, decades])
        case "huge offset":
            X += 10.0 ** random.uniform(-4, -1) / limits.eps
        case "far groups":
            X += random.choice([-1, 0, 1], (n, 1)) * 10.0 ** random.uniform(2, 7)
        case "all magnitudes":
            X *= 10.0 ** random.uniform(-decades, decades, (n, 1))
        case "huge":
            X *= 10.0**decades
        case "denormals":
            X *= random.choice([100 * limits.smallest_subnormal, np.sqrt(limits.tiny) / 1e6])
        case "exact ties":
            X = random.integers(-1, 2, (n, d))
        case "near ties":
            X = random.integers(-1, 2, (n, d)) + limits.eps * random.integers(-4, 5, (n, d))
        case "duplicates":
            X = means[random.integers(5, size=n)]
        case "mostly equal":
            X[random.random(n) < 0.97] = 0.1
        case "half steps":
            # Every column lies just short of halfway between two int8 values: the worst rounding.
            X = random.choice([-0.499, 0.499], (n, d)) + random.integers(-1, 2, (n, d))
            X[:, 0] = np.resize([127, 127, -127], n)
    return X.astype(dtype)


_KINDS = [
    "groups",
    "heavy tails",
    "huge column",
    "huge row",
    "huge offset",
    "far groups",
    "all magnitudes",
    "huge",
    "denormals",
    "exact ties",
    "near ties",
    "duplicates",
    "mostly equal",
    "half steps",
]


@pytest.fixture(params=_KINDS)
def hostile(request, random):
    """A function from shapes to a float32 and a float64 matrix of each."""

    def matrices(*shapes):
        for n, d in shapes:
            for dtype in (np.float32, np.float64):
                yield _hostile_values(request.param, random, n, d, dtype)

    return matrices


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
