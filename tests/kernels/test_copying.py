"""Copies on several threads equal NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

LAYOUTS = {
    "rows": lambda X: X,
    "columns": np.asfortranarray,
    "backwards": lambda X: X[::-1, ::-2],
    "slice": lambda X: X[:, :3],
    "repeated": lambda X: np.broadcast_to(X[:1], X.shape),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(1, 1), (33, 5), (9001, 21)])
def test_all_rows_or_some_are_copied(kernels, random, shape, dtype, layout):
    X = LAYOUTS[layout](random.integers(0, 200, shape).astype(dtype))
    assert_array_equal(kernels.copy_matrix(X, None, np.empty(X.shape, dtype), 3), X)
    for size in (0, len(X) // 2 + 1):
        rows, out = random.integers(len(X), size=size), np.empty((size, X.shape[1]), dtype)
        assert_array_equal(kernels.copy_matrix(X, rows, out, 3), X[rows])


@pytest.mark.parametrize("n", [1, 4096, 300_001])
def test_labels_are_copied(kernels, n):
    labels = np.arange(n, dtype=np.int32)
    copy = kernels.copy_labels(labels, 3)
    assert_array_equal(copy, labels, strict=True)
    assert not np.shares_memory(copy, labels)


def test_lists_of_numbers_become_float64(kernels):
    rows = [[1, 2.5], (2**53 + 1, -0.0), [float("nan"), 10**30]]
    assert_array_equal(kernels.from_lists(rows), np.array(rows, float), strict=True)


@pytest.mark.parametrize(
    "rows", [[], [[]], [1.0], [[1.0], 2.0], [[1.0], [2.0, 3.0]], [[1.0], ["2"]], [[None]], ["ab"]]
)
def test_other_lists_are_left_to_the_checks(kernels, rows):
    assert kernels.from_lists(rows) is None
