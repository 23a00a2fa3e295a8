"""Tell a file's format from its first bytes, whatever it is called, and read it into a grid."""

import gzip
import io
import zlib
from pathlib import Path

import charset_normalizer

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.reading import grid
from keenmeans._tables.reading.delimited import read_delimited
from keenmeans._tables.wording import one_line
lazy from keenmeans._tables.reading.parquet import read_parquet
lazy from keenmeans._tables.reading.workbook import read_workbook

GZIP = b"\x1f\x8b"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"
# Left to choose among all encodings, the detector garbles short Western and Chinese samples.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
# A table is mostly digits and signs, which the detector's default threshold rejects as noise.
MOST_NOISE = 10
# Small enough for one buffer to be reused, which halves the time.
READ_BYTES = 2**18


def read_grid(
    path: Path, encoding: str | None, sheet: str | int | None, separator: str | None
) -> grid.Grid:
    data = path.read_bytes()
    if data.startswith(GZIP):
        data = _expand(data)
    if data.startswith(WORKBOOKS):
        return read_workbook(data, sheet)
    if sheet is not None:
        raise Refusal(t"it is not a workbook, so {Option.SHEET} does not apply")
    if data.startswith(PARQUET) and b"\0" in data:
        return read_parquet(data)
    notes: list[str] = []
    return read_delimited(_as_utf8(data, encoding, notes), separator, notes)


def _expand(data: bytes) -> bytes:
    # The size that gzip records refuses most files at once, but it wraps at 4 GiB: count too.
    grid.check_expanded_size(int.from_bytes(data[-4:], "little"))
    expanded = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while block := stream.read(READ_BYTES):
                expanded.write(block)
                grid.check_expanded_size(expanded.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"it is a damaged gzip file ({one_line(error)})") from None
    return expanded.getvalue()


def _as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    if encoding is not None:
        try:
            return data.decode(encoding).encode()
        except LookupError:
            raise Refusal(t"{Option.ENCODING} {encoding!r} is not a known encoding") from None
        except UnicodeError:
            raise Refusal(t"it is not {encoding} text; try another {Option.ENCODING}") from None
    if data.isascii():
        return data
    fits = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=MOST_NOISE)
    if not fits:
        raise Refusal(
            t"it is not text in a usual encoding; if it is a table, give {Option.ENCODING}"
        )
    # Other text is hardly ever valid UTF-8, while UTF-8 often scores better as something else.
    best = min(fits, key=lambda fit: fit.encoding != "utf_8")
    if not best.encoding.startswith("utf"):
        notes.append(f"Read the text as {best.encoding}; if letters look wrong, give --encoding.")
    return data if best.encoding == "utf_8" else str(best).encode()
