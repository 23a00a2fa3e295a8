"""Split delimited text into a grid, keeping rows that are too long or too short."""

import codecs
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.reading.grid import Grid, check_shape
from keenmeans._tables.reading.quotes import swallowed_record
from keenmeans._tables.reading.separators import (
    NO_SEPARATOR,
    QUOTED,
    SPACES,
    WIDE_GAPS,
    find_separator,
    first_lines,
    split,
    usual_width,
)
from keenmeans._tables.reading.strings import TEXT, filled
from keenmeans._tables.wording import one_line, quote

# Arrow parses a block at a time, and no row may be longer than one.
BLOCK_BYTES = 2**23
# Small enough to stay in cache.
COUNT_BYTES = 2**17
# Binary data show in the first page, as more control codes than text ever has.
PROBE_BYTES, MOST_CONTROLS = 4096, 0.1
# Padding short rows may add this many cells beyond one for each byte of the file.
MAX_PADDING = 10_000_000
type Ragged = dict[int, tuple[int, str]]  # position -> number of fields and text


def read_delimited(data: bytes, separator: str | None, notes: list[str]) -> Grid:
    data = _check_text(data.removeprefix(codecs.BOM_UTF8))
    if hint := re.match(rb'"?sep=([\t -!#-~])"?[,;]*(?=[\r\n])', data):  # Excel's own first line
        data, separator = data[hint.end() :], separator or hint[1].decode()
    lines = first_lines(data)
    if not lines:
        raise ValueError("it is empty")
    separator = separator or find_separator(lines)
    width, _ = usual_width([split(line, separator) for line in lines])
    data = _close_gaps(data, separator, lines)
    mark = {WIDE_GAPS: NO_SEPARATOR}.get(separator, separator)
    n_lines = _count_lines(data)
    _check_size(data, n_lines, width)

    quoting = True
    table, ragged = _parse(data, mark, width, quoting)
    if len(table) + len(ragged) < n_lines:
        line = _open_quote(data, mark)
        record = None if line else swallowed_record(table, [t for _, t in ragged.values()], mark)
        if line is None and record is None:
            notes.append("Some quoted cells run over several lines; each was read as one cell.")
        elif mark == "\t":  # tab-separated exports often do not quote at all
            quoting = False
            table, ragged = _parse(data, mark, width, quoting)
        elif record is None:
            raise ValueError(f'line {line:,} opens a quote (") that is not closed; remove it')
        else:
            raise ValueError(
                f'the row {quote(record)} opens a quote (") that takes in the records after it; '
                "remove it"
            )
    widths = np.full(len(table) + len(ragged), width)
    if separator in (SPACES, WIDE_GAPS):
        ragged = _align_spaced(ragged, mark, width, table)
    if ragged:
        widths[list(ragged)] = [n_fields for n_fields, _ in ragged.values()]
        _check_size(data, len(widths), int(widths.max()))
        table = _merge(table, ragged, mark, quoting)
    return Grid(table.columns, notes, separator=separator, widths=widths)


def _check_text(data: bytes) -> bytes:
    start = data[:PROBE_BYTES]
    controls = re.findall(rb"[\x00-\x08\x0e-\x19]", start.replace(b"\0\0", b""))
    if len(controls) > MOST_CONTROLS * len(start):
        raise Refusal(
            t"it is not a text table; for UTF-16 text, give {Setting(Option.ENCODING, 'utf-16-le')}"
        )
    if re.match(rb'\s*(%PDF|<\?xml|<!doctype|<html|<table|(\[\s*)?\{\s*")', start, re.IGNORECASE):
        raise ValueError("it is PDF, HTML, XML or JSON; save the table as CSV, .xlsx or Parquet")
    # Old exports pad cells with NUL and end the file with Ctrl-Z.
    data = data.replace(b"\0", b"").removesuffix(b"\x1a")
    return data if data.endswith((b"\n", b"\r")) else data + b"\n"


def _check_size(data: bytes, n_rows: int, width: int) -> None:
    check_shape(n_rows, width)
    if n_rows * width > len(data) + MAX_PADDING:
        raise ValueError(f"most of its rows are far shorter than the longest, of {width:,} fields")


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, dtype=np.uint8)
    n_lines = 0
    for start in range(0, len(codes), COUNT_BYTES):  # several times quicker than bytes.count
        block = codes[start : start + COUNT_BYTES + 1]
        feeds, returns = block == ord("\n"), block == ord("\r")
        n_lines += int(np.count_nonzero((feeds | returns)[:COUNT_BYTES]))
        n_lines -= int(np.count_nonzero(returns[:-1] & feeds[1:]))
    return n_lines


def _substitute(data: bytes, pattern: str, replacement: str) -> bytes:
    whole = pa.array([data], pa.large_binary())
    return bytes(pc.replace_substring_regex(whole, pattern, replacement)[0].as_py())


