"""From a customer table to named segments."""

from dataclasses import replace
from functools import partial
from typing import Any

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.model import Model
from keenmeans._tables.model.baseline import baseline_of
from keenmeans._tables.model.previous import (
    Previous,
    earlier_segments,
    file_of,
    inherited_columns,
    load_previous,
    open_after,
)
from keenmeans._tables.preparing.measures import Measured, Overrides, measure_rows, sort_options
from keenmeans._tables.preparing.repeats import transaction_notes
from keenmeans._tables.preparing.roles import ColumnRole, copies_of, measures_of
from keenmeans._tables.preparing.rules import Rules
from keenmeans._tables.preparing.source import (
    Progress,
    Source,
    as_names,
    paths_of,
    quietly,
    require_columns,
)
from keenmeans._tables.preparing.treatment import scale_all
from keenmeans._tables.reading import Table
from keenmeans._tables.result import Segmentation
from keenmeans._tables.segments.grouping import check_k, group
from keenmeans._tables.segments.limits import Size, limits_of, size_text
from keenmeans._tables.segments.naming import TraitNames
from keenmeans._tables.segments.outcome import outcome_column, read_outcome
from keenmeans._tables.segments.succession import Earlier


def segment(
    source: Source,
    k: int | None = None,
    *,
    previous: Previous | None = None,
    allow_mismatch: bool = False,
    outcome: str | None = None,
    min_size: Size | None = None,
    max_size: Size | None = None,
    progress: Progress = quietly,
    **options: Any,
) -> Segmentation:
    """Segment the rows of `source`, a file or a frame, by their numeric measures.

    `k` is chosen from the data unless given. `progress` is called with the name of each step.
    The other `options`:

    - `previous`: a model or its path. The fit starts from it, keeps its numbers and edited names,
      and takes from it what is not given. `allow_mismatch` accepts rows on another scale.
    - `outcome`: a column to compare the segments by, or "COLUMN=VALUE" for the rate of a value.
    - `min_size`, `max_size`: limits on each segment, as rows or as text such as "10%".
    - `columns`: cluster on exactly these. `include`, `describe`, `ignore`: make these columns
      measures, categories, or neither.
    - `log`, `no_log`, `no_cap`, `no_scale`: columns whose treatment to change.
      `fill`: a mapping from column to the value that stands in for its missing ones.
    - `as_of`: the day that dates are counted to. Categories and dates count only when named.
    - `only`, `exclude`: the rows to use or leave out, as in `{"Country": ["UK", "IE"]}`.
    - `encoding`, `sheet`, `separator`, `decimal`, `date_order`: as for `read_table`.
    - `time_zone`: such as "Europe/Paris", for times in UTC or with offsets.
    """
    check_k(k)
    old = load_previous(previous, for_log=False)
    min_size = size_text(Option.MIN_SIZE, min_size) or (old.min_size if old else None)
    max_size = size_text(Option.MAX_SIZE, max_size) or (old.max_size if old else None)
    progress("Reading")
    asked, filters, reading = sort_options(options)
    data = _measure(open_after(old, source, reading), asked, filters, old, outcome)
    judged_by = None if outcome is None else read_outcome(data.table, outcome)
    earlier = None
    if old:
        day = next((measure.before for measure in data.measures if measure.before), None)
        earlier = earlier_segments(old, data.table, day, allow_mismatch=allow_mismatch)
        if old.version_1:
            earlier = _as_version_1(old, earlier, source, filters | reading)

    X = scale_all(data.measures, data.values)
    limits = limits_of(min_size, max_size, len(X))
    grouping = group(X, k, progress, earlier=earlier, limits=limits)
    traits = TraitNames(data.measures, grouping.centers, X, grouping.labels)
    names, notes = traits.names(), data.notes + transaction_notes(data.table)
    if old and earlier:
        stands = partial(traits.stands, old.measures)
        names, changes = earlier.names_for(grouping.labels, names, stands)
        notes += changes
    notes += judged_by.remarks("row") if judged_by else []
    model = Model(
        data.measures,
        grouping.centers,
        names,
        decimal=data.table.decimal,
        rules=data.rules,
        baseline=baseline_of(data.table, data.measures),
        time_zone=data.table.time_zone,
        min_size=min_size if limits else None,
        max_size=max_size if limits else None,
    )
    return Segmentation(
        model,
        notes,
        data,
        X,
        grouping,
        paths_of(source),
        _outcome=judged_by,
        _earlier=earlier,
        _previous_file=file_of(previous),
    )


def _measure(
    table: Table, asked: Overrides, filters: dict[str, Any], old: Model | None, outcome: str | None
) -> Measured:
    """Fit the measures, keeping the outcome out of them."""
    apart = None if outcome is None else outcome_column(table, outcome)
    if apart is not None:
        for option in (Option.COLUMNS, Option.INCLUDE):
            if apart in require_columns(table, getattr(asked, option) or ()):
                raise Refusal(t"an outcome is never clustered on: take {apart!r} out of {option}")
        describe = [name for name in require_columns(table, asked.describe) if name != apart]
        asked = replace(asked, ignore=[*as_names(asked.ignore), apart], describe=describe)
    rules, asked = inherited_columns(old, table, asked) if old else (Rules(), asked)
    data = measure_rows(table, asked, rules.amended(table, **filters))
    if apart is not None and (copies := copies_of(data.table, apart, measures_of(data.roles))):
        raise Refusal(
            t"{copies[0]!r} duplicates the outcome {apart!r}, which is never clustered on: "
            t"give {Setting(Option.IGNORE, copies[0])}"
        )
    roles = [
        ColumnRole(role.name, "outcome", "not clustered on") if role.name == apart else role
        for role in data.roles
    ]
    return replace(data, roles=roles)


def _as_version_1(old: Model, earlier: Earlier, source: Source, options: dict[str, Any]) -> Earlier:
    """A version 1 model takes a workbook's percentages as fractions, so it reads a file itself."""
    if not any(path.is_file() for path in paths_of(source)):
        return earlier
    labels = old.predict(source, **{o: v for o, v in options.items() if o != Option.TIME_ZONE})
    if len(labels) != len(earlier.labels):
        raise Refusal(
            t"a version 1 model reads other rows of this file: leave out {Option.PREVIOUS}"
        )
    return replace(earlier, labels=labels - 1)
