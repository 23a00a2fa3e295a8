import numpy as np

from keenmeans._tables.preparing.treatment import fit_measure
from keenmeans._tables.segments.naming import TraitNames
from keenmeans._tables.segments.rfm_names import is_edited, name_by_rfm

CENTERS = np.array([[-1.0, 1.0, 1.0], [1.0, -1.0, -1.0]])
SEGMENTS = np.repeat([0, 1], 10)


def names(days=(5, 200), orders=(9, 1), spend=(900, 20)):
    values = [np.repeat(v, 20 // len(v)).astype(float) for v in (days, orders, spend)]
    return name_by_rfm(CENTERS, values, SEGMENTS)


def test_plain_segments_get_plain_names():
    assert names() == [
        "Champions (recent, frequent, high spend)",
        "Lapsed (long absent, one order, low spend)",
    ]


def test_nobody_has_lapsed_after_days_or_beside_recent_buyers():
    for days in [(1, 9), (50, 50, 50, 50, 50, 2, 200, 200, 200, 200)]:
        assert names(days=days)[1].startswith("Drifting")


def test_one_time_buyers_are_not_champions():
    assert names(orders=(1, 1))[0] == "Big spenders (recent, one order, high spend)"


def test_a_trait_of_a_few_members_does_not_name_their_segment():
    X = np.column_stack([10.0 * SEGMENTS, [0] * 17 + [50] * 3])
    centers = np.array([X[:10].mean(axis=0), X[10:].mean(axis=0)])
    measures = list(map(fit_measure, ["Visits", "Debt"], X.T, strict=True))
    assert TraitNames(measures, centers, X, SEGMENTS).names()[1] == "High Visits"


def test_every_name_that_is_made_is_told_from_an_edited_one():
    random = np.random.default_rng(0)
    for _ in range(300):
        values = [
            np.ceil(random.lognormal(random.normal(m, 1.5, 2)[SEGMENTS], random.random()))
            for m in (4, 1, 4)
        ]
        assert not any(map(is_edited, name_by_rfm(random.normal(size=(2, 3)), values, SEGMENTS)))
    assert is_edited("Gold (recent, frequent, high spend)")


def test_nobody_is_recent_after_a_year():
    assert names(days=(400, 900))[0].startswith("Inactive (over a year ago")
