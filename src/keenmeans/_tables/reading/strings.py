"""Whole-column operations on Arrow text, which holds "" for a blank and never a null."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
# Enough cells to tell what a column holds, few enough to look at in Python.
SAMPLE_SIZE = 200


def column_of(cells: Iterable[str]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(cells, TEXT)])


def number_text(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern), dtype=bool)


def contains(text: pa.ChunkedArray, part: str) -> np.ndarray:
    return np.asarray(pc.match_substring(text, part), dtype=bool)


def among(text: pa.ChunkedArray, values: Iterable[str]) -> np.ndarray:
    return np.asarray(pc.is_in(text, pa.array(values, TEXT)), dtype=bool)


def filled(text: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.binary_length(text)) > 0


def replace_where(text: pa.ChunkedArray, mask: np.ndarray, value: str) -> pa.ChunkedArray:
    return pc.if_else(pa.array(mask), pa.scalar(value, TEXT), text) if mask.any() else text


def null_where(text: pa.ChunkedArray, mask: np.ndarray) -> pa.ChunkedArray:
    """Mark cells as null without copying the text."""
    if not mask.any():
        return text
    ends = np.cumsum([len(chunk) for chunk in text.chunks])
    chunks = []
    for chunk, nulls in zip(text.chunks, np.split(mask, ends[:-1]), strict=True):
        offsets, data = _buffers(chunk)
        valid = np.packbits(~nulls, bitorder="little")
        buffers = [pa.py_buffer(part) for part in (valid, offsets, data)]
        chunks.append(pa.Array.from_buffers(TEXT, len(chunk), buffers))
    return pa.chunked_array(chunks, TEXT)


def trim(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without surrounding spaces; the same object if no cell can have any, as is usual."""
    for chunk in text.chunks:
        offsets, data = _buffers(chunk)
        # The byte on each side of a boundary. As int8, one outside ASCII is below a space too.
        starts, ends = offsets[offsets < offsets[-1]], offsets[offsets > offsets[0]]
        if len(starts) and min(data[starts].min(), data[ends - 1].min()) <= ord(" "):
            return pc.utf8_trim_whitespace(text)
    return text


def _buffers(chunk: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell starts, and then where the last ends, in the bytes of them all."""
    _, offsets, data = chunk.buffers()
    starts = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
    return starts, np.frombuffer(data or b"", np.int8)


def to_floats(text: pa.ChunkedArray, valid: np.ndarray) -> np.ndarray:
    """Convert the `valid` cells, with NaN for the rest."""
    return np.asarray(pc.cast(null_where(text, ~valid), pa.float64()), dtype=np.float64)


def distinct(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, np.ndarray]:
    """The different values, and each row's position among them."""
    encoded = pc.dictionary_encode(text).combine_chunks()
    return pa.chunked_array([encoded.dictionary]), np.asarray(encoded.indices)


def sample(text: pa.ChunkedArray, where: np.ndarray) -> pa.ChunkedArray:
    """Cells spread evenly over the rows in `where`."""
    rows = np.flatnonzero(where)
    if len(rows) > SAMPLE_SIZE:
        rows = rows[np.linspace(0, len(rows) - 1, SAMPLE_SIZE).astype(np.intp)]
    return take(text, rows)


def take(text: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    """The cells at ascending `rows`, without joining the column's chunks as Arrow's take does."""
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return text.slice(int(rows[0]), len(rows))
    ends = np.cumsum([len(chunk) for chunk in text.chunks])
    groups = np.split(rows, np.searchsorted(rows, ends[:-1]))
    parts = zip(text.chunks, groups, ends, strict=True)
    return pa.chunked_array([part.take(at - (end - len(part))) for part, at, end in parts], TEXT)


def split_at(text: pa.ChunkedArray, cuts: np.ndarray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Cut each cell in two at a byte position, by giving the same bytes twice the offsets."""
    joined = text.combine_chunks()
    starts, data = _buffers(joined)
    offsets = np.repeat(starts, 2)[:-1]
    offsets[1::2] += cuts
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    halves = pa.Array.from_buffers(TEXT, 2 * len(joined), buffers)
    evens = np.arange(0, len(halves), 2)
    return pa.chunked_array([halves.take(evens)]), pa.chunked_array([halves.take(evens + 1)])


def first(text: pa.ChunkedArray, where: np.ndarray) -> str:
    return str(text[int(where.argmax())].as_py())


def normalize(text: pa.ChunkedArray, form: str) -> pa.ChunkedArray:
    is_ascii = all(_buffers(chunk)[1].min(initial=0) >= 0 for chunk in text.chunks)
    return text if is_ascii else pc.utf8_normalize(text, form)
