"""The model file. Only this module names its fields; the file may have been edited or damaged.

To add a field, give `Contents` (or the class of its record) an attribute whose default does what
files without it did, and list it under the record's `optional`. A file of an earlier version goes
through `_UPGRADES` before it is checked.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from keenmeans._tables.messages import Option
from keenmeans._tables.model.baseline import Baseline, Scale
from keenmeans._tables.preparing.days import is_day
from keenmeans._tables.preparing.filters import Filter
from keenmeans._tables.preparing.ledger import Ledger
from keenmeans._tables.preparing.rules import CHOICES, Rules
from keenmeans._tables.preparing.scores import ScoreCuts
from keenmeans._tables.preparing.source import LARGEST_VALUE
from keenmeans._tables.preparing.transactions import RFM
from keenmeans._tables.preparing.treatment import Measure
from keenmeans._tables.reading.zones import is_zone
from keenmeans._tables.wording import listed

NAME = "keenmeans-model"
VERSION = 2


class _Segment(NamedTuple):
    name: str
    center: list[float]


@dataclass(frozen=True, eq=False)
class Contents:
    """What a model file holds."""

    measures: list[Measure]
    centers: np.ndarray
    names: list[str]
    ledger: Ledger | None = None
    decimal: str | None = None
    date_order: str | None = None
    rules: Rules = field(default_factory=Rules)
    baseline: Baseline | None = None
    # Fitted in format version 1, and so to be given tables as they were read then.
    version_1: bool = False
    score_cuts: ScoreCuts | None = None
    time_zone: str | None = None
    min_size: str | None = None
    max_size: str | None = None

    @property
    def _segments(self) -> list[_Segment]:
        return list(map(_Segment, self.names, self.centers.tolist(), strict=True))


class _Check(NamedTuple):
    holds: Callable[[Any], bool]
    description: str


@dataclass(frozen=True)
class _Record:
    """A JSON object. Each field has the attribute it stands for, which `build` takes by name."""

    build: Callable[..., Any]
    fields: dict[str, tuple[str, _Rule]]
    nullable: bool = False
    # Fields that a file may lack: `build` then supplies the default.
    optional: dict[str, tuple[str, _Rule]] = field(default_factory=dict)
    # Whether optional fields that are null or false are left out when writing.
    terse: bool = False


@dataclass(frozen=True)
class _List:
    item: _Rule
    may_be_empty: bool = False


type _Rule = _Check | _Record | _List


def _is_text(value: Any) -> bool:
    # JSON can spell half a surrogate pair, which no file or terminal can take.
    return isinstance(value, str) and not any("\ud800" <= c <= "\udfff" for c in value)


def _is_number(value: Any) -> bool:
    return isinstance(value, float) and abs(value) <= LARGEST_VALUE


def _or_null(check: _Check) -> _Check:
    return _Check(lambda value: value is None or check.holds(value), f"{check.description} or null")


def _one_of(*choices: str) -> _Check:
    return _Check(lambda value: value in choices, ", ".join(map(json.dumps, choices)))


_column = attrgetter("column")


def _contents(_segments: list[_Segment], **rest: Any) -> Contents:
    """Check the fields against each other."""
    measures, ledger = rest["measures"], rest["ledger"]
    if ledger is not None:
        named = ledger.columns.keys() & {"amount", "quantity", "price"}
        if named not in ({"amount"}, {"amount", "quantity"}, {"quantity", "price"}):
            raise ValueError("model.transactions must name an amount, or a quantity and a price")
    if len({measure.name for measure in measures}) < len(measures):
        raise ValueError("two measures have the same name")
    for measure in measures:
        if None not in (measure.low, measure.high) and measure.low > measure.high:
            raise ValueError(f"measure {measure.name!r} has low above high")
    for column, run in groupby(sorted(measures, key=_column), _column):
        if len(group := list(run)) > 1 and any(measure.level is None for measure in group):
            raise ValueError(f"column {column!r} has several measures, so each needs a level")
    names, centers = zip(*_segments, strict=True)
    if any(len(center) != len(measures) for center in centers):
        raise ValueError("each center must have one number for each measure")
    if ledger is not None and [measure.name for measure in measures] != RFM:
        raise ValueError(f"the measures of an RFM model must be {listed(RFM)}")
    return Contents(centers=np.array(centers, dtype=np.float64), names=list(names), **rest)


_TEXT = _Check(_is_text, "text")
_NUMBER = _Check(_is_number, "a finite number")
_POSITIVE = _Check(lambda value: _is_number(value) and value > 0, "a positive number")
_DAY = _Check(lambda value: _is_text(value) and is_day(value), "a date such as 2024-12-31")
_ZONE = _Check(lambda value: _is_text(value) and is_zone(value), "the name of a time zone")
_FLAG = _Check(lambda value: isinstance(value, bool), "true or false")

_MEASURE = _Record(
    Measure,
    {
        "name": ("name", _TEXT),
        "fill": ("fill", _NUMBER),
        "log_unit": ("log_unit", _or_null(_POSITIVE)),
        "low": ("low", _or_null(_NUMBER)),
        "high": ("high", _or_null(_NUMBER)),
        "mean": ("mean", _NUMBER),
        "std": ("std", _POSITIVE),
    },
    optional={
        "column": ("source", _or_null(_TEXT)),
        "level": ("level", _or_null(_TEXT)),
        "pooled": ("pooled", _FLAG),
        "days_before": ("before", _or_null(_DAY)),
        "runs_later": ("runs_later", _FLAG),
    },
    terse=True,
)
_SEGMENT = _Record(_Segment, {"name": ("name", _TEXT), "center": ("center", _List(_NUMBER))})
_TRANSACTIONS = _Record(
    Ledger,
    {
        "customer": ("customer", _TEXT),
        "date": ("date", _TEXT),
        "order": ("order", _or_null(_TEXT)),
        "amount": ("amount", _or_null(_TEXT)),
        "quantity": ("quantity", _or_null(_TEXT)),
        "price": ("price", _or_null(_TEXT)),
    },
    nullable=True,
)
_FILTER = _Record(Filter, {"column": ("column", _TEXT), "values": ("values", _List(_TEXT))})
_FILTERS, _COLUMNS = _List(_FILTER, may_be_empty=True), _List(_TEXT, may_be_empty=True)
_RULES = _Record(
    Rules,
    {},
    optional={
        "only": ("only", _FILTERS),
        "exclude": ("exclude", _FILTERS),
        "keep": ("keep", _FILTERS),
        "returns": ("returns", _FILTERS),
        "ignore": ("ignore", _COLUMNS),
        "subtract": ("subtract", _COLUMNS),
        "discount_rate": ("discount_rate", _or_null(_TEXT)),
        "amount_per": ("amount_per", _or_null(_one_of(*CHOICES[Option.AMOUNT_PER]))),
        "duplicates": ("duplicates", _or_null(_one_of(*CHOICES[Option.DUPLICATES]))),
    },
)
_SCALE = _Record(
    Scale,
    {
        "name": ("name", _TEXT),
        "low": ("low", _NUMBER),
        "median": ("median", _NUMBER),
        "high": ("high", _NUMBER),
        "unit": ("unit", _or_null(_TEXT)),
    },
)
_BASELINE = _Record(
    Baseline,
    {"scales": ("scales", _List(_SCALE, may_be_empty=True)), "days": ("days", _or_null(_POSITIVE))},
    nullable=True,
)
_SCORE_CUTS = _Record(ScoreCuts, {name: (name, _List(_NUMBER)) for name in RFM}, nullable=True)
_MODEL = _Record(
    _contents,
    {
        "measures": ("measures", _List(_MEASURE)),
        "segments": ("_segments", _List(_SEGMENT)),
        "transactions": ("ledger", _TRANSACTIONS),
        "decimal": ("decimal", _or_null(_one_of(".", ","))),
        "date_order": ("date_order", _or_null(_one_of("dmy", "mdy"))),
    },
    optional={
        "rules": ("rules", _RULES),
        "baseline": ("baseline", _BASELINE),
        "reads_as_version_1": ("version_1", _FLAG),
        "score_cuts": ("score_cuts", _SCORE_CUTS),
        "time_zone": ("time_zone", _or_null(_ZONE)),
        "min_size": ("min_size", _or_null(_TEXT)),
        "max_size": ("max_size", _or_null(_TEXT)),
    },
)
# From each earlier version to the next.
_UPGRADES: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {
    1: lambda document: document | {"reads_as_version_1": True},
}


def write_model(contents: Contents) -> str:
    document = {"format": NAME, "version": VERSION, **_write(contents, _MODEL)}
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def read_model(text: bytes) -> Contents:
    """Return what the file holds, or raise a ValueError that names the field at fault."""
    try:
        document = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from error
    if not isinstance(document, dict) or document.pop("format", None) != NAME:
        raise ValueError(f'it lacks "format": "{NAME}"')
    version = document.pop("version", None)
    if not _is_number(version) or version not in (*_UPGRADES, VERSION):
        shown = f"{version:g}" if _is_number(version) else "not a number"
        raise ValueError(f"its format version is {shown}, and this release reads 1 to {VERSION}")
    for earlier in range(int(version), VERSION):
        document = _UPGRADES[earlier](document)
    return _read(document, _MODEL, "model")


def _write(value: Any, rule: _Rule) -> Any:
    if value is None or isinstance(rule, _Check):
        return value
    if isinstance(rule, _List):
        return [_write(item, rule.item) for item in value]
    fields = (rule.fields | rule.optional).items()
    found = {key: _write(getattr(value, name), inner) for key, (name, inner) in fields}
    return {key: v for key, v in found.items() if v or key in rule.fields or not rule.terse}


def _read(value: Any, rule: _Rule, where: str) -> Any:
    if isinstance(rule, _Check):
        if not rule.holds(value):
            raise ValueError(f"{where} must be {rule.description}")
        return value
    if isinstance(rule, _List):
        if not isinstance(value, list) or not (value or rule.may_be_empty):
            filled = "" if rule.may_be_empty else " with something in it"
            raise ValueError(f"{where} must be a list{filled}")
        return [_read(item, rule.item, f"{where}[{index}]") for index, item in enumerate(value)]
    if value is None and rule.nullable:
        return None
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be an object{' or null' if rule.nullable else ''}")
    if odd := sorted((value.keys() - rule.optional.keys()) ^ rule.fields.keys()):
        fault = "lacks" if odd[0] in rule.fields else "has an unknown field"
        raise ValueError(f"{where} {fault} {odd[0][:40]!r}")
    fields = (rule.fields | rule.optional).items()
    return rule.build(
        **{
            name: _read(value[k], inner, f"{where}.{k}")
            for k, (name, inner) in fields
            if k in value
        }
    )
