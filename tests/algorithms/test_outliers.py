import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from keenmeans._algorithms.outliers import fit_outlier_model

CENTERS = np.array([[0.0, 0.0], [20.0, 0.0], [0.0, 20.0]])


def synthetic_blobs(sizes=(200, 200, 200)):
    noise = np.random.default_rng(0).normal(size=(sum(sizes), 2))
    return np.repeat(CENTERS, sizes, axis=0) + noise


def most_unusual(model, X, count):
    return set(np.argsort(-model.scores(X))[:count])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("copies", [1, 5])
def test_far_rows_cannot_hide_behind_their_own_centre(seed, copies):
    X = np.vstack([np.full((copies, 2), 1000.0), synthetic_blobs()])
    model = fit_outlier_model(X, 4, random_state=seed)
    assert most_unusual(model, X, copies) == set(range(copies))
    assert model.scores(X)[0] > 1000


def test_centres_taken_by_outliers_return_to_the_ordinary_rows():
    X = np.vstack([[[1e4, 0], [0, -1e5], [10, 10]], synthetic_blobs()])
    model = fit_outlier_model(X, 3, random_state=0)
    assert model.scores(CENTERS).max() < 0.3
    assert most_unusual(model, X, 3) == {0, 1, 2}


def test_a_huge_row_does_not_drag_the_only_centre():
    X = np.vstack([[[1e9, 1e9]], synthetic_blobs((300, 0, 0))])
    assert np.abs(fit_outlier_model(X, 1).centers).max() < 0.3


def test_a_small_real_group_is_ordinary():
    model = fit_outlier_model(synthetic_blobs((500, 500, 50)), 3, random_state=0)
    assert model.scores(CENTERS).max() < 0.5


def test_a_lone_row_is_not_ordinary_even_in_a_tiny_table():
    X = np.array([[0.0], [1.0], [2.0], [3.0], [100.0]])
    assert most_unusual(fit_outlier_model(X, 5, random_state=0), X, 1) == {4}


@pytest.mark.filterwarnings("error")
def test_one_odd_row_among_identical_ones_stands_out():
    X = np.vstack([[[3.0, 4.0]], np.zeros((99, 2))])
    assert_allclose(fit_outlier_model(X, 8, random_state=0).scores(X), [5] + [0] * 99, atol=1e-9)


def test_weight_decides_whether_a_far_row_is_ordinary():
    X = np.vstack([[[500.0, 500.0]], synthetic_blobs()])
    for weight, ordinary in [(0, False), (1, False), (200, True)]:
        weights = np.append(weight, np.ones(600))
        model = fit_outlier_model(X, 4, sample_weight=weights, random_state=0)
        assert (model.scores(X)[0] < 1) == ordinary


def test_deviations_point_along_the_unusual_column_and_have_the_score_as_length():
    X = synthetic_blobs()
    model = fit_outlier_model(X, 3, random_state=0)
    assert_allclose(model.deviations([[20, -7]]), [[0, -7]], atol=0.3)
    assert_allclose(np.linalg.norm(model.deviations(X), axis=1), model.scores(X), atol=1e-6)


def test_input_is_left_alone():
    X, weights = np.vstack([[[1e3, 1e3]], synthetic_blobs()]), np.ones(601)
    before = X.copy()
    fit_outlier_model(X, 4, sample_weight=weights, random_state=0)
    assert_array_equal(X, before)
    assert_array_equal(weights, 1)


@pytest.mark.parametrize("n_clusters", [0, 2.5, 601])
def test_impossible_cluster_counts_are_refused(n_clusters):
    with pytest.raises(ValueError, match="n_clusters"):
        fit_outlier_model(synthetic_blobs(), n_clusters)


def test_rows_of_another_width_are_refused():
    with pytest.raises(ValueError, match="3 features"):
        fit_outlier_model(synthetic_blobs(), 3).scores(np.zeros((1, 3)))
