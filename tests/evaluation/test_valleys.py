import numpy as np
import pytest
from sklearn.datasets import load_digits

from keenmeans import k_means
from keenmeans._evaluation.selection import CLEAR_EVIDENCE
from keenmeans._evaluation.valleys import find_valleys


def has_valleys(X, k):
    centers = k_means(X, k, random_state=0)[0]
    return find_valleys(X, centers, np.random.RandomState(0)).evidence >= CLEAR_EVIDENCE


@pytest.mark.parametrize(("n", "d"), [(20, 2), (200, 1), (100, 30), (5000, 2)])
def test_two_blobs_have_a_valley_and_one_has_none(n, d):
    X = np.random.default_rng(0).normal(size=(n, d))
    assert not has_valleys(X, 2)
    X[::2, 0] += 8
    assert has_valleys(X, 2)


def test_the_narrow_waist_between_two_cells_is_no_valley():
    assert not has_valleys(np.random.default_rng(0).uniform(size=(20_000, 2)), 30)


def test_a_direction_fitted_to_noise_in_many_columns_is_no_valley():
    assert not has_valleys(np.random.default_rng(0).normal(size=(100, 500)), 2)


def test_the_steps_of_whole_numbers_are_no_valleys_but_a_gap_among_them_is():
    X = np.random.default_rng(0).integers(0, 3, size=(2000, 1)).astype(float)
    assert not has_valleys(X, 2)
    X[::2] += 10
    assert has_valleys(X, 2)


def test_other_clusters_do_not_fill_the_valleys_in_many_columns():
    assert has_valleys(load_digits().data, 8)
