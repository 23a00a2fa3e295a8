"""From a file to a typed frame, settling the decimal mark and date order across its columns."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from keenmeans._tables.messages import Doubt, Option, Refusal, Setting
from keenmeans._tables.reading.arrow import EXACT_BELOW
from keenmeans._tables.reading.columns import Column, read_column
from keenmeans._tables.reading.conventions import Reading
from keenmeans._tables.reading.formats import read_grids
from keenmeans._tables.reading.layout import Cells, cut_sheets, join_cuts
from keenmeans._tables.reading.separators import check_separator
from keenmeans._tables.reading.strings import first
from keenmeans._tables.threads import each_column
from keenmeans._tables.wording import listing, quote

DECIMALS = {".": "with a decimal point", ",": "with a decimal comma"}
DATE_ORDERS = {"dmy": "day first", "mdy": "month first"}
CONVENTIONS = DECIMALS | DATE_ORDERS
STRING = pd.StringDtype("pyarrow", na_value=np.nan)


@dataclass
class Table:
    """A table with its typed values, its cells as typed, and what reading it assumed."""

    frame: pd.DataFrame
    # The same shape and names as `frame`, with "" for a blank.
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    # Why a column could not be read without an option. Such a column is text in `frame`.
    doubts: dict[str, Doubt] = field(default_factory=dict)
    # As given, or as the file showed them; None if it did not.
    decimal: str | None = None
    date_order: str | None = None
    time_zone: str | None = None
    # By column, as in `Reading`. They are for the rows as they were read, before any filter.
    offsets: dict[str, np.ndarray] = field(default_factory=dict)
    # The columns whose days cannot be told without the shop's zone, and what their times are in.
    unzoned: dict[str, str] = field(default_factory=dict)


def read_table(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Read delimited text (compressed or not), a workbook or Parquet into a typed frame.

    Numbers become int64 or float64, dates datetime64, and ids and text str. Titles, totals and
    empty rows are left out, and ``frame.attrs["notes"]`` lists all that was skipped or assumed.

    Parameters
    ----------
    path : str or path
        The file. Its format is told from its content.
    encoding : str, optional
        By default, it is detected.
    sheet : str or int, optional
        A sheet's name, or its number from 1, or several with commas between to join them,
        or "*" for all. By default, the first that holds a table.
    separator : str, optional
        One character, "tab" or "space".
    decimal : {".", ","}, optional
        The decimal mark of numbers such as 1,200 that can be read both ways.
    date_order : {"dmy", "mdy"}, optional
        The order of dates such as 01/02/2024.

    Raises
    ------
    ValueError
        If the file is not a table, is past a size limit, or is ambiguous without an option.
    """
    table = load_table(
        path,
        encoding=encoding,
        sheet=sheet,
        separator=separator,
        decimal=decimal,
        date_order=date_order,
        utc=True,
        one_sheet=True,
    )
    for doubt in table.doubts.values():
        raise doubt.refusal()
    table.frame.attrs["notes"] = table.notes
    return table.frame


def load_table(
    *paths: str | PathLike[str],
    encoding: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    utc: bool = False,
    one_sheet: bool = False,
    percent: bool = True,
) -> Table:
    """Like `read_table`, but leave it to the caller whether an ambiguous column matters.

    Several files are joined by their column names.
    With `utc`, times with an offset are converted; otherwise they stay on the shop's own clock.
    With `one_sheet`, the first sheet will do even if others continue it. Without `percent`, a
    workbook's percentages are the fractions that it stores.
    """
    check_conventions(decimal, date_order)
    separator = None if separator is None else check_separator(separator)
    cuts, separators = [], set()
    for path in map(Path, paths):
        try:
            grids = read_grids(path, encoding, sheet, separator, percent)
            if grids[0].like_sheets and not one_sheet:
                raise _which_sheets([grids[0].sheet, *grids[0].like_sheets])
            cuts.append(cut_sheets(grids))
        except ValueError as error:
            raise Refusal(t"Cannot read {path.name!r}: {error}.") from None
        separators.add(grids[0].separator)
    cut, rows, notes = join_cuts(cuts, [Path(path).name for path in paths], "file")
    shared = separators.pop() if len(separators) == 1 else None
    return type_columns(cut, rows, notes, shared, decimal, date_order, utc)


def _which_sheets(names: list[str]) -> Refusal:
    return Refusal(
        t"the sheets {listing([quote(name) for name in names])} have like columns; give "
        t"{Setting(Option.SHEET, ','.join(names))} to join them, or name one"
    )


