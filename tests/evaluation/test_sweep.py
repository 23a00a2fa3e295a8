import numpy as np
import pytest

from keenmeans._evaluation.sweep import as_ks, count_distinct, sweep


def test_sse_falls_at_every_k():
    X = np.random.default_rng(0).normal(size=(120, 20))
    fits = sweep(X, range(1, 25), np.random.RandomState(0))
    assert (np.diff([fit.sse for fit in fits.values()]) < 0).all()


def test_distinct_rows_are_counted_past_a_run_of_repeats():
    X = np.vstack([np.zeros((100, 3)), np.eye(3)])
    assert count_distinct(X, limit=9) == 4
    assert count_distinct(X, limit=2) == 2


def test_ks_are_sorted_without_repeats():
    assert as_ks(np.array([5, 2, 5, 3]), "choose_k") == [2, 3, 5]


@pytest.mark.parametrize("ks", [[], [0, 1], [2.5], 7, "23", None])
def test_bad_ks_are_refused(ks):
    with pytest.raises(ValueError, match=r"'ks' .* list of whole numbers"):
        as_ks(ks, "choose_k")


@pytest.mark.parametrize("form", [np.asarray, np.float32, np.asfortranarray])
def test_a_last_distinct_row_is_counted_and_a_negative_zero_is_not(form):
    X = np.zeros((100_000, 3))
    X[50, 1], X[-1, 2] = -0.0, 1
    assert count_distinct(form(X), limit=5) == 2
