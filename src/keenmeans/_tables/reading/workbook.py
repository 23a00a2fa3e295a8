"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

import numpy as np
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.reading.grid import Grid, check_expanded_size, check_shape
from keenmeans._tables.reading.strings import column_of
from keenmeans._tables.wording import listing, one_line, quote

# Calamine allocates the whole rectangle from the first cell to the last, at 32 bytes a cell, so
# one stray value far from the table could exhaust memory.
MAX_SHEET_CELLS = 50_000_000
# A cover or a page of notes has fewer rows of numbers than this.
TABLE_ROWS = 20
# Leaves room for titles and gaps above those rows.
TOP_ROWS = 5 * TABLE_ROWS
# Excel allows 32,767 characters in a cell; this leaves room for formatting each of them.
MAX_STRING_BYTES = 2**23
# The XML is scanned in pieces to bound memory; they overlap by more than any tag.
SCAN_BYTES = 2**22
OVERLAP_BYTES = 1024
ITEM = re.compile(rb"<(?:\w{1,32}:)?(?:c|si)[\s/>]")
SHARED_STRING = re.compile(rb"<(?:\w{1,32}:)?si[\s/>]")
SHARED_CELL = re.compile(rb"""t\s*=\s*["']s["'](?:[^<>]{0,256}>\s*<(?:\w{1,32}:)?v>(\d{1,10})<)?""")
FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>/]*>""")


def read_workbook(data: bytes, sheet: str | int | None) -> Grid:
    try:
        if data.startswith(b"PK"):
            _check_archive(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        chosen = _find_table(book) if sheet is None else _load(book, _sheet_name(book, sheet))
        if chosen.end is not None:
            _check_span(chosen.end[0] + 1, chosen.end[1] + 1)
        rows = chosen.to_python(skip_empty_area=False)
    except PasswordError:
        raise ValueError("it is protected by a password; save a copy without one") from None
    except UnicodeError:
        raise ValueError("it is a damaged workbook (a part's name is not text)") from None
    except ValueError, MemoryError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # a panic in calamine is not an Exception
        raise ValueError(f"it is a damaged workbook ({one_line(error)})") from None

    columns = list(zip(*rows, strict=True))
    grid = Grid(
        [column_of([c if type(c) is str else _as_text(c) for c in cells]) for cells in columns],
        stored=[np.array([type(c) in (int, float) for c in cells]) for cells in columns],
    )
    others = [quote(name) for name in book.sheet_names if name != chosen.name]
    if others and sheet is None:
        grid.notes.append(
            f"Read the sheet {quote(chosen.name)}; --sheet picks another ({listing(others)})."
        )
    return grid


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _check_archive(data: bytes) -> None:
    with _open_archive(data) as archive:
        parts = archive.infolist()
        size = sum(part.file_size for part in parts)
        check_expanded_size(size)
        if not any(part.filename.lower().endswith("workbook.xml") for part in parts):
            raise ValueError("it is an archive but not an .xlsx workbook; save it as .xlsx or CSV")
        shared = [part for part in parts if part.filename.lower().endswith("sharedstrings.xml")]
        lengths = _string_lengths(block for part in shared for block in _blocks(archive, part))
        # Reading each part to its end also catches one that is larger than it declares.
        for part in parts:
            n_rows = n_columns = 0
            for block in _blocks(archive, part):
                last_row, last_column = _span(block)
                n_rows, n_columns = max(n_rows, last_row), max(n_columns, last_column)
                size += _copied_bytes(block, lengths)
                _check_span(n_rows, n_columns)
                check_expanded_size(size)


def _open_archive(data: bytes) -> zipfile.ZipFile:
    """Open a zip file, raising BadZipFile for the damage that zipfile lets through."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(part.header_offset < 0 for part in archive.infolist()):
        raise zipfile.BadZipFile("its list of parts points outside the file")
    return archive


def _blocks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """A part's XML in pieces, each cut where a cell or a shared string starts if one is near."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(SCAN_BYTES):
            block = rest + block
            start = ITEM.search(block, max(len(block) - OVERLAP_BYTES, 0))
            cut = start.start() if start else max(len(block) - OVERLAP_BYTES, 0)
            yield block[:cut]
            rest = block[cut:]
    yield rest


def _string_lengths(blocks: Iterable[bytes]) -> np.ndarray:
    """The bytes of XML in each shared string, and last the most in any."""
    starts: list[np.ndarray] = []
    position = 0
    for block in blocks:
        found = np.fromiter((match.start() for match in SHARED_STRING.finditer(block)), np.int64)
        starts.append(position + found)
        position += len(block)
    lengths = np.diff(np.concatenate([*starts, [position]]))
    longest = lengths.max(initial=0)
    if longest > MAX_STRING_BYTES:
        raise ValueError(f"a cell holds more than the limit of {MAX_STRING_BYTES // 2**20} MiB")
    return np.append(lengths, longest)


def _copied_bytes(block: bytes, lengths: np.ndarray) -> int:
    """A string is stored once, but calamine copies it into every cell that refers to it."""
    longest = len(lengths) - 1  # stands in where a reference cannot be made out
    indices = [int(index) if index else longest for index in SHARED_CELL.findall(block)]
    return int(lengths.take(np.array(indices, dtype=np.int64), mode="clip").sum())


def _span(block: bytes) -> tuple[int, int]:
    """The last row and column that hold a value in a piece of a sheet's XML."""
    cells = FILLED_CELL.findall(block)
    return (
        max(map(int, {row for _, row in cells}), default=0),
        max(map(_column_number, {letters for letters, _ in cells}), default=0),
    )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))


def _check_span(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_SHEET_CELLS:
        raise ValueError(
            f"a sheet spans {n_rows:,} rows by {n_columns:,} columns, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells; delete any stray cells far from the table"
        )
    check_shape(n_rows, n_columns)


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _sheet_name(book: CalamineWorkbook, sheet: str | int) -> str:
    names = book.sheet_names
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    by_name = {name.strip().casefold(): name for name in names}
    known = by_number if isinstance(sheet, int) else by_number | by_name
    name = known.get(str(sheet).strip().casefold())
    if name is None:
        raise Refusal(
            t"it has no sheet {sheet!r}; {Option.SHEET} takes a name "
            t"({', '.join(map(quote, names))}) or a number from 1"
        )
    return name


def _find_table(book: CalamineWorkbook) -> CalamineSheet:
    """The first visible sheet with a good many rows of numbers, or else the one with most."""
    best, best_size = None, (-1, -1)
    for entry in book.sheets_metadata:
        if entry.typ != SheetTypeEnum.WorkSheet or entry.visible != SheetVisibleEnum.Visible:
            continue
        sheet = _load(book, entry.name)
        top = sheet.to_python(nrows=TOP_ROWS)
        with_numbers = sum(any(_as_text(cell)[-1:].isdigit() for cell in row) for row in top)
        if with_numbers >= TABLE_ROWS:
            return sheet
        if (size := (with_numbers, sheet.height * sheet.width)) > best_size:
            best, best_size = sheet, size
    if best is None:
        raise Refusal(t"it has no visible sheet of cells; name one with {Option.SHEET}")
    return best
