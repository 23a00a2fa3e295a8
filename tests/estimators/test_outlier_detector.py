import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from keenmeans import KMeansOutlierDetector

SYNTHETIC = make_blobs(1000, n_features=4, centers=4, random_state=0)[0]


def flagged(X, sample_weight=None, **options):
    detector = KMeansOutlierDetector(random_state=0, **options)
    return detector.fit_predict(X, sample_weight=sample_weight) == -1


@parametrize_with_checks([KMeansOutlierDetector()])
def test_follows_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("share", [0.01, 0.1, 0.5])
def test_contamination_is_the_share_flagged(share):
    labels = KMeansOutlierDetector(contamination=share, random_state=0).fit_predict(SYNTHETIC)
    assert (labels == -1).sum() == round(share * 1000)


def test_contamination_counts_weight():
    weights = np.random.default_rng(0).integers(0, 5, 1000)
    detector = KMeansOutlierDetector(contamination=0.1, random_state=0)
    labels = detector.fit_predict(SYNTHETIC, sample_weight=weights)
    assert np.average(labels == -1, weights=weights) == pytest.approx(0.1, abs=0.003)


def test_the_default_flags_planted_outliers_and_few_clean_rows():
    X = np.vstack([np.eye(4) * [30, -50, 100, 1e4], SYNTHETIC])
    labels = KMeansOutlierDetector(random_state=0).fit_predict(X)
    assert_array_equal(labels[:4], -1)
    assert np.mean(labels[4:] == -1) < 0.02


def test_a_few_malignant_tumours_rank_above_the_benign_ones():
    X, benign = load_breast_cancer(return_X_y=True)
    rows = np.append(np.flatnonzero(benign), np.flatnonzero(benign == 0)[:15])
    model = make_pipeline(StandardScaler(), KMeansOutlierDetector(random_state=0)).fit(X[rows])
    assert roc_auc_score(benign[rows], model.score_samples(X[rows])) > 0.9


def test_reordered_columns_are_refused():
    frame = pd.DataFrame(SYNTHETIC, columns=list("abcd"))
    detector = KMeansOutlierDetector(random_state=0).fit(frame)
    assert detector.deviations(frame).shape == frame.shape
    with pytest.raises(ValueError, match="feature names"):
        detector.deviations(frame[list("badc")])


@pytest.mark.parametrize("contamination", [0, 0.6, "high"])
def test_impossible_contamination_is_refused(contamination):
    with pytest.raises(ValueError, match="contamination"):
        KMeansOutlierDetector(contamination=contamination).fit(SYNTHETIC)


@pytest.mark.parametrize("n_values", [2, 8, 9, 13, 30])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_equally_common_values_hold_no_outlier_but_a_far_one_is(n_values, dtype):
    rng = np.random.default_rng(n_values)
    X = rng.choice(rng.lognormal(3, 1, n_values).round(2), (3000, 1)).astype(dtype)
    assert not flagged(X).any()
    X[5] = 10 * X.max()
    assert_array_equal(np.flatnonzero(flagged(X)), [5])


@pytest.mark.parametrize("contamination", ["auto", 0.2])
def test_a_difference_in_the_last_bit_is_no_outlier(contamination):
    X = np.repeat([[0.3], [0.1 + 0.2], [7.1]], [500, 3, 500], axis=0)
    assert not flagged(X, contamination=contamination).any()


def test_a_huge_constant_column_hides_no_outlier():
    X = np.column_stack([np.vstack([[50, 50, 50, 50], SYNTHETIC]), np.full(1001, 2.0**60)])
    assert flagged(X)[0]


@pytest.mark.parametrize(
    ("n_varied", "jitter"), [(80, 0), (250, 0), (600, 0), (240, 1e-3), (100, 1e-3)]
)
def test_a_group_beside_repeated_rows_is_kept_and_its_outlier_found(n_varied, jitter):
    rng = np.random.default_rng(1)
    X = jitter * rng.normal(size=(1000, 3))
    X[:n_varied] = rng.normal(10, 1, (n_varied, 3))
    X[0] = 18
    found = flagged(X)
    assert found[0]
    assert found.sum() <= 0.1 * n_varied


