"""The largest dot products that the integer screens can meet are still exact."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal

from keenmeans._rows.screens import INT8_COLUMNS


@pytest.mark.parametrize("d", [INT8_COLUMNS[0], INT8_COLUMNS[-1]])
def test_rows_of_extreme_bytes_are_labelled_by_the_screen(kernels, describe, encodings, random, d):
    corners = np.vstack([np.ones(d), np.resize([1, -1], d), random.choice([-1, 1], (3, d))])
    centers = np.vstack([corners, -corners])
    X = np.tile(centers, (2, 1))
    data, nearest = describe(X), oracle.nearest(X, centers)[0]
    for encoding in encodings(d):
        packed = kernels.PackedRows(data, kernels.Framing(data, encoding), False)
        labeller = kernels.DenseLabeller(packed, len(centers))
        labeller.label(kernels.Centers(data, centers))
        assert_array_equal(labeller.labels, nearest)
        assert labeller.decided_per_row == 0
        indices, _, _ = kernels.PreparedCenters(describe(centers), encoding).nearest(data, 1)
        assert_array_equal(indices[:, 0], nearest)
