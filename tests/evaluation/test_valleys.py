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


def test_a_cut_through_a_blob_is_a_seam_however_far_the_other_blobs_lie():
    X = np.random.default_rng(0).normal(size=(9000, 2)) + np.repeat([0, 20, 40], 3000)[:, None]
    whole, cut = (
        find_valleys(X, k_means(X, k, random_state=0)[0], np.random.RandomState(0)) for k in (3, 4)
    )
    assert min(whole.evidence, cut.evidence) > CLEAR_EVIDENCE
    assert (whole.seams, cut.seams) == (0, 1)


def test_one_tight_cluster_makes_no_seams_among_overlapping_ones():
    centers = np.array([[0.0, 0], [4.2, 0], [8.4, 0], [4, 12]])
    spreads = np.repeat([1, 1, 1, 0.1], 150)[:, None]
    X = centers.repeat(150, axis=0) + spreads * np.random.default_rng(0).normal(size=(600, 2))
    assert find_valleys(X, centers, np.random.RandomState(0)).seams == 0
