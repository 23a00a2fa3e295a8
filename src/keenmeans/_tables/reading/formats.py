"""Tell a file's format from its first bytes, whatever it is called, and read it into a grid."""

from pathlib import Path

lazy import chardet

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.reading.compressed import expand
from keenmeans._tables.reading.delimited import read_delimited
from keenmeans._tables.reading.grid import Grid
lazy from keenmeans._tables.reading.parquet import read_parquet
lazy from keenmeans._tables.reading.workbook import read_workbook

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"
# A table has few letters to go by. Offered Windows-1250, -1251 or -874 as well, the detector takes
# the pound, euro and yen signs of a Western file for letters, and its amounts become text.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "big5hkscs", "gb18030"),
]


def read_grids(
    path: Path, encoding: str | None, sheet: str | int | None, separator: str | None, percent: bool
) -> list[Grid]:
    """The file's grid, or one for each sheet asked for."""
    data = expand(path.read_bytes())
    if data.startswith(WORKBOOKS):
        return read_workbook(data, sheet, percent)
    if sheet is not None:
        raise Refusal(t"it is not a workbook, so {Option.SHEET} does not apply")
    if data.startswith(PARQUET) and b"\0" in data:
        return [read_parquet(data)]
    notes: list[str] = []
    return [read_delimited(_as_utf8(data, encoding, notes), separator, notes)]


def _as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    if encoding is None:
        if data.isascii():
            return data
        encoding = chardet.detect(
            data, max_bytes=len(data), include_encodings=ENCODINGS, compat_names=False
        )["encoding"]
        if encoding is None:
            raise Refusal(
                t"it is not text in a usual encoding; if it is a table, give {Option.ENCODING}"
            )
        if not encoding.startswith("utf"):
            notes.append(f"Read the text as {encoding}; if letters look wrong, give --encoding.")
    try:
        text = data.decode(encoding)
        return data if encoding == "utf-8" else text.encode()
    except LookupError:
        raise Refusal(t"{Option.ENCODING} {encoding!r} is not a known encoding") from None
    except UnicodeError:
        raise Refusal(t"it is not {encoding} text; try another {Option.ENCODING}") from None