def _close_gaps(data: bytes, separator: str, lines: list[str]) -> bytes:
    """Remove the spaces that Arrow would take for empty fields, or that would hide a quote."""
    if separator == WIDE_GAPS:
        return _substitute(_substitute(data, r"(?m)^ +| +(\r|$)", r"\1"), "  +", NO_SEPARATOR)
    if separator == SPACES:
        if b'"' in data:
            data = _substitute(data, rf"({QUOTED})|( ) +", r"\1\2")
        data = data.replace(b"\t", b" ")
        while b'"' not in data and b"  " in data:
            data = data.replace(b"  ", b" ")
        for end in (b"\n", b"\r"):
            data = data.replace(b" " + end, end).replace(end + b" ", end)
        return data.removeprefix(b" ")
    padded = any(2 * line.count(separator + " ") > line.count(separator) for line in lines)
    if padded and f'{separator} "'.encode() in data:
        return _substitute(data, rf"(^|[\r\n\x{ord(separator):02x}]) *({QUOTED})", r"\1\2")
    return data


def _parse(data: bytes, mark: str, width: int, quoting: bool) -> tuple[pa.Table, Ragged]:
    """The rows of `width` fields, and the others."""
    ragged: Ragged = {}

    def set_aside(row: csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.actual_columns, row.text
        return "skip"

    names = [str(position) for position in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            # Only a serial read numbers the rows it sets aside.
            csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
            csv.ParseOptions(
                delimiter=mark,
                quote_char='"' if quoting else False,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
        )
    except pa.ArrowInvalid as error:
        if "straddl" in str(error):  # Arrow has no type or code for this error
            raise ValueError(
                f"a row is longer than the limit of {BLOCK_BYTES // 2**20} MiB; "
                'look for a quote (") that is not closed'
            ) from None
        raise ValueError(f"it is not a readable table ({one_line(error)})") from None
    return table, ragged


def _open_quote(data: bytes, mark: str) -> int | None:
    """The first line with a quote that swallows the lines after it without closing properly."""
    ends = rf"\x{ord(mark):02x}\r\n"
    on_one_line = rf'"(?:[^"\r\n]|"")*"[^"{ends}][^{ends}]*'
    field = rf'(?:{QUOTED} *|{on_one_line}|[^"{ends}][^{ends}]*)?'
    rest = _substitute(data, rf"\A(?:{field}[{ends}])*", "")
    return _count_lines(data[: len(data) - len(rest)]) + 1 if rest else None


def _align_spaced(ragged: Ragged, mark: str, width: int, table: pa.Table) -> Ragged:
    """Spaces leave no trace of a blank cell, so only rows around the table may be ragged."""
    regular = _regular_rows(table, ragged)[filled(table.column(0))]
    numeric = re.compile(r"[-+]?[\d.,]+")
    aligned = {}
    for position, (n_fields, text) in ragged.items():
        above = len(regular) == 0 or position < regular[0]
        is_data = 2 * sum(bool(numeric.fullmatch(f)) for f in text.split(mark)) >= n_fields
        is_note = text.lower().startswith(("#", "total", "--", "=="))
        if above and n_fields == width + 1 and text.startswith("#" + mark):
            aligned[position] = width, text[2:]
        elif above and n_fields == width - 1 and not (is_data or is_note):
            aligned[position] = width, mark + text  # R and pandas leave the index unnamed
        elif is_note or (not is_data and (above or position > regular[-1])):
            aligned[position] = 1, '"' + text.replace('"', '""').replace(mark, " ") + '"'
        else:
            raise Refusal(
                t"row {position + 1:,} ({quote(text.replace(mark, ' '))}) has {n_fields} fields "
                t"where others have {width}; if spaces do not separate them, "
                t"give {Option.SEPARATOR}"
            )
    return aligned


def _merge(table: pa.Table, ragged: Ragged, mark: str, quoting: bool) -> pa.Table:
    """Put the ragged rows back in their places, padded with blanks."""
    width = max(table.num_columns, *(n_fields for n_fields, _ in ragged.values()))
    rows = "".join(text + mark * (width - n_fields) + "\n" for n_fields, text in ragged.values())
    # The leading line keeps Arrow from taking the start of a row for a byte-order mark.
    padded, unclosed = _parse(f"\n{rows}".encode(), mark, width, quoting)
    if unclosed:
        raise ValueError(f'row {max(ragged) + 1:,} opens a quote (") that is not closed')
    blank = pa.repeat(pa.scalar("", TEXT), len(table))
    columns = table.columns + [blank] * (width - table.num_columns)
    merged = pa.concat_tables([pa.table(columns, padded.column_names), padded.slice(1)])
    positions = np.concatenate([_regular_rows(table, ragged), list(ragged)])
    return merged.take(np.argsort(positions, kind="stable"))


def _regular_rows(table: pa.Table, ragged: Ragged) -> np.ndarray:
    return np.delete(np.arange(len(table) + len(ragged)), list(ragged))
