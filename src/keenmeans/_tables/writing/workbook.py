"""Write tables as the sheets of an Excel workbook, with typed cells and no formulas."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from keenmeans._tables.preparing.roles import holds_ids
from keenmeans._tables.reading import Table
from keenmeans._tables.reading.dates import SERIAL_ZERO
from keenmeans._tables.reading.names import names_an_id
from keenmeans._tables.vocabulary import SERIAL_NUMBER
from keenmeans._tables.wording import phrase, quote

# Excel's limits. It keeps 15 digits, and counts days wrongly before March 1900.
MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 2**20 - 1, 2**14, 2**15 - 1
EXACT_BELOW, FIRST_DAY = 1e15, np.datetime64("1900-03-01")
NARROWEST, WIDEST, WIDTH_SAMPLE = 10, 50, 200  # characters, and the rows that are measured
BLOCK_ROWS = 10_000  # turned into Python objects at a time

# The cells as they were typed, and the same frame with numbers and dates.
type Sheet = tuple[pd.DataFrame, pd.DataFrame]


def write_workbook(sheets: Mapping[str, Sheet], path: Path) -> None:
    for cells, _ in sheets.values():
        if len(cells) > MOST_ROWS or cells.shape[1] > MOST_COLUMNS:
            raise ValueError(
                f"a sheet holds {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns, and the result "
                f"has {len(cells):,} and {cells.shape[1]:,}: write it as CSV"
            )
    try:
        with Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            for name, (cells, typed) in sheets.items():
                _write_sheet(book, book.add_worksheet(name), cells, typed)
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _write_sheet(
    book: Workbook, sheet: Worksheet, cells: pd.DataFrame, typed: pd.DataFrame
) -> None:
    text, bold = partial(_write_text, sheet), book.add_format({"bold": True})
    writers: list[Callable[..., object]] = []
    columns, formats = [], []
    for j, name in enumerate(map(str, cells.columns)):
        written = cells.iloc[:, j]
        values, shown = _typed_cells(name, typed.iloc[:, j])
        columns.append((values, written))
        writers.append(sheet.write_boolean if values.dtype.kind == "b" else sheet.write_number)
        formats.append(book.add_format({"num_format": shown}))
        lengths = [len(name), len(shown), *(len(str(cell)) for cell in written[:WIDTH_SAMPLE])]
        sheet.set_column(j, j, min(max(NARROWEST, *lengths) + 3, WIDEST))
        text(0, j, name, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(cells), cells.shape[1] - 1)
    as_text = book.add_format({"num_format": "@"})
    for start in range(0, len(cells), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        block = [_objects(values[rows], written.iloc[rows]) for values, written in columns]
        for i, row in enumerate(zip(*block, strict=True), start + 1):
            for j, cell in enumerate(row):
                if type(cell) is not str:
                    writers[j](i, j, cell, formats[j])
                elif cell:
                    text(i, j, cell, as_text)


def _typed_cells(name: str, column: pd.Series) -> tuple[np.ndarray, str]:
    """A column's numbers as Excel stores them, NaN where a cell is text, and their format."""
    kind = column.dtype.kind
    if kind == "b" and not column.hasnans:
        return column.to_numpy(dtype=bool), "General"
    if kind == "M":
        times = column.dt.tz_localize(None).to_numpy()
        days = np.where(times >= FIRST_DAY, (times - SERIAL_ZERO) / np.timedelta64(1, "D"), np.nan)
        return days, "yyyy-mm-dd hh:mm:ss" if (days % 1 > 0).any() else "yyyy-mm-dd"
    if kind not in "iuf":
        return np.full(len(column), np.nan), "@"
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    is_whole = not (values % 1 > 0).any()
    if is_whole and (
        _holds_ids(name, column) or (kind != "f" and (np.abs(values) >= EXACT_BELOW).any())
    ):
        return np.full(len(column), np.nan), "@"
    return values, "0" if is_whole else "General"


def _holds_ids(name: str, column: pd.Series) -> bool:
    """A header such as "Loyalty number" may also be a count's, so the values must agree."""
    if not SERIAL_NUMBER.search(phrase(name)):
        return names_an_id(name)
    alone = column.to_frame(name)
    return names_an_id(name) or holds_ids(Table(alone, alone), name)


def _objects(values: np.ndarray, written: pd.Series) -> list[Any]:
    """Numbers, and what was typed wherever there is none."""
    cells = values.astype(object)
    if (is_text := np.isnan(values)).any():
        rest = written[is_text].astype(object)
        spelled = [str(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in rest]
        cells[is_text] = np.where(rest.isna(), "", np.array(spelled, dtype=object))
    return list(cells.tolist())


def _write_text(sheet: Worksheet, row: int, column: int, text: str, style: object) -> None:
    if len(text) > LONGEST_TEXT:
        raise ValueError(
            f"a workbook's cell holds {LONGEST_TEXT:,} characters, and {quote(text)} has "
            f"{len(text):,}: write the result as CSV"
        )
    sheet.write_string(row, column, text, style)
