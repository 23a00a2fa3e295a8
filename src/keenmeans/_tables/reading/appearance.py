"""What a sheet shows and calamine does not tell: percentages, and an .ods file's merged cells."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.parsers import expat

lazy import xlrd

from keenmeans._tables.reading.grid import check_expanded_size, check_span

type Place = tuple[int, int]  # row and column, from 0
type Block = tuple[Place, Place]  # first and last cell
type Attributes = dict[str, str]

# Excel's built-in formats 0% and 0.00%.
PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}
# A % in quotes, in brackets or escaped is only a character, and does not scale the number.
LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')


@dataclass
class Appearance:
    percentages: list[Block] = field(default_factory=list)
    merged: list[Block] = field(default_factory=list)


def column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))


def _is_percent(number_format: str) -> bool:
    return "%" in LITERAL.sub("", number_format)


def _walk(
    archive: zipfile.ZipFile,
    part: str,
    start: Callable[[str, Attributes], object],
    end: Callable[[str], object] | None = None,
    text: Callable[[str], object] | None = None,
) -> None:
    """Stream a part's XML, if it is there, with names stripped of their prefixes."""

    def refuse_entities(*_: object) -> None:
        raise ValueError("it is a damaged workbook (its XML defines entities)")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entities
    parser.StartElementHandler = lambda tag, given: start(
        tag.rpartition(":")[2], {key.rpartition(":")[2]: value for key, value in given.items()}
    )
    if end:
        parser.EndElementHandler = lambda tag: end(tag.rpartition(":")[2])
    if text:
        parser.CharacterDataHandler = text
    for name in archive.namelist():
        if name.replace("\\", "/").lower() == part.lower():
            with archive.open(name) as stream:
                parser.ParseFile(stream)


def _elements(archive: zipfile.ZipFile, part: str, *tags: str) -> list[tuple[str, Attributes]]:
    found: list[tuple[str, Attributes]] = []
    _walk(archive, part, lambda tag, given: found.append((tag, given)) if tag in tags else None)
    return found


def xlsx_percentages(archive: zipfile.ZipFile, sheet: str) -> list[Block]:
    styles, found = _percent_styles(archive), list[Block]()
    row = column = -1

    def start(tag: str, given: Attributes) -> None:
        nonlocal row, column
        if tag == "row":
            row, column = int(given.get("r", row + 2)) - 1, -1
        elif tag == "c":
            column += 1
            if place := re.fullmatch(r"([A-Za-z]+)(\d+)", given.get("r", "")):
                row, column = int(place[2]) - 1, column_number(place[1].encode()) - 1
            if given.get("s", "0") in styles:
                found.append(((row, column), (row, column)))

    if styles:
        _walk(archive, _sheet_part(archive, sheet), start)
    return found


def _percent_styles(archive: zipfile.ZipFile) -> set[str]:
    formats, used, section = dict(PERCENT_FORMATS), [], ""
    sections = ("numFmts", "cellStyleXfs", "cellXfs", "dxfs")
    for tag, given in _elements(archive, "xl/styles.xml", "numFmt", "xf", *sections):
        if tag in sections:
            section = tag
        elif section == "numFmts":
            formats[given["numFmtId"]] = given.get("formatCode", "")
        elif section == "cellXfs":
            used.append(given.get("numFmtId", "0"))
    return {str(style) for style, key in enumerate(used) if _is_percent(formats.get(key, ""))}


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    targets = {given["Id"]: given["Target"] for _, given in links}
    ids = {
        given["name"]: given["id"] for _, given in _elements(archive, "xl/workbook.xml", "sheet")
    }
    target = targets[ids[sheet]].removeprefix("/").removeprefix("xl/")
    return posixpath.normpath(f"xl/{target}")


def xls_percentages(data: bytes, sheet: str) -> list[Block]:
    with xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        logfile=io.StringIO(),
        ignore_workbook_corruption=True,
    ) as book:
        formats = {key for key, f in book.format_map.items() if _is_percent(f.format_str or "")}
        styles = {style.xf_index for style in book.xf_list if style.format_key in formats}
        if not styles:
            return []
        cells = book.sheet_by_name(sheet)
        places = ((row, column) for row in range(cells.nrows) for column in range(cells.ncols))
        return [(place, place) for place in places if cells.cell_xf_index(*place) in styles]


def survey_ods(archive: zipfile.ZipFile) -> dict[str, Appearance]:
    """Each sheet's appearance. Refuses repeated rows and cells that would expand past a limit."""
    survey = _OdsSurvey()
    _walk(archive, "content.xml", survey.start, survey.end, survey.text)
    return survey.sheets


class _OdsSurvey:
    def __init__(self) -> None:
        self.sheets: dict[str, Appearance] = defaultdict(Appearance)
        self.sheet = Appearance()
        self.row = self.column = self.width = self.n_bytes = 0
        self.n_rows = self.n_columns = 1
        # Calamine holds all of an .ods file's sheets at once, so their rows count together.
        self.rows_before = self.rows_used = 0

    def start(self, tag: str, given: Attributes) -> None:
        if tag == "table":
            self.sheet, self.row = self.sheets[given.get("name", "")], 0
            self.rows_before = self.rows_used
        elif tag == "table-row":
            self.column, self.n_rows = 0, _times(given, "number-rows-repeated")
        elif tag in ("table-cell", "covered-table-cell"):
            self.n_columns = _times(given, "number-columns-repeated")
            if any(key.endswith(("value", "value-type", "formula")) for key in given):
                self._cell(given)
        elif tag == "s":  # a run of spaces
            self._grow(_times(given, "c"))

    def end(self, tag: str) -> None:
        if tag == "table-row":
            self.row, self.n_rows = self.row + self.n_rows, 1
        elif tag in ("table-cell", "covered-table-cell"):
            self.column, self.n_columns = self.column + self.n_columns, 1

    def text(self, text: str) -> None:
        self._grow(len(text))

    def _grow(self, n_bytes: int) -> None:
        self.n_bytes += n_bytes * self.n_rows * self.n_columns
        check_expanded_size(self.n_bytes)

    def _cell(self, given: Attributes) -> None:
        self.width = max(self.width, self.column + self.n_columns)
        self.rows_used = self.rows_before + self.row + self.n_rows
        check_span(self.rows_used, self.width)
        self._grow(len(given.get("string-value", "")) + len(given.get("formula", "")))
        if given.get("value-type") == "percentage":
            self.sheet.percentages.append(self._block(self.n_rows, self.n_columns))
        spans = _times(given, "number-rows-spanned"), _times(given, "number-columns-spanned")
        if spans != (1, 1):
            self.sheet.merged.append(self._block(*spans))

    def _block(self, n_rows: int, n_columns: int) -> Block:
        return (self.row, self.column), (self.row + n_rows - 1, self.column + n_columns - 1)


def _times(given: Attributes, key: str) -> int:
    return max(int(given.get(key, 1)), 1)