def check_conventions(decimal: str | None, date_order: str | None) -> None:
    if decimal not in (None, *DECIMALS):
        raise Refusal(t"{Option.DECIMAL} takes '.' or ',', not {decimal!r}")
    if date_order not in (None, *DATE_ORDERS):
        raise Refusal(t"{Option.DATE_ORDER} takes 'dmy' or 'mdy', not {date_order!r}")


def type_columns(
    cut: list[Cells],
    rows: np.ndarray,
    notes: list[str],
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    utc: bool = False,
) -> Table:
    """Read each column's cells, letting one column settle what another leaves open."""
    columns = each_column(
        lambda cells: read_column(cells, rows, separator, decimal, utc), cut, len(rows)
    )
    readings = [column.reading for column in columns if column.reading]
    shown = {convention for reading in readings for convention in reading.shown}
    values, doubts, assumed = {}, {}, set[str]()
    for column in columns:
        name, reading = column.cells.name, column.reading
        if reading is not None:
            given = decimal if "." in reading.by_convention else date_order
            convention = _settle(column, reading, given, shown)
            if isinstance(convention, Doubt):
                doubts[name] = convention
            else:
                assumed |= {convention} if convention else set()
                values[name] = _narrow(reading.values(convention))
        if name not in doubts:
            notes += [f"Column {quote(name)} {note}." for note in column.notes]
    rest = {column.cells.name: column for column in columns if column.cells.name not in values}
    texts = each_column(Column.as_text, rest.values(), len(rows))
    values |= zip(rest, map(_strings, texts), strict=True)
    return Table(
        pd.DataFrame({cells.name: values[cells.name] for cells in cut}, copy=False),
        pd.DataFrame({cells.name: _strings(cells.typed) for cells in cut}, copy=False),
        notes,
        doubts,
        decimal or _only((shown | assumed) & set(DECIMALS)),
        date_order or _only((shown | assumed) & set(DATE_ORDERS)),
        offsets={
            column.cells.name: column.reading.offsets
            for column in columns
            if column.reading and column.reading.offsets is not None
        },
    )


def _only(conventions: set[str]) -> str | None:
    return next(iter(conventions)) if len(conventions) == 1 else None


def _settle(
    column: Column, reading: Reading, given: str | None, shown: set[str]
) -> str | Doubt | None:
    """The convention for a column's unclear cells, or the doubt if nothing settles it."""
    if not reading.unclear.any():
        return None
    is_number = "." in reading.by_convention
    name, option = column.cells.name, Option.DECIMAL if is_number else Option.DATE_ORDER
    example = quote(first(column.cells.text, reading.unclear))
    own = _only(reading.shown)
    if given and own and given != own:
        proof = first(column.cells.text, reading.readable & np.isnan(reading.by_convention[given]))
        why = f"has {quote(proof)}, which cannot be read {CONVENTIONS[given]}"
        return Doubt(name, option, (), f"Column {quote(name)} {why}")
    if given and len(reading.shown) > 1:
        column.notes.append(f"mixes two spellings; {_read_as(column, reading, given)}")
    if settled := given or own:
        return settled
    elsewhere = shown & set(reading.by_convention)
    inferred = _only(elsewhere) or reading.likely
    if reading.shown or inferred is None or reading.likely not in (None, inferred):
        ways = (
            "have a decimal mark or a thousands mark"
            if is_number
            else "be day first or month first"
        )
        why = f"Column {quote(name)} is ambiguous: {example} may {ways}"
        return Doubt(name, option, tuple(reading.by_convention), why)
    column.notes.append(f"could be read two ways; {_read_as(column, reading, inferred)}")
    return inferred


def _read_as(column: Column, reading: Reading, convention: str) -> str:
    value = reading.by_convention[convention][reading.unclear.argmax()]
    spelled = f"{value:.15g}" if convention in DECIMALS else value.astype("datetime64[D]")
    return f"{quote(first(column.cells.text, reading.unclear))} was read as {spelled}"


def _narrow(values: np.ndarray) -> np.ndarray:
    """Whole numbers without gaps become int64, however they were spelled."""
    is_whole = values.dtype.kind == "f" and (values == np.floor(values)).all()
    return values.astype(np.int64) if is_whole and np.abs(values).max() < EXACT_BELOW else values


def _strings(text: pa.ChunkedArray) -> pd.api.extensions.ExtensionArray:
    return pd.array(text, dtype=STRING)
