import numpy as np
import pytest
from numpy.testing import assert_array_equal

from keenmeans._algorithms.tally import tally


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_equal_rows_pool_their_weight_and_weightless_ones_go(dtype):
    X = np.array([[0, 1], [1, 0], [-0.0, 1], [5, 5], [1, 0.5]], dtype)
    rows, totals = tally(X, np.array([1, 2, 3, 0, 5.0]), 10)
    assert dict(zip(map(tuple, rows), totals, strict=True)) == {(0, 1): 4, (1, 0): 2, (1, 0.5): 5}


def test_thinning_keeps_the_total_and_every_heavy_row_in_any_order():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(5000, 3)), np.full((60, 3), 9.0)])
    rows, totals = tally(X, np.ones(len(X)), 100)
    assert len(rows) <= 100
    assert totals.sum() == pytest.approx(len(X))
    assert_array_equal(rows[-1], 9)
    assert_array_equal(tally(rng.permutation(X), np.ones(len(X)), 100)[0], rows)
