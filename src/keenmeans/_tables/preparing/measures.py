"""From a customer table and the user's overrides to treated measures."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.preparing.days import ONE_DAY, Day, parse_day
from keenmeans._tables.preparing.filters import select_rows
from keenmeans._tables.preparing.inputs import (
    day_after,
    fit_category,
    kind_of,
    treatments,
    true_dates,
    values_of,
)
from keenmeans._tables.preparing.roles import MOST_MEASURES, ColumnRole, assign_roles, measures_of
from keenmeans._tables.preparing.rules import Rules
from keenmeans._tables.preparing.source import (
    LARGEST_VALUE,
    Names,
    Source,
    check_keywords,
    numbers,
    open_table,
    require_column,
    require_columns,
)
from keenmeans._tables.preparing.treatment import Measure, fit_measure, is_skewed, natural_log_unit
from keenmeans._tables.reading import Table
from keenmeans._tables.threads import each_column
from keenmeans._tables.wording import count


@dataclass(frozen=True)
class Overrides:
    """The user's say in each column's role and treatment."""

    columns: Names | None = None
    include: Names = ()
    describe: Names = ()
    ignore: Names = ()
    log: Names = ()
    no_log: Names = ()
    no_cap: Names = ()
    no_scale: Names = ()
    fill: Mapping[str, float] = field(default_factory=dict)
    as_of: Day | None = None


@dataclass(frozen=True)
class Measured:
    """A table, the role of each column, and its measures with their original values."""

    table: Table
    roles: list[ColumnRole]
    measures: list[Measure]
    values: list[np.ndarray]
    rules: Rules
    # Where each row stood before the filters.
    positions: np.ndarray

    @property
    def notes(self) -> list[str]:
        n_blank = int(np.all([np.isnan(column) for column in self.values], axis=0).sum())
        blank = f"{count(n_blank, 'row')} had no measure at all: only fill values were used."
        return [*self.table.notes, *([blank] if n_blank else [])]


def measure_table(source: Source, options: dict[str, Any], *, find_rare: bool = False) -> Measured:
    """Read `source` and fit its measures. `options` holds overrides, filters and reading options.

    With `find_rare`, nearly constant columns count as measures.
    """
    asked, filters, reading = sort_options(options)
    table = open_table(source, **reading)
    return measure_rows(table, asked, Rules().amended(table, **filters), find_rare=find_rare)


def sort_options(options: dict[str, Any]) -> tuple[Overrides, dict[str, Any], dict[str, Any]]:
    """The overrides, the filters and the reading options."""
    check_keywords(options, [*(f.name for f in fields(Overrides)), Option.ONLY, Option.EXCLUDE])
    reading = {name: value for name, value in options.items() if value is not None}
    asked = Overrides(
        **{f.name: reading.pop(f.name) for f in fields(Overrides) if f.name in reading}
    )
    if not hasattr(asked.fill, "items"):  # a Series will do
        raise ValueError(f"fill= takes a mapping from column to number, not {asked.fill!r}")
    filters = {name: reading.pop(name, None) for name in ("only", "exclude")}
    return asked, filters, reading


def measure_rows(
    table: Table, asked: Overrides, rules: Rules, *, find_rare: bool = False
) -> Measured:
    """Fit the measures of the rows that pass the filters."""
    table, positions = select_rows(table, rules.only, rules.exclude)
    roles = assign_roles(
        table,
        columns=asked.columns,
        include=asked.include,
        describe=asked.describe,
        ignore=asked.ignore,
        keep_rare=find_rare,
    )
    measures, values = _fit(table, measures_of(roles), asked)
    roles = with_treatments(roles, treatments(table, measures, values))
    return Measured(table, roles, measures, values, rules, positions)


def with_treatments(roles: list[ColumnRole], done: Mapping[str, str]) -> list[ColumnRole]:
    """Add what was done to each measure to its role."""
    return [
        replace(role, detail=", ".join(filter(None, [role.detail, done.get(role.name)])))
        for role in roles
    ]


def _fit(
    table: Table, names: list[str], asked: Overrides
) -> tuple[list[Measure], list[np.ndarray]]:
    log, no_log, no_cap, no_scale = (
        require_columns(table, given)
        for given in (asked.log, asked.no_log, asked.no_cap, asked.no_scale)
    )
    fill = {require_column(table, name): value for name, value in asked.fill.items()}
    for name in [*log, *no_log, *no_cap, *no_scale, *fill]:
        if name not in names:
            raise Refusal(t"column {name!r} is not clustered on: add it with {Option.INCLUDE}")
        if name in log and name in no_log:
            raise Refusal(t"column {name!r} is in both {Option.LOG} and {Option.NO_LOG}")
    for name, value in fill.items():
        if not (isinstance(value, Real) and abs(float(value)) <= LARGEST_VALUE):
            raise ValueError(f"the fill value for {name!r} must be a finite number, not {value!r}")

    kinds = {name: kind_of(table, name) for name in names}
    for name in [*log, *no_cap, *no_scale, *fill]:
        if kinds[name] == "category":
            raise ValueError(f"column {name!r} is a category: it has no log, cap, scale or fill")
    dates = {name: true_dates(table, name) for name in names if kinds[name] == "date"}
    if asked.as_of is not None and not dates:
        raise Refusal(t"{Option.AS_OF} is for dates: name a column of them with {Option.INCLUDE}")

    def fit_column(name: str) -> tuple[list[Measure], list[np.ndarray]]:
        if kinds[name] == "category":
            levels = fit_category(table, name)
            return levels, values_of(table, levels)
        if name in dates:
            day = day_after([*dates.values()]) if asked.as_of is None else parse_day(asked.as_of)
            column = (day - dates[name]) / ONE_DAY
        else:
            column = numbers(table, name)
        logged = name in log or (name not in no_log and is_skewed(column))
        measure = fit_measure(
            name,
            column,
            fill=fill.get(name),
            log_unit=natural_log_unit(column) if logged else None,
            cap=name not in no_cap,
            standardize=name not in no_scale,
        )
        if name in dates:
            title, later = f"days since {name}", bool((column < 0).any())
            measure = replace(measure, name=title, source=name, before=str(day), runs_later=later)
        return [measure], [column]

    fitted = each_column(fit_column, names, len(table.frame))
    measures = [measure for own, _ in fitted for measure in own]
    values = [column for _, own in fitted for column in own]
    if len(measures) > MOST_MEASURES:
        raise Refusal(
            t"the columns make {len(measures):,} measures, one for each level of a category, and "
            t"the limit is {MOST_MEASURES:,}: choose fewer with {Option.COLUMNS}"
        )
    if alike := [name for name, n in Counter(m.name for m in measures).items() if n > 1]:
        raise ValueError(f"two measures would be called {alike[0]!r}: rename that column")
    return measures, values
