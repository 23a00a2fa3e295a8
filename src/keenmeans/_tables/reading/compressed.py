"""Compressed files, expanded no further than the limit."""

import io
import re
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple
lazy import bz2
lazy import gzip
lazy import lzma
lazy from compression import zstd

from keenmeans._tables.reading import grid
from keenmeans._tables.wording import one_line

# Small enough for one buffer to be reused, which halves the time.
READ_BYTES = 2**18
# The gzip program's default; Python's 9 is far slower for little gain.
GZIP_LEVEL = 6


class Compression(NamedTuple):
    name: str
    start: bytes  # a pattern for the first bytes
    open: Callable[[Any, Any], Any]  # from a file and a mode


COMPRESSIONS = {
    # No name or time is recorded: the name would be that of a draft.
    ".gz": Compression(
        "gzip", rb"\x1f\x8b", lambda file, mode: gzip.GzipFile("", mode, GZIP_LEVEL, file, 0)
    ),
    # pzstd starts with a skippable frame.
    ".zst": Compression(
        "Zstandard",
        rb"\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18",
        lambda file, mode: zstd.ZstdFile(file, mode),
    ),
    ".bz2": Compression("bzip2", rb"BZh[1-9]1AY&SY", lambda file, mode: bz2.BZ2File(file, mode)),
    ".xz": Compression("xz", rb"\xfd7zXZ\0", lambda file, mode: lzma.open(file, mode)),  # noqa: SIM115
}


def expand(data: bytes) -> bytes:
    """What a compressed file holds, or `data` itself if it is not one."""
    kind = next((kind for kind in COMPRESSIONS.values() if re.match(kind.start, data)), None)
    if kind is None:
        return data
    if kind is COMPRESSIONS[".gz"]:
        # The size that gzip records refuses most files at once, but it wraps at 4 GiB: count too.
        grid.check_expanded_size(int.from_bytes(data[-4:], "little"))
    expanded = io.BytesIO()
    try:
        with kind.open(io.BytesIO(data), "rb") as stream:
            while block := stream.read(READ_BYTES):
                expanded.write(block)
                grid.check_expanded_size(expanded.tell())
    except (OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError) as error:
        raise ValueError(f"it is a damaged {kind.name} file ({one_line(error)})") from None
    return expanded.getvalue()
