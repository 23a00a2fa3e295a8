"""Decide which columns are measures to cluster on, which describe, and which are left alone."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

import numpy as np
import pandas as pd

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.preparing.coordinates import named_coordinates, shaped_coordinates
from keenmeans._tables.preparing.inputs import kind_of
from keenmeans._tables.preparing.labels import WholeNumbers
from keenmeans._tables.preparing.source import Names, numbers, require_columns
from keenmeans._tables.reading import Table
from keenmeans._tables.reading.names import names_an_id
from keenmeans._tables.threads import each_column
from keenmeans._tables.vocabulary import AMOUNT, CALENDAR, CODE_WORD, MEASURE_WORD, ROW_LABEL
from keenmeans._tables.wording import without_unit, words

type Role = Literal["measure", "category", "ignored", "source", "outcome"]

MOST_CATEGORIES = 60  # enough for the US states; more values than this read as free text
MOST_CODES = 7  # weekdays and rating scales; counts and ages take more values
MOST_MISSING = 0.5  # past this, a column would be mostly its fill value
NEARLY_CONSTANT = 0.98  # the other 2% would get z-scores over 7 and a segment of their own
FEWEST_RATINGS = 3  # this many small-integer columns and no other measure: a survey
COPY_CORRELATION = 0.99999  # a multiple of another column, allowing for rounding to cents
COPY_SAMPLE = 20_000  # rows compared when looking for copies
COPY_RANK_CORRELATION = 0.99  # looser, as rounding makes ties
FEWEST_TO_JUDGE = 5  # rows; in fewer, a perfect run or correlation is often chance
LARGEST_CODE = 10  # rating scales end here
MANY_UNTIED = 30  # so many measurements never fill half their range without a tie
LONG_ID = 1e8  # nine digits or more, in every row alike, is an account or phone number
MOST_MEASURES = 1000  # the search for copies is quadratic in this
_RESULTS = ("segment", "runner_up", "margin", "previous_segment")


class Reason(Enum):
    """The grounds for a role that later steps act on."""

    ID = auto()
    SMALL_CODE = auto()
    RARE = auto()


@dataclass(frozen=True)
class ColumnRole:
    """What a column is used for, and why or how: `detail` for people, `reason` for code."""

    name: str
    role: Role
    detail: str = ""
    reason: Reason | None = field(default=None, repr=False, compare=False)


def assign_roles(
    table: Table,
    *,
    columns: Names | None = None,
    include: Names = (),
    describe: Names = (),
    ignore: Names = (),
    keep_rare: bool = False,
) -> list[ColumnRole]:
    """Give every column a role: the one asked for, else the one its header and values suggest."""
    asked: dict[str, ColumnRole] = {}
    requests: list[tuple[Names, Role]] = [
        (() if columns is None else columns, "measure"),
        (include, "measure"),
        (describe, "category"),
        (ignore, "ignored"),
    ]
    for names, role in requests:
        for name in require_columns(table, names):
            if asked.setdefault(name, ColumnRole(name, role, "as asked")).role != role:
                raise ValueError(f"column {name!r} was given two roles")

    headers = table.frame.columns
    found = each_column(
        lambda name: asked.get(name) or _guess(table, name), headers, len(table.frame)
    )
    roles = dict(zip(headers, found, strict=True))
    roles |= {name: role for name, role in _coordinates(table, roles).items() if name not in asked}
    if keep_rare:
        roles |= {name: ColumnRole(name, "measure") for name in _having(roles, Reason.RARE)}
    guessed = [name for name in measures_of(list(roles.values())) if name not in asked]
    if columns is not None:
        roles |= {
            name: ColumnRole(name, "ignored", "not among those asked for") for name in guessed
        }
        guessed = []

    measures = measures_of(list(roles.values()))
    if len(measures) > MOST_MEASURES:
        raise Refusal(
            t"the table has {len(measures):,} numeric columns and the limit is "
            t"{MOST_MEASURES:,}: choose some with {Option.COLUMNS}"
        )
    if guessed:
        for name, original in _copies(table, measures).items():
            if name not in asked:
                roles[name] = ColumnRole(name, "ignored", f"duplicates {original}")
    if not measures:
        ratings = _having(roles, Reason.SMALL_CODE)
        if len(ratings) < FEWEST_RATINGS or columns is not None:
            raise Refusal(
                t"no column holds a numeric measure to cluster on (ids, codes, flags, dates and "
                t"text are left out): name the columns to use with {Option.COLUMNS}"
            )
        roles |= {name: ColumnRole(name, "measure", "taken as a rating") for name in ratings}
    return list(roles.values())


def measures_of(roles: list[ColumnRole]) -> list[str]:
    return [column.name for column in roles if column.role == "measure"]


def copies_of(table: Table, name: str, others: list[str]) -> list[str]:
    """Those of `others` that are linear copies of a column."""
    if table.frame[name].dtype.kind not in "iuf":
        return []
    numeric = [other for other in others if table.frame[other].dtype.kind in "iuf"]
    return [other for other in numeric if _copies(table, [name, other])]


def holds_ids(table: Table, name: str) -> bool:
    return _guess(table, name).reason is Reason.ID


def _having(roles: dict[str, ColumnRole], reason: Reason) -> list[str]:
    return [name for name, column in roles.items() if column.reason is reason]


def _guess(table: Table, name: str) -> ColumnRole:
    if name in _RESULTS and "segment_name" in table.frame and "runner_up" in table.frame:
        return ColumnRole(name, "ignored", "from an earlier segmentation")
    column = table.frame[name].dropna()
    if name in table.doubts:
        # An ambiguous date changes nothing here. An ambiguous number is a measure, and
        # reading it raises the doubt.
        if table.doubts[name].option is Option.DECIMAL and not _named_as_id(name):
            return ColumnRole(name, "measure")
        return ColumnRole(name, "ignored", "date or id", Reason.ID)
    if column.empty:
        return ColumnRole(name, "ignored", "empty")
    if column.dtype.kind in "mM":
        return ColumnRole(name, "ignored", "date or time")
    if column.dtype.kind in "biuf":
        return _numeric_role(name, numbers(table, name), name == table.frame.columns[0])

    n_values = column.astype("str").nunique()
    if n_values == 1:
        return ColumnRole(name, "ignored", "constant")
    if n_values <= min(MOST_CATEGORIES, len(column) / 2):
        return ColumnRole(name, "category", f"text with {n_values} values")
    if _named_as_id(name):
        return ColumnRole(name, "ignored", "id", Reason.ID)
    return ColumnRole(name, "ignored", "text")


def _numeric_role(name: str, values: np.ndarray, leads: bool) -> ColumnRole:
    present = values[~np.isnan(values)]
    distinct, counts = np.unique(present, return_counts=True)
    if len(distinct) <= 1:
        return ColumnRole(name, "ignored", "constant")
    if distinct.tolist() == [0, 1]:
        return ColumnRole(name, "category", "0/1 flag")
    is_whole = (distinct == np.rint(distinct)).all()
    if is_whole and (label := _label_role(name, distinct, counts, leads)):
        return label
    if len(present) < (1 - MOST_MISSING) * len(values):
        return ColumnRole(name, "ignored", f"{1 - len(present) / len(values):.0%} missing")
    if counts.max() >= NEARLY_CONSTANT * len(present):
        return ColumnRole(name, "ignored", "nearly constant", Reason.RARE)
    return ColumnRole(name, "measure")


def _label_role(
    name: str, distinct: np.ndarray, counts: np.ndarray, leads: bool
) -> ColumnRole | None:
    """Recognise whole numbers that label rows. `leads` is true of a table's first column."""
    header, shape = _header(name), WholeNumbers(distinct, counts)
    n_rows, span = counts.sum(), distinct[-1] - distinct[0] + 1
    label: Role = "category" if len(distinct) <= min(MOST_CATEGORIES, n_rows / 2) else "ignored"
    if _named_as_id(name):
        return ColumnRole(name, label, "id", Reason.ID)
    if CALENDAR.fullmatch(header) or shape.named_as_year(header):
        return ColumnRole(name, label, "part of a date")
    if shape.named_as_serial(header) and not _named_as_measure(header.removesuffix(" num")):
        return ColumnRole(name, label, "id", Reason.ID)
    if _named_as_measure(name):
        return None
    if address := shape.named_as_address(header):
        return ColumnRole(name, label, address)
    if CODE_WORD.fullmatch(header.rpartition(" ")[2]):
        return ColumnRole(name, label, "code")
    if (
        len(distinct) <= MOST_CODES
        and label == "category"
        and np.abs(distinct).max() <= LARGEST_CODE
    ):
        return ColumnRole(name, label, "small-integer code", Reason.SMALL_CODE)
    if len(distinct) == n_rows >= FEWEST_TO_JUDGE:
        if span == n_rows or (n_rows >= MANY_UNTIED and span <= 2 * n_rows):
            return ColumnRole(name, "ignored", "row number or id", Reason.ID)
        if distinct[0] >= LONG_ID and len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}"):
            return ColumnRole(name, "ignored", "id", Reason.ID)
    if _named_as_amount(name):
        return None
    if shape.is_date_part(header):
        return ColumnRole(name, label, "part of a date")
    if shape.is_serial_day():
        return ColumnRole(name, label, "looks like a spreadsheet's serial days")
    if shape.is_key(leads):
        return ColumnRole(name, "ignored", "looks like an id", Reason.ID)
    if shape.is_code():
        return ColumnRole(name, label, "looks like an id, postcode or phone number")
    return None


