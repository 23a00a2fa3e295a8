"""The outcome of segmenting a table, and the three files that record it."""

from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keenmeans._tables.model import Model
from keenmeans._tables.preparing.measures import Measured
from keenmeans._tables.preparing.revenue import Revenue
from keenmeans._tables.preparing.roles import ColumnRole
from keenmeans._tables.segments.grouping import Grouping
from keenmeans._tables.segments.profiles import quartiles
from keenmeans._tables.writing.export import write_csv
from keenmeans._tables.writing.output import (
    MODEL_FILE,
    REPORT_FILE,
    SEGMENTS_FILE,
    write_files,
)
from keenmeans._tables.writing.report import render_report


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """Named segments, numbered from 1, and the model that labels new rows the same way."""

    model: Model
    notes: list[str]
    _data: Measured
    _grouping: Grouping
    _source: Path | None
    _spend: np.ndarray | None = None
    # For a log: its total, each amount left out, and the total that was segmented.
    revenue: Revenue | None = None

    @property
    def k(self) -> int:
        return len(self.names)

    @property
    def names(self) -> list[str]:
        return list(self.model.names)

    @property
    def labels(self) -> np.ndarray:
        return self._grouping.labels + 1

    @property
    def sizes(self) -> list[int]:
        return self._grouping.sizes.tolist()

    @property
    def inertia(self) -> float:
        """The sum of squared distances to the centres, after treatment."""
        return self._grouping.inertia

    @property
    def clear(self) -> bool:
        """Whether the segments are separate groups, rather than slices of a continuum."""
        return self._grouping.clear

    @property
    def verdict(self) -> str:
        """Why there are `k` segments, in words."""
        return self._grouping.verdict

    @property
    def columns(self) -> list[ColumnRole]:
        return self._data.roles

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The typed rows, with `segment` and `segment_name`."""
        return self.model.with_segments(self._data.table.frame, self.labels)

    @cached_property
    def profile(self) -> pd.DataFrame:
        """A row for each segment: its name, size, stability and the median of each measure."""
        facts: dict[str, Any] = {
            "name": self.names,
            "rows": self.sizes,
            "share": self._grouping.sizes / len(self.labels),
            "stability": self._grouping.stability,
        }
        if (shares := self._revenue_shares()) is not None:
            facts["revenue_share"] = shares
        for j, measure in enumerate(self.model.measures):
            facts[f"median {measure.name}"] = self._quartiles[:-1, j, 1]
        return pd.DataFrame(facts, index=pd.RangeIndex(1, self.k + 1, name="segment"))

    def summary(self) -> dict[str, Any]:
        """The main facts, ready for `json.dumps`."""
        shares = self._revenue_shares()
        return {
            "rows": len(self.labels),
            "k": self.k,
            "inertia": self.inertia,
            "sizes": self.sizes,
            "names": self.names,
            **({} if shares is None else {"revenue_shares": shares.tolist()}),
            **({} if self.revenue is None else {"revenue": self.revenue.summary()}),
            "clear": self.clear,
            "verdict": self.verdict,
            "columns": [{"name": c.name, "role": c.role, "detail": c.detail} for c in self.columns],
            "notes": self.notes,
        }

    def to_html(self) -> str:
        """The report: one page that needs no network."""
        return render_report(
            self._source.name if self._source else "a data frame",
            self._data,
            self._grouping,
            self.profile,
            self._quartiles,
            self.notes,
            "row" if self.model.ledger is None else "customer",
            self.revenue,
        )

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write segments.csv, model.json and report.html. `force` replaces earlier ones."""
        rows = self.model.with_segments(self._data.table.cells, self.labels)
        writers = {
            SEGMENTS_FILE: partial(write_csv, rows),
            MODEL_FILE: lambda path: path.write_text(self.model.to_json(), encoding="utf-8"),
            REPORT_FILE: lambda path: path.write_text(self.to_html(), encoding="utf-8"),
        }
        targets: dict[Path, Any] = {Path(folder, name): write for name, write in writers.items()}
        write_files(targets, [self._source], force=force)

    def __repr__(self) -> str:
        return f"<Segmentation of {len(self.labels):,} rows into sizes {self.sizes}>"

    @cached_property
    def _quartiles(self) -> np.ndarray:
        return quartiles(self._data.values, self._grouping.labels, self.k)

    def _revenue_shares(self) -> np.ndarray | None:
        if self._spend is None or self._spend.sum() <= 0:
            return None
        return np.bincount(self._grouping.labels, self._spend, self.k) / self._spend.sum()
