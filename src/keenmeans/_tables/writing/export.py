"""Write a table as a CSV file that is safe to open in a spreadsheet."""

import codecs
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

# What a spreadsheet would evaluate, and the lone signed numbers among those, which are harmless.
_FORMULA = r"^\s*[-+=@\t\r" + "\uff0b\uff0d\uff1d\uff20]"
_CURRENCY = "[ $€£¥]*"
_DIGITS = "[0-9 .,'\u00a0\u202f]*"
_SIGNED_NUMBER = f"^ *[-+]{_CURRENCY}{_DIGITS}([eE][-+]?[0-9]+)?%?{_CURRENCY}$"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write UTF-8 with commas. Text that a spreadsheet would run gets a leading apostrophe."""
    header = _inert(pa.array(list(frame.columns)))
    columns = [_as_arrow(column) for _, column in frame.items()]
    texts = [column for column in [header, *columns] if column.type == pa.large_string()]
    with open(path, "wb") as file:
        # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
        if not all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in texts):
            file.write(codecs.BOM_UTF8)
        pyarrow.csv.write_csv(pa.table(columns, names=header.to_pylist()), file)


def _as_arrow(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "biuf":
        return pa.array(column.sparse.to_dense() if hasattr(column, "sparse") else column)
    return _inert(pa.array(column.astype("str")))


def _inert(text: pa.Array) -> pa.Array:
    text = text.cast(pa.large_string())
    suspect = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(suspect).as_py():
        return text
    live = pc.and_not(suspect, pc.match_substring_regex(text, _SIGNED_NUMBER))
    return pc.if_else(live, pc.utf8_replace_slice(text, 0, 0, "'"), text)
