import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_blobs

from keenmeans import KMeans, choose_k

SQUARE = [[0, 0], [0, 10], [10, 0], [10, 10]]
X4, _ = make_blobs([120, 80, 60, 40], centers=SQUARE, random_state=0)


@pytest.fixture(scope="module")
def four():
    return choose_k(X4, range(1, 8), random_state=0)


def test_every_criterion_finds_four_plain_blobs(four):
    assert (four.k, four.clear, four.at_edge, four.notes) == (4, True, False, [])
    names = ["elbow", "silhouette", "calinski_harabasz", "davies_bouldin", "gap"]
    assert four.picks == dict.fromkeys(names, 4)


def test_scores_are_those_of_the_returned_centres(four):
    for index, k in enumerate(four.scores["k"][1:], start=1):
        labels, distances = metrics.pairwise_distances_argmin_min(X4, four.centers[k])
        assert four.scores["sse"][index] == pytest.approx(np.square(distances).sum())
        for name in ["silhouette", "calinski_harabasz", "davies_bouldin"]:
            expected = getattr(metrics, f"{name}_score")(X4, labels)
            assert four.scores[name][index] == pytest.approx(expected, rel=1e-5)


def test_repr_gives_the_verdict_and_a_line_for_each_k(four):
    verdict, _, *rows, _ = repr(four).splitlines()
    assert verdict == "K = 4 (clear clusters)"
    assert [row.split()[0] for row in rows] == ["1", "2", "3", "4<", "5", "6", "7"]
    assert rows[3].count("*") == 5


def test_the_same_seed_gives_the_same_result(four):
    np.testing.assert_equal(choose_k(X4, range(1, 8), random_state=0).scores, four.scores)


def test_looks_past_the_coarse_split_that_the_silhouette_prefers():
    X, _ = make_blobs(300, centers=[[0, 0], [0, 8], [60, 0], [60, 8], [67, 4]], random_state=0)
    found = choose_k(X, range(1, 8), random_state=0)
    assert (found.k, found.picks["silhouette"]) == (5, 2)


@pytest.mark.parametrize(
    ("ks", "at_edge"), [(range(1, 5), True), (range(4, 7), True), ([2, 4, 9], False)]
)
def test_any_range_that_holds_the_true_k_finds_it_and_an_edge_is_flagged(ks, at_edge):
    found = choose_k(X4, ks, random_state=0)
    assert (found.k, found.at_edge, "edge" in repr(found)) == (4, at_edge, at_edge)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.uniform(size=(400, 2)),
        lambda rng: rng.normal(size=(400, 6)) @ rng.normal(size=(6, 6)),
        lambda rng: rng.lognormal(size=(400, 3)),
        lambda rng: np.column_stack([rng.normal(size=400), 2.0 * rng.integers(0, 2, 400)]),
        lambda rng: np.vstack([rng.normal(size=(400, 2)), [[500, 500]]]),
    ],
    ids=["uniform", "correlated", "log-normal", "with a flag", "with an outlier"],
)
def test_a_continuum_is_unclear_but_still_usefully_divided(draw):
    found = choose_k(draw(np.random.default_rng(0)), range(1, 7), random_state=0)
    assert not found.clear
    assert "no clear clusters" in repr(found)
    assert np.bincount(found.model.labels_).max() <= 300


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(0, 11, (600, 1)),
        lambda rng: rng.random((600, 3)) < [0.1, 0.3, 0.5],
        lambda rng: rng.integers(1, 4, (600, 2)) / [0.7, 3],
        lambda rng: rng.choice(5, (600, 2), p=[0.2, 0.05, 0.1, 0.2, 0.45]),
    ],
    ids=["one rating", "flags", "scaled ratings", "love or hate"],
)
def test_independent_ratings_and_flags_are_not_clear(draw):
    assert not choose_k(draw(np.random.default_rng(0)), random_state=0).clear


@pytest.mark.parametrize(
    ("draw", "k"),
    [
        (lambda rng: np.eye(4)[rng.integers(4, size=300)], 4),
        (lambda rng: rng.choice([5, 20, 100], (300, 1)), 3),
        (lambda rng: (rng.random((300, 12)) < 0.05) ^ (np.arange(300) < 120)[:, None], 2),
        (lambda rng: X4.round(), 4),
    ],
    ids=["one-hot", "prices", "flags that go together", "rounded blobs"],
)
def test_groups_of_repeated_values_are_clear(draw, k):
    found = choose_k(draw(np.random.default_rng(0)), range(1, 7), random_state=0)
    assert (found.k, found.clear) == (k, True)


@pytest.mark.parametrize("seed", range(2))
def test_background_noise_adds_no_clusters(seed):
    noise = np.random.default_rng(seed).uniform(-20, 30, (60, 2))
    X = np.vstack([make_blobs(600, centers=SQUARE, cluster_std=0.7, random_state=seed)[0], noise])
    found = choose_k(X, random_state=seed)
    assert found.k <= 4 or not found.clear


def test_slices_of_a_wide_blob_are_not_clusters():
    centers = [[0, 0], [30, 0], [30, 5]]
    X, _ = make_blobs(1200, centers=centers, cluster_std=[5, 0.5, 0.5], random_state=0)
    found = choose_k(X, random_state=0)
    assert found.k <= 3
    assert found.clear


def test_large_data_are_sampled_openly_and_the_model_sees_every_row():
    X, _ = make_blobs(5000, centers=SQUARE, random_state=0)
    frame = pd.DataFrame(X, columns=["a", "b"])
    found = choose_k(frame, range(3, 6), random_state=0, sample_size=1500)
    assert "1,500 of 5,000 rows" in repr(found)
    assert isinstance(found.model, KMeans)
    assert (found.model.n_clusters, len(found.model.labels_)) == (4, 5000)
    assert list(found.model.feature_names_in_) == ["a", "b"]
    assert found.scores["sse"][1] == pytest.approx(found.model.inertia_, rel=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "k", "clear"),
    [
        (np.repeat([[0.1, 0], [1, 3], [5, 1]], 9, axis=0), 3, True),
        (np.ones((20, 2)), 1, False),
        ([[1.0, 2.0]], 1, False),
        ([[0.0], [1.0], [9.0]], 2, False),
    ],
)
def test_k_beyond_the_distinct_rows_is_skipped_with_a_note(X, k, clear):
    found = choose_k(X, random_state=0)
    assert (found.k, found.clear, found.at_edge) == (k, clear, False)
    assert "too few distinct rows" in repr(found)


@pytest.mark.parametrize("convert", [np.float32, lambda X: X * 1e-9, lambda X: X * 1e9 + 1e13])
def test_the_answer_ignores_dtype_and_units(convert):
    found = choose_k(convert(X4), range(2, 7), random_state=0)
    assert (found.k, found.clear) == (4, True)


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        (X4, {"sample_size": 5}, "sample_size"),
        (X4[:3], {"ks": [5, 6]}, "too few distinct rows"),
        (np.full((20, 2), np.nan), {}, "NaN"),
    ],
)
def test_bad_input_is_refused_by_name(X, options, cause):
    with pytest.raises(ValueError, match=cause):
        choose_k(X, **options)


def test_an_array_is_judged_without_loading_scikit_learn_or_matplotlib():
    code = (
        "import sys, numpy, keenmeans;"
        "repr(keenmeans.choose_k(numpy.random.default_rng(0).normal(size=(50, 2)), range(1, 4)));"
        "print(sorted({'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
