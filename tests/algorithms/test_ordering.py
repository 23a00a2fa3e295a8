"""Clusters are numbered by their centres, whatever order those came in."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from keenmeans._algorithms.ordering import in_canonical_order


@pytest.mark.parametrize("d", [1, 3, 9, 70])
def test_centres_ascend_on_the_grid_then_exactly_and_repeats_come_last(random, d):
    coarse = random.integers(-1, 2, (5, d))[random.integers(5, size=40)]
    coarse[:, : d // 2] = 0
    centers = coarse + random.integers(-1, 1, (40, d)) * (np.arange(d) >= d - 2) * 1e-9
    ranked = [exact for _, exact in sorted(zip(coarse.tolist(), centers.tolist(), strict=True))]
    firsts = [row for at, row in enumerate(ranked) if row not in ranked[:at]]
    repeats = [row for at, row in enumerate(ranked) if row in ranked[:at]]
    found = in_canonical_order(centers)
    assert_array_equal(found, firsts + repeats)
    assert in_canonical_order(found) is found


def test_wide_repeated_centres_take_few_copies(peak_memory):
    centers = np.zeros((12, 2**16))
    centers[range(12), np.arange(12) % 3 - 3] = 1
    assert peak_memory(lambda: in_canonical_order(centers)) < 1.5 * centers.nbytes
