"""Write a table as delimited text or a workbook that is safe to open in a spreadsheet."""

import codecs
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.reading.arrow import is_whole
from keenmeans._tables.reading.compressed import COMPRESSIONS, Compression
from keenmeans._tables.threads import each_column
lazy from keenmeans._tables.writing.workbook import write_workbook

WORKBOOK = ".xlsx"
TAB_SUFFIXES = {".tsv", ".tab"}
# Programs take a file with one of these for something other than text in columns.
OTHER_FORMATS = {
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".doc", ".docx", ".pdf"),
    *(".parquet", ".pq", ".feather", ".arrow", ".orc", ".avro", ".h5", ".hdf5", ".npy", ".npz"),
    *(".json", ".jsonl", ".ndjson", ".xml", ".html", ".htm", ".yaml", ".yml", ".md", ".sql"),
    *(".db", ".sqlite", ".pkl", ".pickle", ".sav", ".dta", ".rds", ".png", ".jpg", ".svg"),
    *(".zip", ".7z", ".rar", ".tar", ".tgz", ".lz4", ".br"),
}
# What a spreadsheet would evaluate, and the lone signed numbers among those, which are harmless.
_FORMULA = r"^\s*[-+=@\t\r" + "\uff0b\uff0d\uff1d\uff20]"
_CURRENCY = "[ $€£¥]*"
_DIGITS = "[0-9 .,'\u00a0\u202f]*"
_SIGNED_NUMBER = f"^ *[-+]{_CURRENCY}{_DIGITS}([eE][-+]?[0-9]+)?%?{_CURRENCY}$"


# A frame, or what makes it if it turns out to be needed.
type Frame = pd.DataFrame | Callable[[], pd.DataFrame]


def check_table_name(target: Path) -> None:
    """Refuse a name that promises a format which is not written."""
    if target.suffix.lower() != WORKBOOK and _suffixes(target)[0] in OTHER_FORMATS:
        raise Refusal(
            t"the result cannot be written as {target.name}: "
            t"end {Option.OUT} in .csv or .tsv, or in .xlsx for a workbook"
        )


def table_writer(
    frame: pd.DataFrame, target: Path, typed: Frame | None = None, profile: Frame | None = None
) -> Callable[[Path], None]:
    """What writes `frame` to a draft, in the format that the name of `target` promises.

    A workbook takes its numbers and dates from `typed`, and has `profile` as a second sheet.
    """
    check_table_name(target)
    suffix, compression = _suffixes(target)
    if suffix == WORKBOOK:
        sheets = {"Rows": (_with_keys(frame), _with_keys(frame if typed is None else typed))}
        if profile is not None:
            facts = _with_keys(profile)
            sheets["Profiles"] = (facts, facts)
        return partial(write_workbook, sheets)
    separator = "\t" if suffix in TAB_SUFFIXES else ","
    return partial(write_csv, frame, separator=separator, compression=compression)


def _with_keys(given: Frame) -> pd.DataFrame:
    """A frame grouped by customer has the ids in its index, and they say whose row each is."""
    frame = given() if callable(given) else given
    keys = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(keys).rename(columns=str) if keys else frame


def _suffixes(target: Path) -> tuple[str, Compression | None]:
    compression = COMPRESSIONS.get(target.suffix.lower())
    return (Path(target.stem) if compression else target).suffix.lower(), compression


def write_csv(
    frame: pd.DataFrame, path: Path, separator: str = ",", compression: Compression | None = None
) -> None:
    """Write UTF-8. Text that a spreadsheet would run gets a leading apostrophe."""
    frame = _with_keys(frame)
    header = _inert(pa.array(list(frame.columns)))
    columns = each_column(_as_arrow, (column for _, column in frame.items()), len(frame))
    texts = [column for column in [header, *columns] if column.type == pa.large_string()]
    with open(path, "wb") as raw, compression.open(raw, "wb") if compression else raw as file:
        # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
        if not all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in texts):
            file.write(codecs.BOM_UTF8)
        table = pa.table(columns, names=header.to_pylist())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(delimiter=separator))


def _as_arrow(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "biuf":
        values = pa.array(column.sparse.to_dense() if hasattr(column, "sparse") else column)
        # Arrow writes eleven digits or more with an exponent, which would spoil an id.
        is_float = pa.types.is_float64(values.type)
        return values.cast(pa.int64()) if is_float and pc.all(is_whole(values)).as_py() else values
    if pd.api.types.is_object_dtype(column):  # `astype` would try to decode raw bytes
        column = column.map(str, na_action="ignore")
    return _inert(pa.array(column.astype("str")))


def _inert(text: pa.Array) -> pa.Array:
    text = text.cast(pa.large_string())
    # Few first characters differ, so this spares most columns the search.
    firsts = pc.unique(pc.utf8_slice_codeunits(text, 0, 1))
    if not pc.any(pc.match_substring_regex(firsts, rf"\s|{_FORMULA}")).as_py():
        return text
    suspect = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(suspect).as_py():
        return text
    live = pc.and_not(suspect, pc.match_substring_regex(text, _SIGNED_NUMBER))
    return pc.if_else(live, pc.utf8_replace_slice(text, 0, 0, "'"), text)
