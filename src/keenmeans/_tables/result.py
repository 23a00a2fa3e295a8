"""The outcome of segmenting a table, and the three files that record it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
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
from keenmeans._tables.segments.margins import margin_columns
from keenmeans._tables.segments.outcome import Outcome
from keenmeans._tables.segments.profiles import quartiles, spend_measure
from keenmeans._tables.segments.succession import Earlier
from keenmeans._tables.wording import listing
from keenmeans._tables.writing.export import table_writer
from keenmeans._tables.writing.findings import Money
from keenmeans._tables.writing.output import result_files, write_files
from keenmeans._tables.writing.report import render_report


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """Named segments, numbered from 1, and the `model` that labels new rows the same way.

    `notes` says what was skipped or assumed. For a log, `revenue` has its `total`, each amount
    `left_out`, and the total that was `segmented`.
    """

    model: Model
    notes: list[str]
    _data: Measured
    _X: np.ndarray
    _grouping: Grouping
    _sources: list[Path]
    _spend: np.ndarray | None = None
    revenue: Revenue | None = None
    _outcome: Outcome | None = None
    _earlier: Earlier | None = None
    _previous_file: Path | None = None

    @property
    def k(self) -> int:
        """The number of segments."""
        return len(self.names)

    @property
    def names(self) -> list[str]:
        """Each segment's name."""
        return list(self.model.names)

    @property
    def labels(self) -> np.ndarray:
        """Each row's segment, from 1."""
        return self._grouping.labels + 1

    @property
    def sizes(self) -> list[int]:
        """The rows in each segment."""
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
        """Each column's `name` and `role`, with its treatment in `detail`."""
        return self._data.roles

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The typed rows, with `segment`, `segment_name`, `runner_up` and `margin`.

        After a refit they also have `previous_segment`.
        """
        return self._rows(self._data.table.frame)

    @cached_property
    def profile(self) -> pd.DataFrame:
        """A row for each segment: its name, size, stability, outcome, and each measure's median."""
        facts: dict[str, Any] = {
            "name": self.names,
            "rows": self.sizes,
            "share": self._grouping.sizes / len(self.labels),
            "stability": self._grouping.stability,
        }
        if (shares := self._shares(self._spend)) is not None:
            facts["revenue_share"] = shares
        if self._outcome:
            estimates = self._outcome.estimates(self._grouping.labels, self.k)
            facts |= {name: column.to_numpy() for name, column in estimates.items()}
        for j, measure in enumerate(self.model.measures):
            figure = "median" if measure.level is None else "share"
            facts[f"{figure} {measure.name}"] = self._quartiles[:-1, j, 1]
        return pd.DataFrame(facts, index=pd.RangeIndex(1, self.k + 1, name="segment"))

    def summary(self) -> dict[str, Any]:
        """The main facts, ready for `json.dumps`."""
        shares, labels = self._shares(self._spend), self._grouping.labels
        return {
            "rows": len(self.labels),
            "k": self.k,
            "inertia": self.inertia,
            "sizes": self.sizes,
            "names": self.names,
            **({} if shares is None else {"revenue_shares": shares.tolist()}),
            **({} if self.revenue is None else {"revenue": self.revenue.summary()}),
            **(self._outcome.summary(self.profile) if self._outcome else {}),
            **({"previous": self._earlier.summary(labels, self.k)} if self._earlier else {}),
            "clear": self.clear,
            "verdict": self.verdict,
            "columns": [{"name": c.name, "role": c.role, "detail": c.detail} for c in self.columns],
            "notes": self.notes,
        }

    def to_html(self) -> str:
        """The report: one page that needs no network."""
        return render_report(
            listing([path.name for path in self._sources]) or "a data frame",
            self._data,
            self._X,
            self._grouping,
            self.profile,
            self._quartiles,
            self.notes,
            revenue=self.revenue,
            money=self._money(),
            outcome=self._outcome,
            earlier=self._earlier,
            shifts=self._shifts(),
        )

    def save(
        self, folder: str | PathLike[str], *, format: str = "csv", force: bool = False
    ) -> None:
        """Write segments.csv, model.json and report.html to `folder`.

        With `format` "xlsx" the rows go to segments.xlsx. `force` replaces earlier files.
        """
        rows, model, report = (Path(folder, name) for name in result_files(format))
        with ThreadPoolExecutor(1) as beside:  # Arrow writes the rows without the GIL
            page = beside.submit(self.to_html)
            cells = self._rows(self._data.table.cells)
            writers: dict[Path, Any] = {
                rows: table_writer(cells, rows, lambda: self.frame, lambda: self.profile),
                model: lambda path: path.write_bytes(self.model.to_json().encode()),
                report: lambda path: path.write_bytes(page.result().encode()),
            }
            write_files(writers, [*self._sources, self._previous_file], force=force)

    def __repr__(self) -> str:
        return f"<Segmentation of {len(self.labels):,} rows into sizes {self.sizes}>"

    def _rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        more = margin_columns(self._X, self._grouping.centers, self._grouping.labels)
        if self._earlier:
            more["previous_segment"] = self._earlier.labels + 1
        return self.model.with_segments(frame, self.labels, more)

    @cached_property
    def _quartiles(self) -> np.ndarray:
        return quartiles(self._data.measures, self._data.values, self._grouping.labels, self.k)

    def _shares(self, amounts: np.ndarray | None) -> np.ndarray | None:
        if amounts is None or (total := np.nansum(amounts)) <= 0:
            return None
        return np.bincount(self._grouping.labels, np.nan_to_num(amounts), self.k) / total

    def _money(self) -> Money | None:
        title, amounts, data = "revenue", self._spend, self._data
        if amounts is None and (j := spend_measure(data.measures, data.values)) is not None:
            title, amounts = data.measures[j].name, data.values[j]
        return None if (shares := self._shares(amounts)) is None else Money(title, shares)

    def _shifts(self) -> list[tuple[str, np.ndarray, np.ndarray]]:
        before = self._earlier.typical if self._earlier else {}
        measures = zip(self.model.measures, self._data.measures, self.model.centers.T, strict=True)
        return [
            (titled.name, before[measure.name], measure.unscale(centers))
            for measure, titled, centers in measures
            if measure.name in before
        ]
