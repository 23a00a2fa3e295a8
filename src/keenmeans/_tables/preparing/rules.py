"""Which rows count and for how much: the user's answers, which a model remembers."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.preparing.filters import Filter, parse_filters
from keenmeans._tables.preparing.source import (
    as_names,
    check_keywords,
    find_column,
    require_column,
    require_columns,
)
from keenmeans._tables.reading import Table

FILTERS = (Option.ONLY, Option.EXCLUDE, Option.KEEP, Option.RETURNS)
CHOICES = {Option.AMOUNT_PER: ("line", "order"), Option.DUPLICATES: ("drop", "keep")}


@dataclass(frozen=True)
class Rules:
    """Each field is an option. Only the first two bear on a table of customers."""

    only: Sequence[Filter] = ()
    exclude: Sequence[Filter] = ()
    keep: Sequence[Filter] = ()
    returns: Sequence[Filter] = ()
    ignore: Sequence[str] = ()
    subtract: Sequence[str] = ()
    discount_rate: str | None = None
    amount_per: str | None = None
    duplicates: str | None = None

    def amended(self, table: Table, **given: Any) -> Rules:
        """Add the options that were `given`. A new answer about a column replaces the old one."""
        new: dict[str, Any] = {o: parse_filters(table, o, given.get(o)) for o in FILTERS}
        new["subtract"] = require_columns(table, given.get("subtract") or ())
        rate = given.get("discount_rate") and require_column(table, given["discount_rate"])
        ignored = self._ignored(table, given.get("ignore") or ())
        answered = {*ignored, *new["subtract"], rate}

        def spelled(name: str) -> str:
            return find_column(table, name) or name

        for option in FILTERS:
            replaced = {*ignored, *(f.column for f in new[option] if option is Option.ONLY)}
            old = [Filter(spelled(f.column), f.values) for f in getattr(self, option)]
            if option is Option.EXCLUDE:
                replaced |= {f.column for f in new[Option.ONLY]}
            new[option] = [*(f for f in old if f.column not in replaced), *new[option]]
        new["subtract"] += [n for n in map(spelled, self.subtract) if n not in answered]
        new["ignore"] = [*(n for n in map(spelled, self.ignore) if n not in answered), *ignored]
        old_rate = self.discount_rate and spelled(self.discount_rate)
        new["discount_rate"] = rate or (None if old_rate in answered else old_rate)
        for option, (one, other) in CHOICES.items():
            if (value := given.get(option)) not in (None, one, other):
                raise Refusal(t"{option} takes {one!r} or {other!r}, not {value!r}")
            new[option] = value or getattr(self, option)
        return replace(self, **{str(option): value for option, value in new.items()})

    def values(self, option: Option, column: str) -> list[str]:
        """The values of `column` that a filter option names."""
        return [v for f in getattr(self, option) if f.column == column for v in f.values]

    def _ignored(self, table: Table, names: Any) -> list[str]:
        """A column that the model remembers can be ignored even if the table lacks it."""
        remembered = {f.column for option in FILTERS for f in getattr(self, option)}
        remembered |= {*self.subtract, self.discount_rate or ""}
        names = as_names(names)
        absent = [n for n in names if n in remembered and find_column(table, n) is None]
        return absent + require_columns(table, [n for n in names if n not in absent])


def take_rules(options: dict[str, Any]) -> dict[str, Any]:
    """Remove from `options` those that are rules, and return them."""
    names = [f.name for f in fields(Rules)]
    check_keywords(options, names)
    return {name: value for name in names if (value := options.pop(name, None)) is not None}
