"""Excel and OpenDocument workbooks."""

import io
from collections import defaultdict
from decimal import Decimal
from typing import Any

import numpy as np
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.reading.appearance import (
    Appearance,
    Block,
    survey_ods,
    xls_percentages,
    xlsx_percentages,
)
from keenmeans._tables.reading.archive import check_archive, is_ods, open_archive
from keenmeans._tables.reading.grid import Grid, check_expanded_size, check_span
from keenmeans._tables.reading.header import Header, find_header
from keenmeans._tables.reading.kinds import Kind
from keenmeans._tables.reading.names import names_a_date, names_an_id
from keenmeans._tables.reading.strings import column_of, filled, number_text, trim
from keenmeans._tables.wording import count, listing, one_line, quote

# A cover or a page of notes has fewer rows of numbers than this.
TABLE_ROWS = 20
# Leaves room for titles and gaps above those rows.
TOP_ROWS = 5 * TABLE_ROWS
# A sheet continues another if they share this much of their names: a year may add a column.
SHARED_NAMES = 0.75
EVERY_SHEET = "*"  # which no sheet may be called

type Rows = list[list[Any]]


class Percentage(float):
    """A fraction that its cell shows in percent."""


class Workbook:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.archive = open_archive(data) if data.startswith(b"PK") else None
        self.ods: dict[str, Appearance] | None = None
        if self.archive is not None:
            check_archive(self.archive)
            self.ods = survey_ods(self.archive) if is_ods(self.archive) else None
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.visible = [
            entry.name
            for entry in self.book.sheets_metadata
            if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible
        ]

    def load(self, name: str) -> CalamineSheet:
        sheet = self.book.get_sheet_by_name(name, load_merged_cells=self.ods is None)
        if sheet.end is not None:
            check_span(sheet.end[0] + 1, sheet.end[1] + 1)
        return sheet

    def grid(self, sheet: CalamineSheet, percent: bool) -> Grid:
        rows = sheet.to_python(skip_empty_area=False)
        if percent:
            _mark_percentages(rows, self._percentages(sheet.name))
        merged = sheet.merged_cell_ranges if self.ods is None else self.ods[sheet.name].merged
        n_filled = _fill_merged(rows, merged)
        grid = _grid_of(rows)
        grid.sheet = sheet.name
        if n_filled:
            grid.notes.append(f"Gave {count(n_filled, 'merged cell')} the value at their top.")
        return grid

    def _percentages(self, name: str) -> list[Block]:
        if self.archive is None:
            return xls_percentages(self.data, name)
        if self.ods is None:
            return xlsx_percentages(self.archive, name)
        return self.ods[name].percentages


def read_workbook(data: bytes, sheet: str | int | None, percent: bool) -> list[Grid]:
    """A grid for each sheet asked for. With `percent`, a cell that shows 40% reads "40%"."""
    try:
        book = Workbook(data)
        if sheet == EVERY_SHEET and (sheets := [s for s in map(book.load, book.visible) if s.end]):
            return [book.grid(each, percent) for each in sheets]
        if sheet is not None:
            names = _sheet_names(book.book.sheet_names, sheet)
            return [book.grid(book.load(name), percent) for name in names]
        chosen = _find_table(book)
        grid = book.grid(chosen, percent)
        grid.like_sheets = _like_sheets(book, chosen)
    except PasswordError:
        raise ValueError("it is protected by a password; save a copy without one") from None
    except UnicodeError:
        raise ValueError("it is a damaged workbook (a part's name is not text)") from None
    except ValueError, MemoryError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # a panic in calamine is not an Exception
        raise ValueError(f"it is a damaged workbook ({one_line(error)})") from None

    if others := [quote(name) for name in book.book.sheet_names if name != chosen.name]:
        grid.notes.append(
            f"Read the sheet {quote(chosen.name)}; --sheet picks another ({listing(others)})."
        )
    return [grid]


def _mark_percentages(rows: Rows, blocks: list[Block]) -> None:
    """Mark the numbers in `blocks`, except where the format strayed onto a few among amounts."""
    marked: dict[int, list[list[Any]]] = defaultdict(list)
    for (top, left), (bottom, right) in blocks:
        for row in rows[top : bottom + 1]:
            for column, cell in enumerate(row[left : right + 1], left):
                if type(cell) in (int, float):
                    marked[column].append(row)
    for column, shown in marked.items():
        # Zero is the same on either scale, so it has no say.
        n_numbers = sum(type(row[column]) in (int, float) and row[column] != 0 for row in rows)
        if 2 * sum(row[column] != 0 for row in shown) >= n_numbers:
            for row in shown:
                row[column] = Percentage(row[column])


