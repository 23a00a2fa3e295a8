import numpy as np
import pandas as pd
import pytest

from keenmeans import calinski_harabasz_score, davies_bouldin_score, plot, silhouette_score

X = np.array([[0.0], [1], [2], [10], [11], [12]])
CODES = np.array([0, 0, 0, 1, 1, 1])
DAYS = CODES.astype("M8[D]")


def with_gap(labels, missing):
    labels = labels.copy()
    labels[4] = missing
    return labels


@pytest.mark.parametrize(
    "use", [silhouette_score, calinski_harabasz_score, davies_bouldin_score, plot.scatter]
)
@pytest.mark.parametrize(
    "labels",
    [
        with_gap(np.ma.array(CODES), np.ma.masked),
        with_gap(DAYS, "NaT"),
        with_gap(CODES.astype("m8[s]"), "NaT"),
        with_gap(pd.Series(DAYS).dt.tz_localize("UTC"), pd.NaT),
        with_gap(pd.Series(list("aaabbb"), dtype="string"), pd.NA),
        with_gap(pd.Series(list("aaabbb"), dtype="category"), None),
        with_gap(list("aaabbb"), np.nan),
        with_gap(list("aaabbb"), None),
    ],
    ids=["mask", "date", "duration", "zoned", "NA", "category", "NaN among words", "None"],
)
def test_a_missing_label_is_refused(use, labels):
    with pytest.raises(ValueError, match=r"labels (has masked|contains .* at row 4)"):
        use(X, labels)


@pytest.mark.parametrize(
    "labels",
    [
        DAYS,
        np.ma.array(CODES),
        ["nan"] * 3 + ["None"] * 3,
        [np.timedelta64(1, "D"), np.timedelta64(24, "h"), np.timedelta64(1, "D")]
        + [np.timedelta64(1, "h")] * 3,
    ],
    ids=["dates", "nothing masked", "words", "mixed units"],
)
def test_whole_labels_of_any_kind_name_the_same_groups(labels):
    assert silhouette_score(X, labels) == pytest.approx(silhouette_score(X, CODES))
