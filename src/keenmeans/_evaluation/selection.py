"""Score each K and pick one."""

from dataclasses import dataclass

import numpy as np

from keenmeans._evaluation.dispersion import calinski_harabasz_score, davies_bouldin_score
from keenmeans._evaluation.gap import gap_curve
from keenmeans._evaluation.silhouette import silhouette_score
from keenmeans._evaluation.sweep import count_distinct, sample_rows, sweep


@dataclass(frozen=True, eq=False)
class Selection:
    k: int
    clear: bool
    scores: dict[str, np.ndarray]
    picks: dict[str, int]
    centers: dict[int, np.ndarray]


def select_k(X: np.ndarray, ks: list[int], rng: np.random.RandomState) -> Selection:
    rows = X[sample_rows(len(X), 20_000, rng)]
    top = max(1, min(count_distinct(rows, ks[-1] + 1), len(rows) - 1))
    ks = [k for k in ks if k <= top]
    fits = sweep(rows, ks, rng)
    sse = [fits[k].sse for k in ks]
    gap = gap_curve(rows, ks, sse, rng, n_refs=2, reference="pca", effort="plain")
    scores = {"k": np.array(ks), "sse": np.array(sse) * len(X) / len(rows), "gap": gap.gap}
    for name, score in [
        ("silhouette", lambda *a: silhouette_score(*a, sample_size=2000, random_state=0)),
        ("calinski_harabasz", calinski_harabasz_score),
        ("davies_bouldin", davies_bouldin_score),
    ]:
        scores[name] = np.array([score(rows, fits[k].labels) if k > 1 else np.nan for k in ks])
    line = np.interp(ks, [ks[0], ks[-1]], [sse[0], sse[-1]])
    picks = {
        "elbow": ks[np.argmax(line - sse)],
        "silhouette": ks[np.nanargmax(scores["silhouette"])],
        "calinski_harabasz": ks[np.nanargmax(scores["calinski_harabasz"])],
        "davies_bouldin": ks[np.nanargmin(scores["davies_bouldin"])],
        "gap": gap.k,
    }
    clear = bool(np.nanmax(scores["silhouette"]) > 0.5)
    return Selection(picks["silhouette"], clear, scores, picks, {k: fits[k].centers for k in ks})
