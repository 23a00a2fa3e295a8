import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from keenmeans import segment


def distances_of(result, table):
    return cdist(result.model.place(table)[1], result.model.centers)


@pytest.mark.parametrize("limits", [{}, {"max_size": 100}])
def test_runners_up_and_margins_are_those_of_the_distances(customers, limits):
    result = segment(customers, 3, **limits)
    distances, rows = distances_of(result, customers), np.arange(300)
    own = distances[rows, result.labels - 1]
    distances[rows, result.labels - 1] = np.inf
    other = distances.min(axis=1)
    assert (result.frame["runner_up"] == distances.argmin(axis=1) + 1).all()
    assert np.allclose(result.frame["margin"], (other - own) / np.maximum(own, other), atol=6e-5)
    assert result.inertia == pytest.approx((own**2).sum())
    applied = result.model.apply(customers)
    assert ((applied["segment"] != result.labels) == (result.frame["margin"] < 0)).all()
    assert np.allclose(applied["margin"][own < other], result.frame["margin"][own < other])


def test_margins_in_an_earlier_result_are_not_measures(customers):
    assert segment(segment(customers).frame).model.columns == ["Age", "Income (k$)"]


def test_one_segment_has_no_runner_up(customers):
    assert segment(customers, 1).frame[["runner_up", "margin"]].isna().all(axis=None)


def test_labels_are_the_best_that_the_limits_allow(customers):
    result = segment(customers, 3, min_size="33.3%")
    assert result.sizes == [100, 100, 100]
    costs = np.repeat(distances_of(result, customers) ** 2, 100, axis=1)
    assert result.inertia == pytest.approx(costs[linear_sum_assignment(costs)].sum())
    assert not result.clear
    assert f"keeps {(result.frame['margin'] < 0).sum()} rows from" in result.verdict
    assert "size limits" in result.model.label(customers)[0].notes[-1]


def test_limits_that_are_met_anyway_change_nothing(customers):
    assert (
        segment(customers, min_size=60, max_size="50%").labels == segment(customers).labels
    ).all()


def test_the_number_of_segments_makes_way_for_the_limits(customers):
    assert segment(customers, max_size="25%").sizes == [75] * 4
    assert segment(customers, min_size=101).k == 2


def test_a_refit_keeps_the_limits_unless_they_are_lifted(customers):
    old = segment(customers, 3, max_size="34%").model
    assert max(segment(customers, previous=old).sizes) == 102
    assert max(segment(customers, previous=old, max_size="100%").sizes) > 102


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"min_size": 101}, "need 303, and there are 300: give min_size='100'"),
        ({"max_size": "33%"}, "hold 297, and there are 300: give max_size='100'"),
        ({"min_size": 90, "max_size": "10%"}, "comes to 90 rows"),
        ({"max_size": 0}, "no row"),
        *(({"min_size": bad}, "whole number") for bad in (0.1, -1, True, "120%", "ten")),
    ],
)
def test_limits_that_cannot_be_met_show_the_arithmetic(customers, limits, message):
    with pytest.raises(ValueError, match=message):
        segment(customers, 3, **limits)
