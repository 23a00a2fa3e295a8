"""The farthest share of the weight is the one that a stable sort finds."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal

DISTANCES = {
    "smooth": lambda random, n: random.random(n),
    "tied": lambda random, n: random.integers(3, size=n) * 1.0,
    "apart in the last bits": lambda random, n: 1 + random.integers(4000, size=n) * 2.0**-52,
    "all magnitudes": lambda random, n: 10 ** random.uniform(-323, 200, n),
    "zero": lambda random, n: np.zeros(n),
}


@pytest.mark.parametrize("make", DISTANCES.values(), ids=DISTANCES)
@pytest.mark.parametrize("n", [1, 2, 50, 20_000])
def test_the_marks_are_those_of_a_sort(kernels, random, make, n):
    distances = make(random, n)
    for weights in (None, random.integers(3, size=n) * 1.0, random.random(n) ** 9):
        given = np.ones(n) if weights is None else weights
        for share in (1e-9, 0.1, 0.5, 0.999):
            found = kernels.farthest_share(distances, weights, share * given.sum() * (1 + 1e-12))
            assert_array_equal(found, oracle.farthest_share(distances, given, share), strict=True)
