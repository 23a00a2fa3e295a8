"""Refuse an .xlsx file that would expand past a limit, before calamine loads it."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

import numpy as np

from keenmeans._tables.reading.appearance import column_number
from keenmeans._tables.reading.grid import check_expanded_size, check_span

# Excel allows 32,767 characters in a cell; this leaves room for formatting each of them.
MAX_STRING_BYTES = 2**23
# The XML is scanned in pieces to bound memory; they overlap by more than any tag.
SCAN_BYTES = 2**22
OVERLAP_BYTES = 1024
ITEM = re.compile(rb"<(?:\w{1,32}:)?(?:c|si)[\s/>]")
SHARED_STRING = re.compile(rb"<(?:\w{1,32}:)?si[\s/>]")
SHARED_CELL = re.compile(rb"""t\s*=\s*["']s["'](?:[^<>]{0,256}>\s*<(?:\w{1,32}:)?v>(\d{1,10})<)?""")
FILLED_CELL = re.compile(
    rb"""<(?:\w{1,32}:)?c\s(?:[^<>]{0,256}?\s)??r\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'][^<>/]*>"""
)


def check_archive(archive: zipfile.ZipFile) -> None:
    parts = archive.infolist()
    size = sum(part.file_size for part in parts)
    check_expanded_size(size)
    if not is_ods(archive) and not any(p.filename.lower().endswith("workbook.xml") for p in parts):
        raise ValueError("it is an archive but not a workbook; save it as .xlsx, .ods or CSV")
    shared = [part for part in parts if part.filename.lower().endswith("sharedstrings.xml")]
    lengths = _string_lengths(block for part in shared for block in _blocks(archive, part))
    # Reading each part to its end also catches one that is larger than it declares.
    for part in parts:
        n_rows = n_columns = 0
        for block in _blocks(archive, part):
            last_row, last_column = _span(block)
            n_rows, n_columns = max(n_rows, last_row), max(n_columns, last_column)
            size += _copied_bytes(block, lengths)
            check_span(n_rows, n_columns)
            check_expanded_size(size)


def is_ods(archive: zipfile.ZipFile) -> bool:
    return "content.xml" in archive.namelist()


def open_archive(data: bytes) -> zipfile.ZipFile:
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
        max(map(column_number, {letters for letters, _ in cells}), default=0),
    )
