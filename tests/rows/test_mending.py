"""Huge values in some rows or columns cost the other digits nothing. All data is synthetic."""

import dask.array as da
import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from keenmeans import KMeans, MiniBatchKMeans, davies_bouldin_score

FORMS = {
    "dense": np.asarray,
    "sparse": sparse.csr_array,
    "dask": lambda X: da.from_array(X, chunks=(1300, -1)),
}
STAMP = 1.7123456789e18
# What is added to the even groups, and to the odd ones.
OFFSETS = {
    "one timestamp": ([STAMP, 0, 0], [STAMP, 0, 0]),
    "two timestamps": ([STAMP, 0, 0], [1.1 * STAMP, 0, 0]),
    "a code for missing": ([0, 0, 0], [-9.99e20, 0, 0]),
    "some rows far in every column": ([0, 0, 0], [1e14] * 3),
}


def near_and_far(make_grid, offsets):
    rows = np.insert(make_grid(2, 1000, apart=20)[0], 0, 0, axis=1)
    shifts = np.resize(offsets, rows.shape)
    return rows + shifts - shifts, rows + shifts, np.arange(len(rows)) % 4


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("offsets", OFFSETS.values(), ids=OFFSETS)
@pytest.mark.parametrize("options", [{}, {"effort": "plain"}, {"trim": 0.01}], ids=str)
def test_a_fit_finds_the_groups_and_their_means(make_grid, random, form, offsets, options):
    near, far, groups = near_and_far(make_grid, offsets)
    weights = random.random(len(far))
    model = KMeans(4, random_state=0, **options).fit(form(far), sample_weight=weights)
    assert oracle.same_partition(np.asarray(model.labels_), groups)
    sums, sizes = oracle.totals(near, groups, 4, weights)
    errors = weights * ((near - (sums / sizes[:, None])[groups]) ** 2).sum(axis=1)
    assert model.inertia_ == pytest.approx(errors[~np.asarray(model.trimmed_)].sum(), rel=1e-3)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_repeated_rows_beside_timestamps_are_their_own_means(form):
    kinds = np.c_[np.resize([STAMP, 1.1 * STAMP], 6), np.eye(6)]
    model = KMeans(6, init=kinds, tol=0).fit(form(np.tile(kinds, (700, 1))))
    assert_array_equal(model.cluster_centers_, kinds)
    assert model.inertia_ == 0


def test_a_score_beside_two_timestamps_is_as_beside_two_small_numbers(make_grid):
    near, far, groups = near_and_far(make_grid, OFFSETS["two timestamps"])
    near[1::2, 0] = 1e6
    assert_allclose(davies_bouldin_score(far, groups), davies_bouldin_score(near, groups))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("streamed", [False, True])
def test_mini_batches_keep_their_digits_beside_two_timestamps(random, form, streamed):
    X = random.normal(size=(30_000, 3))
    X[:, 0] = np.resize([1.7e18 + 123_456_789, 1.2e18 + 987_654_321], len(X))
    model = MiniBatchKMeans(2, random_state=0)
    if streamed:
        for batch in np.split(X, 30):
            model.partial_fit(form(batch))
    else:
        model.fit(form(X))
    assert -model.score(X) < 1.02 * 2 * len(X)
