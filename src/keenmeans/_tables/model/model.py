"""A fitted segmentation that labels new rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keenmeans._algorithms.functions import nearest_centers
from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.model.baseline import mismatches
from keenmeans._tables.model.format import Contents, read_model, write_model
from keenmeans._tables.preparing.days import Day
from keenmeans._tables.preparing.filters import select_rows
from keenmeans._tables.preparing.inputs import treatments, values_of
from keenmeans._tables.preparing.ledger import Ledger
from keenmeans._tables.preparing.rules import Rules, take_rules
from keenmeans._tables.preparing.scores import with_scores
from keenmeans._tables.preparing.source import (
    LARGEST_VALUE,
    Source,
    find_column,
    open_table,
    paths_of,
    with_columns,
)
from keenmeans._tables.preparing.transactions import customer_table, rfm_values
from keenmeans._tables.preparing.treatment import scale_all
from keenmeans._tables.reading import Table
from keenmeans._tables.segments.margins import margin_columns
from keenmeans._tables.wording import listed
from keenmeans._tables.writing.export import table_writer
from keenmeans._tables.writing.output import MODEL_FILE, write_files

MOST_BYTES = 16 * 2**20  # several times a model with the most measures and segments
_FOR_ANY_MODEL = (Option.ONLY, Option.EXCLUDE, Option.IGNORE)
_UNLIMITED = (
    "The model was fitted with size limits. These rows go to their nearest segment, "
    "whatever size that makes it."
)


@dataclass(frozen=True, eq=False)
class Model(Contents):
    """The treatment of each measure, and the centre and name of each segment.

    Use `predict`, `apply`, `export`, `to_json` and `save`. The other methods serve the commands.
    """

    def predict(self, source: Source, **options: Any) -> np.ndarray:
        """The segment of each row (of each customer, for an RFM model), numbered from 1.

        `source` and `options` are as for `apply`.
        """
        return self.label(source, **options)[1]

    def apply(self, source: Source, **options: Any) -> pd.DataFrame:
        """The typed rows with `segment`, `segment_name`, `runner_up` and `margin`, without a refit.

        `source` is a file, a list of files or a frame. Rows that the model's filters leave out are
        not returned. The `options`:

        - `allow_mismatch`: label rows that are on another scale than the fitted ones, or cover
          another length of time.
        - `only`, `exclude`, `as_of`, `time_zone`: as for `segment`.
        - `ignore`: columns whose saved filters to drop, or that say nothing about a log's money.
        - `keep`, `returns`, `subtract`, `discount_rate`, `amount_per`, `duplicates`: as for `rfm`.
        - `encoding`, `sheet`, `separator`, `decimal`, `date_order`: as for `read_table`.
        """
        table, labels, margins = self.assess(source, **options)
        return self.with_segments(table.frame, labels, margins)

    def export(
        self, source: Source, path: str | PathLike[str], *, force: bool = False, **options: Any
    ) -> None:
        """Label `source` as `apply` does with `options`, and write the rows to `path`.

        Its suffix sets the format: .csv, .tsv or .xlsx. `force` replaces an earlier file.
        """
        target = Path(path)
        writer = self.writer(target, *self.assess(source, **options), options.get("as_of"))
        write_files({target: writer}, paths_of(source), force=force)

    def writer(
        self,
        target: Path,
        table: Table,
        labels: np.ndarray,
        margins: dict[str, Any],
        as_of: Day | None,
    ) -> Callable[[Path], None]:
        """What writes the result of `assess` in the format of `target`."""
        return table_writer(
            self.with_segments(table.cells, labels, margins),
            target,
            typed=lambda: self.with_segments(table.frame, labels, margins),
            profile=lambda: self.profile(table, labels, as_of),
        )

    def assess(self, source: Source, **options: Any) -> tuple[Table, np.ndarray, dict[str, Any]]:
        """What `label` returns, and the columns of runners-up and margins."""
        table, X = self.place(source, **options)
        labels = nearest_centers(X, self.centers)[0]
        return table, labels + 1, margin_columns(X, self.centers, labels)

    def label(self, source: Source, **options: Any) -> tuple[Table, np.ndarray]:
        """The table that was labelled, with notes on how, and its segments."""
        table, X = self.place(source, **options)
        return table, nearest_centers(X, self.centers)[0] + 1

    def place(
        self,
        source: Source,
        *,
        as_of: Day | None = None,
        allow_mismatch: bool = False,
        **options: Any,
    ) -> tuple[Table, np.ndarray]:
        """The table to label, with notes on how it was read, and its rows as k-means sees them."""
        given = take_rules(options)
        for_logs = [name for name in given if name not in _FOR_ANY_MODEL]
        if for_logs and self.ledger is None:
            raise Refusal(t"{Option(for_logs[0])} is only for a model made by rfm")
        if as_of is not None and not (self.ledger or any(m.before for m in self.measures)):
            raise Refusal(t"{Option.AS_OF} is only for a model made by rfm, or one with dates")
        for_logs += [Option.TIME_ZONE] if options.get("time_zone") else []
        if self.version_1 and for_logs:
            raise Refusal(t"{Option(for_logs[0])} needs a newer model than version 1: fit it again")
        table = self.open(source, options)
        rules = self.rules.amended(table, **given)
        if self.ledger is None:
            _match(table, self.columns)
            table = select_rows(table, rules.only, rules.exclude)[0]
        else:
            table = self._customers(table, self.ledger, as_of, rules)
        notes, X = self.coordinates(table, as_of=as_of, allow_mismatch=allow_mismatch)
        return replace(table, notes=[*table.notes, *notes]), X

    def coordinates(
        self, table: Table, *, as_of: Day | None = None, allow_mismatch: bool = False
    ) -> tuple[list[str], np.ndarray]:
        """Notes on the treatment, and the treated rows of a table that is open and filtered."""
        _match(table, self.columns)
        values = rfm_values(table) if self.ledger else values_of(table, self.measures, as_of)
        faults = list(mismatches(self.baseline, table, self.measures)) if self.baseline else []
        if faults and not allow_mismatch:
            raise Refusal(
                t"{'; '.join(faults)}. Give a table like the fitted one, fit a new model, or "
                t"label these rows anyway with {Option.ALLOW_MISMATCH}"
            )
        with np.errstate(over="ignore", invalid="ignore"):
            X = scale_all(self.measures, values)
            treated = treatments(table, self.measures, values, as_of)
        if not (np.abs(X) <= LARGEST_VALUE).all():
            raise ValueError("some values are too far from the model's scale to be labelled")
        notes = [f"Labelled although {fault}." for fault in faults]
        notes += [f"{name}: {done}." for name, done in treated.items()]
        return [*notes, *([_UNLIMITED] if self.min_size or self.max_size else [])], X

    @property
    def columns(self) -> list[str]:
        """The columns that the measures come from."""
        return list(dict.fromkeys(measure.column for measure in self.measures))

    def with_segments(
        self, frame: pd.DataFrame, labels: np.ndarray, more: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        names = pd.array(self.names, dtype="str").take(labels - 1)
        return with_columns(frame, {"segment": labels, "segment_name": names, **(more or {})})

    def profile(self, table: Table, labels: np.ndarray, as_of: Day | None = None) -> pd.DataFrame:
        """For labelled rows, each segment's name and size, and its medians and shares of levels."""
        segments = pd.RangeIndex(1, len(self.names) + 1, name="segment")
        sizes = np.bincount(labels, minlength=len(segments) + 1)[1:]
        facts: dict[str, Any] = {"name": self.names, "rows": sizes, "share": sizes / len(labels)}
        for m, values in zip(self.measures, values_of(table, self.measures, as_of), strict=True):
            title, figure = ("median", "median") if m.level is None else ("share", "mean")
            facts[f"{title} {m.name}"] = pd.Series(values).groupby(labels).agg(figure)
        return pd.DataFrame(facts, index=segments)

    def to_json(self) -> str:
        """The text of model.json."""
        return write_model(self)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the model as JSON to `path`. `force` replaces an earlier file."""
        writers = {Path(path): lambda draft: draft.write_bytes(self.to_json().encode())}
        write_files(writers, [], force=force)

    def _customers(self, log: Table, ledger: Ledger, as_of: Day | None, rules: Rules) -> Table:
        parts = ledger.columns
        found = dict(zip(parts, _match(log, list(parts.values())), strict=True))
        _match(log, [*rules.subtract, *filter(None, [rules.discount_rate])])
        customers = customer_table(
            log, Ledger(**found), as_of, rules, refit=False, version_1=self.version_1
        )
        return with_scores(customers, self.score_cuts) if self.score_cuts else customers

    def open(self, source: Source, reading: dict[str, Any]) -> Table:
        """Read a table, settling what it leaves ambiguous as the fitted table did."""
        reading = reading | {"version_1": self.version_1}
        reading["time_zone"] = reading.get("time_zone") or self.time_zone
        table = open_table(source, **reading)
        used = self.columns
        used += self.ledger.columns.values() if self.ledger else []
        used += self.rules.subtract
        found = {find_column(table, name) for name in used}
        needed = {doubt.option for doubt in table.doubts.values() if doubt.column in found}
        saved = {Option.DECIMAL: self.decimal, Option.DATE_ORDER: self.date_order}
        helpful = {option.value: v for option, v in saved.items() if v and option in needed}
        if not helpful:
            return table
        reading |= helpful
        table = open_table(source, **reading)
        notes = [
            f"Took the {o.replace('_', ' ')} ({v}) from the model." for o, v in helpful.items()
        ]
        return replace(table, notes=table.notes + notes)


def load_model(path: str | PathLike[str]) -> Model:
    """Load `path`: a model.json, or a results folder with one. The file runs no code."""
    with open(model_path(path), "rb") as file:
        text = file.read(MOST_BYTES + 1)
    try:
        if len(text) > MOST_BYTES:
            raise ValueError(f"it is larger than the limit of {MOST_BYTES // 2**20} MiB")
        return Model(**vars(read_model(text)))
    except ValueError as error:
        raise ValueError(f"{path} is not a usable keenmeans model: {error}") from error


def model_path(path: str | PathLike[str]) -> Path:
    return Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)


def _match(table: Table, names: list[str]) -> list[str]:
    found = [find_column(table, name) for name in names]
    if missing := [name for name, column in zip(names, found, strict=True) if column is None]:
        raise ValueError(f"the table lacks {listed(missing)}, which the model needs")
    return [column for column in found if column is not None]
