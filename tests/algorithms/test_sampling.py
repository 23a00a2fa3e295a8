"""The sample stands for all rows, rare ones too. All data are synthetic."""

import dask.array as da
import numpy as np
import pytest
from scipy import sparse

from keenmeans import KMeans, MiniBatchKMeans
from keenmeans._algorithms.sampling import draw_sample
from keenmeans._rows.assignment import assigned
from keenmeans._rows.opening import open_rows


def blobs(random, sizes, means):
    labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return means[labels] + random.normal(size=(len(labels), means.shape[1]))


@pytest.mark.parametrize("weighted", [False, True])
def test_its_sse_is_unbiased(random, weighted):
    X = random.lognormal(0, 1.5, (6000, 3))
    rows = open_rows(X, random.lognormal(0, 2, 6000) * (X[:, 0] > 0.3) if weighted else None)
    state, centers = np.random.RandomState(0), X[:4].copy()
    samples = [draw_sample(rows, 200, 4, state) for _ in range(150)]
    assert np.mean([sample.shape[0] for sample in samples]) <= 201
    found = [assigned(sample, centers).inertia() for sample in samples]
    assert abs(np.mean(found) - assigned(rows, centers).inertia()) < 4 * np.std(found) / 150**0.5


@pytest.mark.parametrize("kind", ["auto", "quick", "thorough", "minibatch", "dask", "sparse"])
def test_small_clusters_among_large_ones_are_kept(random, kind):
    X = blobs(random, [20_000] * 4 + [12] * 4, random.uniform(-1000, 1000, (8, 5)))
    model = KMeans(8, effort=kind if kind in ("quick", "thorough") else "auto", random_state=0)
    model = MiniBatchKMeans(8, random_state=0) if kind == "minibatch" else model
    forms = {"dask": lambda X: da.from_array(X, (30_000, -1)), "sparse": sparse.csr_array}
    assert -model.fit(forms.get(kind, np.asarray)(X)).score(X) < 1.1 * X.size


def test_a_missed_group_far_out_does_not_hide_a_nearer_one(random):
    means = np.array([[0, 0], [1e9, 0], [0, 1e6], [-1e3, 0]])
    rows = open_rows(blobs(random, [400_000, 100, 100, 5], means))
    for seed in range(5):
        sample = draw_sample(rows, 150, 4, np.random.RandomState(seed))
        assert len(set(sample.predict(means))) == 4


@pytest.mark.parametrize("effort", ["auto", "quick"])
def test_rare_levels_among_many_common_ones_get_centres(random, effort):
    levels = random.permutation(np.repeat(np.arange(30), [2000] * 25 + [4] * 5))
    assert KMeans(30, effort=effort, random_state=0).fit(np.eye(30)[levels]).inertia_ < 1e-9


def test_a_few_giant_weights_leave_room_for_other_rows(random):
    weights = np.full(20_000, 1e-30)
    weights[:2] = 1
    rows = open_rows(random.normal(size=(20_000, 2)), weights)
    assert draw_sample(rows, 1000, 5, np.random.RandomState(0)).shape[0] > 100
