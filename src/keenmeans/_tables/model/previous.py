"""What a refit takes over from an earlier model, where its own options are silent."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from keenmeans._algorithms.functions import nearest_centers
from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.model.model import Model, load_model, model_path
from keenmeans._tables.preparing.days import Day
from keenmeans._tables.preparing.measures import Overrides
from keenmeans._tables.preparing.rules import Rules
from keenmeans._tables.preparing.source import (
    Source,
    as_names,
    find_column,
    open_table,
    require_column,
    require_columns,
)
from keenmeans._tables.reading import Table
from keenmeans._tables.segments.succession import Earlier
from keenmeans._tables.wording import listed

type Previous = Model | str | PathLike[str]

_MONEY_PARTS = ("amount", "quantity", "price")


def load_previous(previous: Previous | None, *, for_log: bool) -> Model | None:
    if previous is None:
        return None
    if not isinstance(previous, Model | str | PathLike):
        raise Refusal(t"{Option.PREVIOUS} takes a model or its path, not {type(previous).__name__}")
    model = previous if isinstance(previous, Model) else load_model(previous)
    if (model.ledger is not None) != for_log:
        maker, wanted = ("segment", "rfm") if for_log else ("rfm", "segment")
        raise Refusal(
            t"{Option.PREVIOUS} needs a model made by {wanted}, and {maker} made this one"
        )
    return model


def file_of(previous: Previous | None) -> Path | None:
    return model_path(previous).absolute() if isinstance(previous, str | PathLike) else None


def open_after(model: Model | None, source: Source, reading: dict[str, Any]) -> Table:
    """Read a table for a fit. The earlier model settles what the table leaves open."""
    if model is None:
        return open_table(source, **reading)
    return replace(model, version_1=False).open(source, reading)


def inherited_columns(model: Model, table: Table, asked: Overrides) -> tuple[Rules, Overrides]:
    """The model's filters, and `asked` completed by its columns and how each was treated."""
    if missing := [name for name in model.columns if find_column(table, name) is None]:
        raise Refusal(t"the table lacks {listed(missing)}, which the {Option.PREVIOUS} model needs")
    # A filter on a column that has gone is dropped by ignoring that column.
    ignore = as_names(asked.ignore)
    filtered = {f.column for f in (*model.rules.only, *model.rules.exclude)}
    gone = [name for name in ignore if name in filtered and find_column(table, name) is None]
    rules = replace(model.rules.amended(table, ignore=gone), ignore=())
    ignore = require_columns(table, [name for name in ignore if name not in gone])

    unwanted = {*ignore, *require_columns(table, asked.describe)}
    columns = [name for name in require_columns(table, model.columns) if name not in unwanted]
    if asked.columns is not None:
        columns = require_columns(table, asked.columns)
    log, no_log, no_cap, no_scale = (
        require_columns(table, names)
        for names in (asked.log, asked.no_log, asked.no_cap, asked.no_scale)
    )
    fill = {require_column(table, name): value for name, value in asked.fill.items()}
    medians = {s.name: s.median for s in model.baseline.scales} if model.baseline else {}
    for measure in model.measures:
        if (
            measure.level is not None
            or (name := require_column(table, measure.column)) not in columns
        ):
            continue
        if name not in (*log, *no_log):
            (no_log if measure.log_unit is None else log).append(name)
        if measure.low is None and measure.high is None:
            no_cap.append(name)
        if (measure.mean, measure.std) == (0, 1):
            no_scale.append(name)
        # A median is found afresh. Any other value may have been chosen.
        if measure.before is None and measure.fill != medians.get(measure.name):
            fill.setdefault(name, measure.fill)
    treatment = {"log": log, "no_log": no_log, "no_cap": no_cap, "no_scale": no_scale, "fill": fill}
    return rules, replace(asked, columns=columns, ignore=ignore, **treatment)  # type: ignore[arg-type]


def inherited_parts(model: Model, named: dict[str, str | None]) -> dict[str, str | None]:
    """The columns of a log, by part. Naming any part of the money replaces all of them."""
    assert model.ledger is not None
    parts: dict[str, str | None] = {"order": "", **model.ledger.columns}
    if named["amount"] is not None or named["price"] is not None:
        kept = "quantity" if named["price"] is not None else None
        parts = {p: name for p, name in parts.items() if p not in _MONEY_PARTS or p == kept}
    return parts | {part: name for part, name in named.items() if name is not None}


def earlier_segments(
    model: Model,
    table: Table,
    as_of: Day | None = None,
    *,
    allow_mismatch: bool,
    labels: np.ndarray | None = None,
) -> Earlier:
    """The model's segments, and its labels for a table's rows unless they are given."""
    notes, X = model.coordinates(table, as_of=as_of, allow_mismatch=allow_mismatch)
    notes = [note for note in notes if note.startswith("Labelled although")]
    notes.append("Columns, filters and treatments that were not given are the earlier model's.")
    if model.min_size or model.max_size:
        notes.append("previous_segment is the earlier model's nearest segment, whatever its size.")
    typical = {
        measure.name: measure.unscale(model.centers[:, j])
        for j, measure in enumerate(model.measures)
        if measure.level is None
    }
    labels = nearest_centers(X, model.centers)[0] if labels is None else labels
    return Earlier(list(model.names), labels, typical, notes)