def _coordinates(table: Table, roles: dict[str, ColumnRole]) -> dict[str, ColumnRole]:
    measures = measures_of(list(roles.values()))
    plain = [n for n in measures if n not in table.doubts and kind_of(table, n) == "number"]
    values = {name: numbers(table, name) for name in plain}
    headers = {name: _header(name) for name in roles if not _named_as_measure(name)}
    if named := named_coordinates(headers, values) & set(measures):
        return {name: ColumnRole(name, "ignored", "coordinate") for name in named}
    pair = shaped_coordinates(values)
    # With no other measure, the two are what the table is about.
    if len(pair) == len(measures) or any(map(_named_as_amount, pair)):
        return {}
    return {name: ColumnRole(name, "ignored", "looks like a coordinate") for name in pair}


def _header(name: str) -> str:
    return " ".join(words(without_unit(name)))


def _named_as_measure(name: str) -> bool:
    return any(MEASURE_WORD.fullmatch(word) for word in _header(name).split())


def _named_as_amount(name: str) -> bool:
    has_unit = without_unit(name) != name.strip()
    return has_unit or _named_as_measure(name) or bool(AMOUNT.search(_header(name)))


def _named_as_id(name: str) -> bool:
    return names_an_id(name) or bool(ROW_LABEL.fullmatch(" ".join(words(name))))


def _copies(table: Table, names: list[str]) -> dict[str, str]:
    """Map each column that is a linear copy of another to the one kept in its place."""
    step = -(-len(table.frame) // COPY_SAMPLE)
    names = [name for name in names if kind_of(table, name) == "number"]
    sample = pd.DataFrame({name: numbers(table, name)[::step] for name in names})
    # One huge row makes any two columns correlate, so their ranks must agree too.
    alike = (sample.corr(min_periods=FEWEST_TO_JUDGE).abs() > COPY_CORRELATION) & (
        sample.rank().corr().abs() > COPY_RANK_CORRELATION
    )
    copies: dict[str, str] = {}
    kept: list[str] = []
    # The widest goes first, so that a total is kept rather than the tax on it.
    widths = sample.std().map(lambda std: float(f"{std:.6g}"))
    for name in widths.sort_values(ascending=False, kind="stable").index:
        if originals := alike.index[alike[name]].intersection(kept).tolist():
            copies[name] = originals[0]
        else:
            kept.append(name)
    return copies