def _grid_of(rows: Rows) -> Grid:
    columns = list(zip(*rows, strict=True))
    return Grid(
        [column_of([c if type(c) is str else _as_text(c) for c in cells]) for cells in columns],
        stored=[
            np.array([type(c) in (int, float, Percentage) for c in cells]) for cells in columns
        ],
    )


def _as_text(cell: object) -> str:
    if isinstance(cell, Percentage):  # in decimal, as 100 * 0.07 is not 7
        return f"{Decimal(number_text(cell)).scaleb(2):f}%"
    if isinstance(cell, float):
        return number_text(cell)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _fill_merged(rows: Rows, merged: list[Block]) -> int:
    """Repeat a label that is merged down over several records, and count the cells filled.

    An amount merged over an order's lines is one amount, so it stays on the first line alone.
    """
    tall = [(top, left, bottom) for (top, left), (bottom, _) in merged if bottom > top]
    if not tall or not any(rows):
        return 0
    header = _header(rows)
    if header is None:
        return 0
    columns = {left for _, left, _ in tall if left < len(rows[0])}
    amounts = {left for left in columns if _may_be_summed(header, rows, left)}
    n_filled = n_bytes = n_covered = 0
    for top, left, bottom in tall:
        if not header.first_row <= top < len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        if value == "" or (left in amounts and header.kinds[left] == Kind.NUMBER):
            continue
        n_covered += min(bottom, len(rows)) - top
        n_bytes += (min(bottom, len(rows)) - top) * len(str(value))
        check_span(n_covered, 1)
        check_expanded_size(n_bytes)
        for row in rows[top + 1 : bottom + 1]:
            if row[left] == "" and any(cell != "" for cell in row):
                row[left] = value
                n_filled += 1
    return n_filled


def _may_be_summed(header: Header, rows: Rows, column: int) -> bool:
    """Whether a column's numbers are amounts, by their name or their fractions, and not keys."""
    name = header.names[column]
    if names_an_id(name) or names_a_date(name):
        return False
    cells = (row[column] for row in rows[header.first_row :])
    if any(isinstance(cell, float) and not cell.is_integer() for cell in cells):
        return True
    # Merged groups start with their key.
    return bool(header.kinds[:column].any())


def _header(rows: Rows) -> Header | None:
    top = next((index for index, row in enumerate(rows) if any(c != "" for c in row)), 0)
    text = [trim(column) for column in _grid_of(rows[: top + TOP_ROWS]).columns]
    n_filled = np.sum([filled(column) for column in text], axis=0)
    return find_header(text, n_filled, []) if np.any(n_filled) else None


def _like_sheets(book: Workbook, chosen: CalamineSheet) -> list[str]:
    """The other visible sheets with rows under the same names, as when each year has its own."""

    def names(sheet: CalamineSheet) -> set[str]:
        rows = sheet.to_python(nrows=TOP_ROWS)
        header = _header(rows)
        if header is None or header.first_row >= len(rows):
            return set()
        return {name.casefold() for name in header.names if name}

    others = [name for name in book.visible if name != chosen.name]
    if not others or not (own := names(chosen)):
        return []
    found = {name: names(book.load(name)) for name in others}
    return [n for n, its in found.items() if len(own & its) >= SHARED_NAMES * len(own | its)]


def _sheet_names(names: list[str], sheet: str | int) -> list[str]:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    by_name = {name.strip().casefold(): name for name in names}
    known = by_number if isinstance(sheet, int) else by_number | by_name
    parts, asked = str(sheet).casefold().split(","), []
    while parts:
        # A name may itself hold commas, so the longest that fits is taken.
        tries = ((n, ",".join(parts[:n]).strip()) for n in range(len(parts), 0, -1))
        n_parts, name = next(((n, name) for n, name in tries if name in known), (0, ""))
        if not n_parts:
            raise Refusal(
                t"it has no sheet {sheet!r}; {Option.SHEET} takes a name "
                t"({', '.join(map(quote, names))}) or a number from 1"
            )
        asked.append(known[name])
        del parts[:n_parts]
    return list(dict.fromkeys(asked))


def _find_table(book: Workbook) -> CalamineSheet:
    """The first visible sheet with a good many rows of numbers, or else the one with most."""
    best, best_size = None, (-1, -1)
    for name in book.visible:
        sheet = book.load(name)
        top = sheet.to_python(nrows=TOP_ROWS)
        with_numbers = sum(any(_as_text(cell)[-1:].isdigit() for cell in row) for row in top)
        if with_numbers >= TABLE_ROWS:
            return sheet
        if (size := (with_numbers, sheet.height * sheet.width)) > best_size:
            best, best_size = sheet, size
    if best is None:
        raise Refusal(t"it has no visible sheet of cells; name one with {Option.SHEET}")
    return best
