"""KMeans as a drop-in: scikit-learn's results, checks and tools."""

import pickle

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, config_context
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from keenmeans import KMeans, MiniBatchKMeans

# scikit-learn's KMeans fails these too: the checks shuffle the rows, which changes the draws.
_SHUFFLED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "seeds depend on the order of rows"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [KMeans(2), KMeans(2, effort="plain")], expected_failed_checks=lambda _: _SHUFFLED
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "options",
    [{}, {"n_init": 3}, {"init": "random", "n_init": 2}, {"tol": 0}, {"tol": 0.1}, {"max_iter": 2}],
    ids=str,
)
@pytest.mark.parametrize("weighted", [False, True])
def test_plain_effort_gives_scikit_learns_result(make_groups, random, options, weighted):
    for seed, (n, d, k) in enumerate([(200, 2, 3), (500, 7, 12), (300, 40, 6)]):
        X, weights = make_groups(n, d, 5, apart=1), random.uniform(1, 2, n) if weighted else None
        ours = KMeans(k, effort="plain", random_state=seed, **options).fit(X, None, weights)
        theirs = cluster.KMeans(k, random_state=seed, **options).fit(X, None, weights)
        assert_array_equal(ours.labels_, theirs.labels_, strict=True)
        assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-10)
        assert ours.inertia_ == pytest.approx(theirs.inertia_)
        assert ours.n_iter_ == theirs.n_iter_


def test_defaults_are_scikit_learns():
    assert cluster.KMeans().get_params().items() <= KMeans().get_params().items()


def test_a_pipeline_passes_weights_on(random):
    X = load_wine().data
    weights = random.random(len(X))
    pipeline = make_pipeline(StandardScaler(), KMeans(3, random_state=0))
    pipeline.fit(X, kmeans__sample_weight=weights)
    alone = KMeans(3, random_state=0).fit(StandardScaler().fit_transform(X), None, weights)
    assert_array_equal(pipeline.predict(X), alone.labels_)
    assert pipeline[-1].inertia_ == alone.inertia_


def test_grid_search_finds_the_true_number_of_clusters(make_groups):
    search = GridSearchCV(
        KMeans(random_state=0), {"n_clusters": [2, 4, 7]}, scoring="adjusted_rand_score", cv=2
    )
    search.fit(make_groups(200, 5, 4, apart=10), np.arange(200) % 4)
    assert search.best_params_ == {"n_clusters": 4}


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output_gives_a_frame_with_named_columns(make_groups, library):
    frames = pytest.importorskip(library)
    X, model = make_groups(60, 3, 2), KMeans(2, random_state=0).set_output(transform=library)
    for found in (model.fit_transform(X), model.transform(X)):
        assert isinstance(found, frames.DataFrame)
        assert list(found.columns) == ["kmeans0", "kmeans1"]
        assert_allclose(found.to_numpy() ** 2, oracle.squared_distances(X, model.cluster_centers_))


def test_column_names_are_kept_and_checked():
    frame = load_wine(as_frame=True).data
    model = KMeans(3, random_state=0).fit(frame)
    assert_array_equal(model.feature_names_in_, frame.columns)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[frame.columns[::-1]])
    assert not hasattr(model.fit(frame.to_numpy()), "feature_names_in_")


def test_a_pickle_predicts_and_a_clone_refits_the_same(make_groups):
    X = make_groups(200, 3, 4)
    model = KMeans(4, metric="cosine", trim=0.1, random_state=0).fit(X)
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(restored.predict(X), model.labels_)
    assert restored.score(X) == -model.inertia_
    with pytest.raises(NotFittedError):
        clone(model).predict(X)
    assert_array_equal(clone(model).fit(X).cluster_centers_, model.cluster_centers_)


def test_a_random_state_object_is_used_and_the_global_one_is_not(make_groups):
    X, state, before = make_groups(200, 3, 1), np.random.RandomState(5), np.random.get_state()
    seeded = KMeans(9, random_state=5).fit(X)
    assert_array_equal(KMeans(9, random_state=state).fit(X).labels_, seeded.labels_)
    assert state.rand() != np.random.RandomState(5).rand()
    np.testing.assert_equal(np.random.get_state(), before)


@pytest.mark.parametrize("estimator", [KMeans, MiniBatchKMeans])
def test_a_routed_pipeline_passes_weights_unasked(make_groups, estimator):
    X, weights = make_groups(90, 2, 3), np.arange(90) % 3 == 0
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), estimator(1)).fit(X, sample_weight=weights)
    assert np.abs(pipeline[-1].cluster_centers_).max() < 1e-9


@pytest.mark.parametrize("method", ["fit", "fit_predict", "fit_transform"])
@pytest.mark.parametrize("estimator", [KMeans, MiniBatchKMeans])
def test_a_warning_points_at_the_callers_line(estimator, method):
    with pytest.warns(ConvergenceWarning) as caught:
        getattr(estimator(3), method)(np.ones((5, 2)))
    assert [warning.filename for warning in caught] == [__file__]
