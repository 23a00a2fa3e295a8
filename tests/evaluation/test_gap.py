import numpy as np
import pytest
from sklearn.datasets import make_blobs

from keenmeans import gap_statistic
from keenmeans._evaluation.gap import GapStatistic


@pytest.mark.parametrize("reference", ["pca", "box"])
def test_finds_three_blobs(reference):
    X, _ = make_blobs(150, centers=[[0, 0], [0, 8], [9, -4]], random_state=0)
    assert gap_statistic(X, range(1, 6), n_refs=5, reference=reference, random_state=0).k == 3


def test_finds_one_cluster_in_a_gaussian_cloud():
    X = np.random.default_rng(0).normal(size=(200, 3))
    assert gap_statistic(X, range(1, 5), n_refs=5, random_state=0).k == 1


def test_only_the_pca_reference_follows_a_diagonal_cloud():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(300, 1)) + rng.uniform(0, 0.02, size=(300, 3))
    pca, box = (
        gap_statistic(X, range(1, 5), n_refs=5, reference=name, random_state=0)
        for name in ("pca", "box")
    )
    assert np.abs(pca.gap).max() < 0.25
    assert box.gap[-1] > 1


def test_one_cluster_matches_the_moments_of_a_uniform_sample():
    n = 500
    X = np.random.default_rng(0).normal(size=(n, 1))
    found = gap_statistic(X, [1], n_refs=200, random_state=0)
    assert found.log_sse[0] == pytest.approx(np.log(n * X.var()))
    assert found.reference_log_sse[0] == pytest.approx(np.log(n * np.ptp(X) ** 2 / 12), abs=0.015)
    # A uniform sample's variance has a relative variance of (kurtosis - 1) / n = 0.8 / n.
    assert found.standard_error[0] == pytest.approx(np.sqrt(0.8 / n), rel=0.15)


@pytest.mark.parametrize(
    ("gaps", "k"), [([0.5, 0.55, 2.0], 1), ([0.5, 1.0, 1.05], 2), ([0.5, 1.0, 2.0], 3)]
)
def test_picks_the_first_k_within_one_standard_error_of_the_next(gaps, k):
    errors = np.array([0.0, 0.1, 0.1])
    assert GapStatistic(np.arange(1, 4), np.zeros(3), np.array(gaps), errors).k == k


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"reference": "x"}, "reference"), ({"n_refs": 1}, "n_refs"), ({"ks": [6]}, "distinct rows")],
)
def test_bad_input_is_refused_by_name(options, cause):
    with pytest.raises(ValueError, match=cause):
        gap_statistic(np.eye(6), **{"ks": [1, 2], **options})
