"""A fitted segmentation that labels new rows."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keenmeans._algorithms.functions import nearest_centers
from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.model.format import Contents, read_model, write_model
from keenmeans._tables.preparing.ledger import Ledger
from keenmeans._tables.preparing.source import (
    LARGEST_VALUE,
    Source,
    find_column,
    numbers,
    open_table,
    with_columns,
)
from keenmeans._tables.preparing.transactions import Day, customer_table, rfm_values
from keenmeans._tables.preparing.treatment import scale_all
from keenmeans._tables.reading import Table
from keenmeans._tables.wording import listed
from keenmeans._tables.writing.output import MODEL_FILE, write_files

MOST_BYTES = 16 * 2**20  # several times a model with the most measures and segments


@dataclass(frozen=True, eq=False)
class Model(Contents):
    """The treatment of each measure, and the centre and name of each segment."""

    def predict(self, source: Source, **options: Any) -> np.ndarray:
        """The segment of each row (of each customer, for an RFM model), numbered from 1."""
        return self.label(source, **options)[1]

    def apply(self, source: Source, **options: Any) -> pd.DataFrame:
        """The typed rows with `segment` and `segment_name`. Nothing is fitted again.

        The options are those of `read_table`, and `as_of` for an RFM model.
        """
        table, labels = self.label(source, **options)
        return self.with_segments(table.frame, labels)

    def label(
        self, source: Source, *, as_of: Day | None = None, **reading: Any
    ) -> tuple[Table, np.ndarray]:
        """The table that was labelled, with notes on how, and its segments."""
        if as_of is not None and self.ledger is None:
            raise Refusal(t"{Option.AS_OF} is only for a model made by rfm")
        table = self._open(source, reading)
        if self.ledger is None:
            names = _match(table, [measure.name for measure in self.measures])
            values = [numbers(table, name) for name in names]
        else:
            parts = self.ledger.columns
            found = dict(zip(parts, _match(table, list(parts.values())), strict=True))
            table = customer_table(table, Ledger(**found), as_of)
            values = rfm_values(table)

        with np.errstate(over="ignore", invalid="ignore"):
            X = scale_all(self.measures, values)
            treated = [
                f"{measure.name}: {measure.describe(column)}."
                for measure, column in zip(self.measures, values, strict=True)
            ]
        if not (np.abs(X) <= LARGEST_VALUE).all():
            raise ValueError("some values are too far from the model's scale to be labelled")
        return replace(table, notes=table.notes + treated), nearest_centers(X, self.centers)[0] + 1

    def with_segments(self, frame: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
        names = pd.array(self.names, dtype="str").take(labels - 1)
        return with_columns(frame, {"segment": labels, "segment_name": names})

    def to_json(self) -> str:
        return write_model(self)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        writers = {Path(path): lambda draft: draft.write_text(self.to_json(), encoding="utf-8")}
        write_files(writers, [], force=force)

    def _open(self, source: Source, reading: dict[str, Any]) -> Table:
        """Read a table, settling what it leaves ambiguous as the fitted table did."""
        table = open_table(source, **reading)
        used = [measure.name for measure in self.measures]
        used += self.ledger.columns.values() if self.ledger else []
        found = {find_column(table, name) for name in used}
        needed = {doubt.option for doubt in table.doubts.values() if doubt.column in found}
        saved = {Option.DECIMAL: self.decimal, Option.DATE_ORDER: self.date_order}
        helpful = {option.value: v for option, v in saved.items() if v and option in needed}
        if not helpful:
            return table
        table = open_table(source, **reading | helpful)
        notes = [
            f"Took the {o.replace('_', ' ')} ({v}) from the model." for o, v in helpful.items()
        ]
        return replace(table, notes=table.notes + notes)


def load_model(path: str | PathLike[str]) -> Model:
    """Load a model.json, or the one in a results folder. The file is data and runs no code."""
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
