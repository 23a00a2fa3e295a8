import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from keenmeans import KMeansOutlierDetector

SYNTHETIC = make_blobs(1000, n_features=4, centers=4, random_state=0)[0]


def expected_failures(_):
    reason = "Weighted and repeated rows draw different seeds, as in scikit-learn's KMeans."
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks([KMeansOutlierDetector()], expected_failed_checks=expected_failures)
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
