import json

import numpy as np
import pytest
from scipy import stats

from keenmeans import rfm, segment

LEFT = np.arange(300) % np.repeat([2, 10, 1000], [150, 90, 60]) == 0


@pytest.mark.parametrize("words", [("No", "Yes"), (0, 1), (False, True), ("nein", "ja")])
def test_a_rate_has_wilsons_interval(customers, words):
    result = segment(customers.assign(Left=np.array(words)[LEFT * 1]), outcome="left")
    facts = result.summary()
    assert facts["outcome"] == pytest.approx([0.5, 0.1, 0])
    for ends, hits, n in zip(facts["outcome_intervals"], [75, 9, 0], result.sizes, strict=True):
        assert ends == pytest.approx(stats.binomtest(hits, n).proportion_ci(method="wilson"))
    page = result.to_html()
    assert page.index("Left is highest in segment 1") < page.index("Method and caveats")


def test_a_mean_leaves_out_blanks_and_is_never_clustered_on(customers):
    spend = np.random.default_rng(0).normal(500, 90, 300)
    spend[140:150] = spend[151:] = np.nan
    result = segment(customers.assign(Later=spend), outcome="Later")
    assert result.model.columns == ["Age", "Income (k$)"]
    facts = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert facts["outcome"] == [pytest.approx(spend[:140].mean()), spend[150], None]
    expected = stats.ttest_1samp(spend[:140], 0).confidence_interval()
    assert facts["outcome_intervals"] == [pytest.approx(expected), [None, None], [None, None]]
    assert "too few" in result.to_html()
    with pytest.raises(ValueError, match="never clustered on"):
        segment(customers, outcome="Age", include="Age")


def test_a_copy_of_the_outcome_is_not_clustered_on_either(customers):
    with pytest.raises(ValueError, match="ignore='Age'"):
        segment(customers.assign(Months=12 * customers["Age"]), outcome="Months")


def test_other_words_are_refused_with_the_option_that_settles_them(customers):
    with pytest.raises(ValueError, match="outcome='Plan=basic'"):
        segment(customers, outcome="Plan")
    assert segment(customers, outcome="Plan=plus,pro").summary()["outcome"] == [0, 1, 1]
    ticked = customers.assign(Left=np.where(LEFT, "x", None))
    with pytest.raises(ValueError, match="outcome='Left=x'"):
        segment(ticked, outcome="Left")
    assert segment(ticked, outcome="Left=x").summary()["outcome"] == [0.5, 0.1, 0]


def test_a_log_counts_each_customer_once(orders):
    orders["Responded"] = (np.arange(2000) % 17 == 0) * 1
    result = rfm(orders, outcome="Responded")
    responded = result.frame["customer"].map(orders.groupby("CustomerID")["Responded"].max())
    assert result.summary()["outcome"] == pytest.approx(
        responded.groupby(result.labels).mean().tolist()
    )
    with pytest.raises(ValueError, match="made from 'Quantity'"):
        rfm(orders, outcome="Quantity")
