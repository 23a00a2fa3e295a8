import json

import numpy as np
import pandas as pd
import pytest

import keenmeans

SCORES = ["r_score", "f_score", "m_score"]


def test_scores_are_fifths_with_five_the_best(log):
    frame = keenmeans.rfm(log, k=2).frame
    assert frame.sort_values("monetary")["m_score"].tolist() == np.repeat(range(1, 6), 10).tolist()
    assert (
        frame.sort_values("recency")["r_score"].tolist() == np.repeat([5, 4, 3, 2, 1], 10).tolist()
    )


def test_ties_are_scored_alike(log):
    frame = keenmeans.rfm(log[:60], k=2).frame
    assert set(zip(frame["frequency"], frame["f_score"], strict=True)) == {(1, 1), (2, 5)}


def test_a_saved_model_scores_by_its_own_cut_points(log, tmp_path):
    log = log.rename(columns={"customer": "Client ID"})
    result = keenmeans.rfm(log, k=2)
    result.save(tmp_path)
    best = result.frame[result.frame["m_score"] == 5]
    again = keenmeans.load_model(tmp_path).apply(
        log[log["Client ID"].isin(best["customer"])], as_of="2024-07-19"
    )
    assert again[SCORES].to_numpy().tolist() == best[SCORES].to_numpy().tolist()
    written = pd.read_csv(tmp_path / "segments.csv")
    assert list(written)[:2] == ["customer", "Client ID"]
    assert written["customer"].equals(written["Client ID"])


def test_damaged_cut_points_are_refused(log, tmp_path):
    document = json.loads(keenmeans.rfm(log, k=2).model.to_json())
    document["score_cuts"]["recency"].reverse()
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match="score cuts of recency"):
        keenmeans.load_model(tmp_path)
