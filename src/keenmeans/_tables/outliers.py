"""Rank a table's rows by how unusual they are, and say which columns make them so."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from keenmeans._algorithms.functions import nearest_centers
from keenmeans._algorithms.outliers import fit_outlier_model
from keenmeans._tables.preparing.measures import Measured, measure_table
from keenmeans._tables.preparing.roles import Reason
from keenmeans._tables.preparing.source import Progress, Source, quietly, with_columns
from keenmeans._tables.preparing.treatment import scale_all
from keenmeans._tables.segments.grouping import SEED, check_k, sample_of
from keenmeans._tables.wording import number, percent

USUAL_K = 8  # enough centres to follow the shape of ordinary rows
ROWS_PER_CENTER = 25  # fewer, and a few odd rows pass for an ordinary group
FIT_ROWS = 50_000  # ample to place those centres
MOST_REASONS = 3  # as many as fit a line of the terminal
REASON_SHARE = 0.15  # of a row's squared distance, for a column after the first to be named


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows from the most unusual down. All arrays are in that order."""

    data: Measured
    positions: np.ndarray
    scores: np.ndarray
    deviations: np.ndarray
    centers: np.ndarray

    def top(self, count: int) -> list[dict[str, Any]]:
        """The first rows, each with the values that stand out and those of similar rows."""
        ids = [c.name for c in self.data.roles if c.role == "ignored" and c.reason is Reason.ID]
        cells = self.data.table.cells
        found = []
        for rank, columns in enumerate(_reasons(self.deviations[:count])):
            position = int(self.positions[rank])
            found.append(
                {
                    "row": int(self.data.positions[position]) + 1,
                    "id": str(cells[ids[0]].iloc[position]) if ids else None,
                    "score": float(self.scores[rank]),
                    "reasons": [self._reason(rank, j) for j in columns if j >= 0],
                }
            )
        return found

    def rows(self, *, typed: bool = False) -> pd.DataFrame:
        """Every row as written, or `typed`, with its place, rank, score and unusual columns."""
        reasons = _reasons(self.deviations)
        high = np.take_along_axis(self.deviations, reasons, axis=1) > 0
        kinds, kind_of = np.unique(2 * reasons + high, axis=0, return_inverse=True)
        phrases = [
            f"{m.name} ({side})"
            for m in self.data.measures
            for side in (("low", "high") if m.level is None else ("no", "yes"))
        ]
        texts = ["; ".join(phrases[code] for code in kind if code >= 0) for kind in kinds]
        added = {
            "input_row": self.data.positions[self.positions] + 1,
            "outlier_rank": np.arange(1, len(self.positions) + 1),
            "outlier_score": self.scores.round(4),
            "unusual_columns": pd.array(texts, dtype="str").take(kind_of.ravel()),
        }
        table = self.data.table
        return with_columns((table.frame if typed else table.cells).iloc[self.positions], added)

    def _reason(self, rank: int, j: int) -> dict[str, Any]:
        measure, value = self.data.measures[j], self.data.values[j][self.positions[rank]]
        usual = float(measure.unscale(self.centers[rank, j]))
        shown = "missing" if np.isnan(value) else number(value)
        text = f"{measure.name} {shown} (usual {number(usual)})"
        if measure.level is not None:
            has = "is missing, not" if np.isnan(value) else "is" if value else "is not"
            text = f"{measure.column} {has} {measure.level} (usual {percent(abs(usual))})"
        return {
            "column": measure.name,
            "value": None if np.isnan(value) else float(value),
            "usual": usual,
            "text": text,
        }


def rank_outliers(
    source: Source, k: int | None = None, *, progress: Progress = quietly, **options: Any
) -> Ranking:
    """Score each row by its distance from the nearest of `k` groups of ordinary rows."""
    check_k(k)
    progress("Reading")
    data = measure_table(source, options, find_rare=True)
    progress("Scoring")
    # Caps keep extreme values out of the scale and the centres, but must not hide them.
    capped = scale_all(data.measures, data.values)
    X = scale_all(data.measures, data.values, cap=False)
    k = k or int(np.clip(len(X) // ROWS_PER_CENTER, 1, USUAL_K))
    if k > len(X):
        raise ValueError(f"k is {k}, but the table has only {len(X)} rows")
    model = fit_outlier_model(capped[sample_of(len(X), FIT_ROWS)], k, random_state=SEED)
    scores = model.scores(X)
    positions = np.argsort(-scores, kind="stable")
    ranked = X[positions]
    deviations = model.deviations(ranked)
    centers = model.centers[nearest_centers(ranked, model.centers)[0]]
    return Ranking(data, positions, scores[positions], deviations, centers)


def _reasons(deviations: np.ndarray) -> np.ndarray:
    """For each row, the columns that carry most of its distance, padded with -1."""
    squares = deviations**2
    columns = np.argsort(-squares, axis=1, kind="stable")[:, :MOST_REASONS]
    enough = np.take_along_axis(squares, columns, axis=1) > REASON_SHARE * squares.sum(
        axis=1, keepdims=True
    )
    enough[:, 0] = True
    return np.where(enough, columns, -1)
