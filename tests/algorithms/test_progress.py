"""Following a fit, and ending it early. All data are synthetic."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from sklearn.callback import ProgressBar, ScoringMonitor

from keenmeans import KMeans
from keenmeans._algorithms import plusplus, progress

FITS = [(1, "auto"), (40, "plain"), (40, "quick"), (400, "auto"), (2048, "quick"), (2048, "auto")]


@pytest.fixture
def X(random, monkeypatch):
    """Rows on which every phase counts as long."""
    for module in (plusplus, progress):
        monkeypatch.setattr(module, "REPORT_CYCLES", 5e4)
    return random.normal(size=(9000, 3))


@pytest.mark.parametrize(("k", "effort"), FITS)
def test_the_share_rises_to_one_and_watching_changes_nothing(X, k, effort):
    steps, model = [], KMeans(k, effort=effort, n_init=2, random_state=0)
    expected = model.fit(X).cluster_centers_
    assert_array_equal(model.set_params(callback=steps.append).fit(X).cluster_centers_, expected)
    shares = [step.share for step in steps]
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert k == 1 or (steps[0].phase == "seeding" and 0 < shares[0] < 0.1)
    assert {step.centers.shape for step in steps} == {(k, 3)}
    assert k != 400 or "search" in {step.phase for step in steps}


@pytest.mark.parametrize("share", [0, 0.12, 0.22, 0.4])
@pytest.mark.parametrize(("k", "effort"), FITS[1:])
def test_stop_iteration_keeps_a_valid_model(X, k, effort, share):
    late = []

    def stop(step):
        if step.share > share:
            late.append(step)
            raise StopIteration

    model = KMeans(k, effort=effort, n_init=2, callback=stop, random_state=0).fit(X)
    assert len(late) == 1
    assert len(np.unique(model.cluster_centers_, axis=0)) == k
    assert_array_equal(model.labels_[:200], oracle.nearest(X[:200], model.cluster_centers_)[0])
    assert model.inertia_ == pytest.approx(-model.score(X))


def test_verbose_shows_a_bar(X, capsys):
    KMeans(40, verbose=1).fit(X)
    assert "100%" in capsys.readouterr().err


def test_scikit_learns_callbacks_follow_the_fit(X, capsys):
    monitor = ScoringMonitor(scoring_train=lambda model, X, y=None: model.score(X))
    model = KMeans(5, effort="plain", init=X[:5]).set_callbacks(monitor, ProgressBar()).fit(X)
    scores = [row["score"] for row in monitor.get_logs().train_scores if row["task_name"] == "step"]
    assert len(scores) == model.n_iter_ + 1
    assert scores[0] < scores[-1] == pytest.approx(-model.inertia_)


def test_a_scikit_learn_callback_can_end_the_fit(X):
    class Halt(ScoringMonitor):
        def on_fit_task_end(self, estimator, context):
            return context.task_id == 2

    model = KMeans(5, init=X[:5]).set_callbacks(Halt(scoring_train="accuracy"))
    assert model.fit(X).n_iter_ == 3