def test_scattered_values_beside_a_price_list_are_flagged():
    rng = np.random.default_rng(0)
    X = rng.choice([5.0, 10.0, 20.0], (1000, 1))
    X[:70] = rng.uniform(30, 500, (70, 1))
    assert_array_equal(np.flatnonzero(flagged(X)), np.arange(70))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(0, 0.5, (3000, 2)).round(),
        lambda rng: rng.normal(0, 1, (3000, 1)).round(),
        lambda rng: rng.poisson(0.3, (3000, 3)),
        lambda rng: rng.random((3000, 10)) < 0.05,
        lambda rng: rng.binomial(4, 0.85, (3000, 2)),
    ],
    ids=["coarsely rounded", "rounded", "counts", "rare flags", "ratings"],
)
def test_only_the_rare_cells_of_a_grid_are_flagged(draw):
    assert flagged(draw(np.random.default_rng(0))).mean() < 0.05


def test_scattered_noise_is_flagged_even_where_it_wins_centres():
    noise = np.random.default_rng(0).uniform(-60, 60, (100, 4))
    assert flagged(np.vstack([noise, SYNTHETIC]))[:100].mean() > 0.9


@pytest.mark.parametrize(("n_rows", "decimals"), [(1000, 0), (1000, 9), (25_000, 9)])
def test_the_order_of_the_rows_changes_nothing(n_rows, decimals):
    X = make_blobs(n_rows, random_state=0)[0].round(decimals)
    first, second = (
        KMeansOutlierDetector(2, random_state=0).fit(rows) for rows in (X, X[X[:, 0].argsort()])
    )
    assert_array_equal(first.cluster_centers_, second.cluster_centers_)
    assert first.offset_ == second.offset_


def test_counts_as_weights_equal_the_repeated_rows():
    X = SYNTHETIC[:, :2].round()
    values, places, counts = np.unique(X, axis=0, return_inverse=True, return_counts=True)
    assert_array_equal(flagged(values, counts)[places], flagged(X))


@pytest.mark.parametrize(
    ("rows", "weights"),
    [(np.ones((2, 3)), None), (np.full((20, 3), np.nan), None), (np.eye(20, 3), -np.ones(20))],
)
def test_a_failed_refit_changes_nothing(rows, weights):
    frame = pd.DataFrame(SYNTHETIC, columns=list("abcd"))
    detector = KMeansOutlierDetector(random_state=0).fit(frame)
    before = detector.decision_function(frame)
    with pytest.raises(ValueError):
        detector.fit(pd.DataFrame(rows, columns=list("xyz")), sample_weight=weights)
    assert_array_equal(detector.decision_function(frame), before)


@pytest.mark.parametrize("method", ["fit", "predict", "score_samples", "deviations"])
def test_masked_values_are_refused(method):
    detector = KMeansOutlierDetector(random_state=0).fit(SYNTHETIC)
    with pytest.raises(ValueError, match="masked"):
        getattr(detector, method)(np.ma.masked_greater(SYNTHETIC, 9))


def test_a_routed_pipeline_passes_sample_weight():
    weights = (SYNTHETIC[:, 0] > 0) * 1.0
    pipeline = make_pipeline(StandardScaler(), KMeansOutlierDetector(random_state=0))
    with config_context(enable_metadata_routing=True):
        pipeline.fit(SYNTHETIC, sample_weight=weights)
    alone = KMeansOutlierDetector(random_state=0)
    alone.fit(pipeline[0].transform(SYNTHETIC), sample_weight=weights)
    assert_array_equal(pipeline[1].cluster_centers_, alone.cluster_centers_)
