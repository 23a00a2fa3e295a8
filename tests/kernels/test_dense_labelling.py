"""Screens and bounds may change the time taken, and never a label or a distance."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal


@pytest.fixture
def check(kernels):
    """Label with a screened labeller, and compare with the unscreened one."""

    def compare(data, labeller, centers, barred=None):
        ready, n = kernels.Centers(data, centers), len(labeller.labels)
        plain, expected, found = kernels.Labeller(data, len(centers)), np.empty(n), np.empty(n)
        plain.label(ready, expected, barred)
        labeller.label(ready, found, barred)
        assert_array_equal(labeller.labels, plain.labels)
        assert_array_equal(found, expected)

    return compare


@pytest.fixture
def labellers(kernels, encodings):
    def each(data, d, k, keep=False, block_panels=0):
        for encoding in encodings(d):
            yield kernels.DenseLabeller(
                kernels.PackedRows(data, kernels.Framing(data, encoding), keep), k, block_panels
            )

    return each


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_ragged_tile_edges(kernels, describe, labellers, random, dtype):
    edges = [1, 2, 3, 4, 5, 7, 8, 9, 10, 11, 12, 13, 15, 16, 17, 18, 19, 31, 32, 33, 65]
    for _ in range(3):
        for n, d, k in zip(*[random.permutation(edges) for _ in "ndk"], strict=True):
            X = random.uniform(0, 256, (n, d)).astype(dtype)
            data, centers = describe(X), random.uniform(0, 256, (k, d))
            for labeller in labellers(data, d, k):
                labeller.label(kernels.Centers(data, centers))
                assert_array_equal(labeller.labels, oracle.nearest(X, centers)[0])


def test_streamed_and_kept_panels(describe, labellers, check, hostile, centers_for):
    for X in hostile((203, 1), (150, 2), (131, 16), (97, 37), (70, 260)):
        data = describe(X)
        for keep in (False, True):
            for labeller in labellers(data, X.shape[1], 19, keep):
                for _ in range(2):
                    check(data, labeller, centers_for(X, 19))


def test_barred_labels_give_the_runner_up(describe, labellers, check, hostile, centers_for):
    for X in hostile((101, 3), (77, 35)):
        for k in (2, 13):
            data, centers = describe(X), centers_for(X, k)
            barred = oracle.nearest(X, centers)[0].astype(np.int32)
            for labeller in labellers(data, X.shape[1], k):
                check(data, labeller, centers, barred)
                assert_array_equal(labeller.labels, oracle.nearest(X, centers, barred)[0])


def test_row_scales(kernels, describe, labellers, check, hostile, centers_for):
    for X in hostile((101, 3), (77, 35)):
        data = describe(X, scales=kernels.inverse_lengths(describe(X)))
        centers = centers_for(data.take(np.arange(len(X))), 11)
        for labeller in labellers(data, X.shape[1], 11):
            check(data, labeller, centers)


@pytest.mark.parametrize("d", [2, 16, 70])
def test_centres_far_beyond_the_rows(describe, labellers, check, make_groups, random, d):
    X = make_groups(150, d, 3)
    X[::9] *= 2.0 ** random.uniform(35, 55, (17, 1))
    data = describe(X)
    for labeller in labellers(data, d, 9):
        for power in [20, 40, *range(44, 56), 64, 128, 300]:
            centers = random.normal(size=(9, d)) * 2.0 ** random.uniform(power - 2, power, (9, 1))
            check(data, labeller, centers)
            check(data, labeller, np.vstack([centers[1:], X[1:2]]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("d", [2, 16, 50, 1000])
def test_rows_at_every_small_distance_from_a_boundary(describe, labellers, check, random, d, dtype):
    for away in (0, 1, 30, 1e4):
        centers = random.normal(size=(2, d)) + away * random.normal(size=d)
        across = centers[1] - centers[0]
        X = random.normal(size=(300, d))
        X -= np.outer((X - centers.mean(axis=0)) @ across / (across @ across), across)
        X += np.outer(random.choice([-1, 1], 300) * 10 ** random.uniform(-17, -1, 300), across)
        data = describe(X.astype(dtype))
        for labeller in labellers(data, d, 2):
            check(data, labeller, centers)


def moved(centers, X, labels, step, random):
    """The next centres of a walk that mixes Lloyd steps, creeping, rests and jumps."""
    centers, one, other = centers.copy(), *random.integers(len(centers), size=2)
    match step:
        case "lloyd":
            for j in np.unique(labels):
                centers[j] = X[labels == j].mean(axis=0, dtype=np.float64)
        case "creep":
            centers += (X[random.integers(len(X), size=len(centers))] - centers) * 0.01
        case "last bit":
            centers = np.nextafter(centers, random.choice([-np.inf, np.inf], centers.shape))
        case "teleport":
            centers[one] = X[random.integers(len(X))]
        case "collide":
            centers[one] = centers[other]
        case "exile":
            centers[one] = 10.0 ** random.choice([14, 16, 40, 95])
    return centers


STEPS = ["lloyd", "lloyd", "creep", "last bit", "teleport", "collide", "exile", "rest"]


@pytest.mark.parametrize("block_panels", [1, 3, 11])
def test_bounds_follow_moving_centres(
    describe, labellers, check, hostile, centers_for, random, block_panels
):
    for X in hostile((403, 2), (301, 19)):
        data, k = describe(X, n_threads=2), random.choice([3, 16, 21])
        for labeller in labellers(data, X.shape[1], k, True, block_panels):
            centers = centers_for(X, k)
            for index, step in enumerate(random.choice(STEPS, 14)):
                labeller.bounded = index != 7
                check(data, labeller, centers)
                centers = moved(centers, X, labeller.labels, step, random)
                if index in (1, 9):
                    labeller.sort_rows()


def test_bounds_see_a_centre_that_creeps_across_the_rows(describe, labellers, check):
    X = np.linspace(0, 1, 500)[:, None] * np.ones(5)
    data = describe(X)
    for labeller in labellers(data, 5, 3, True, 1):
        labeller.bounded = True
        for place in np.linspace(-1, 2, 150):
            check(data, labeller, np.array([[0.2], [place], [0.9 - place / 9]]) * np.ones(5))


def test_sorted_rows_serve_a_new_labeller(kernels, describe, encodings, check, make_groups):
    X = make_groups(40_001, 4, 6)  # more than one segment of the sort
    data = describe(X, n_threads=3)
    for encoding in encodings(4):
        packed = kernels.PackedRows(data, kernels.Framing(data, encoding), True)
        first = kernels.DenseLabeller(packed, 6, 2)
        check(data, first, X[:6])
        first.sort_rows()
        assert packed.n_sorts
        check(data, kernels.DenseLabeller(packed, 9), X[10:19])
        check(data, kernels.DenseLabeller(packed, 6), X[:6], first.labels)


def test_screens_and_bounds_save_work_on_clear_data(describe, labellers, check, make_groups):
    X = make_groups(4000, 12, 10, apart=20)
    data = describe(X)
    for labeller in labellers(data, 12, 10, True, 1):
        check(data, labeller, X[:10])
        assert labeller.decided_per_row < 0.01
        labeller.sort_rows()
        labeller.bounded = True
        check(data, labeller, X[:10])
        check(data, labeller, X[:10] + 0.01)
        assert labeller.screened_share < 0.05


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e150])
@pytest.mark.parametrize("place", [(0, 0), (41, 8), (199, 12)])
def test_a_bad_value_is_noticed_in_passing(kernels, describe, encodings, make_groups, bad, place):
    X = make_groups(200, 13, 3)
    centers = X[1:4].copy()
    X[place] = bad
    for encoding in encodings(13):
        data = describe(X)
        labeller = kernels.DenseLabeller(
            kernels.PackedRows(data, kernels.Framing(data, encoding), False), 3
        )
        labeller.label(kernels.Centers(data, centers))
        assert data.suspect
        assert set(labeller.labels) <= {0, 1, 2}


@pytest.mark.parametrize("d", [8, 52, 3000])
def test_points_at_full_scale_in_every_column_overflow_no_sum(
    describe, labellers, check, random, d
):
    signs = random.choice([-1.0, 1.0], (6, d))
    signs[0], signs[1, d // 2 :] = 1, 0
    X = np.vstack([signs, -signs]).repeat(8, axis=0) * random.uniform(0.99, 1.01, (96, 1))
    data = describe(X)
    for labeller in labellers(data, d, 24):
        check(data, labeller, X[::4].copy())


def test_pivots_rule_out_centres_but_never_the_nearest(
    kernels, describe, encodings, check, hostile, centers_for
):
    for X in hostile((403, 1), (350, 3), (231, 19)):
        data, centers = describe(X), centers_for(X, 61)
        pivots, distances = kernels.Centers(data, centers[::7].copy()), np.empty(len(X))
        first = kernels.Labeller(data, 9)
        first.label(pivots, distances)
        for encoding in encodings(X.shape[1]):
            packed = kernels.PackedRows(data, kernels.Framing(data, encoding), False)
            ready = kernels.Centers(data, centers)
            lists = kernels.Pivots(packed, ready, pivots, first.labels, distances)
            check(data, kernels.DenseLabeller(packed, 61, 2, lists), centers)
