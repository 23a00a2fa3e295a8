"""From a file to a typed frame."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import pandas as pd


@dataclass
class Table:
    """A table with its typed values, its cells as typed, and what reading assumed."""

    frame: pd.DataFrame
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)
    decimal: str | None = None
    date_order: str | None = None


def load_table(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Table:
    """Read a tidy delimited file."""
    options: dict[str, Any] = {"sep": separator or ",", "encoding": encoding}
    cells = pd.read_csv(path, dtype=str, keep_default_na=False, **options)
    frame = pd.read_csv(path, decimal=decimal or ".", **options)
    for name in frame:
        if "date" in name.lower():
            frame[name] = pd.to_datetime(cells[name], dayfirst=date_order == "dmy")
        elif name.lower().endswith("id"):
            frame[name] = cells[name].str.removesuffix(".0").where(cells[name] != "")
    return Table(frame, cells, decimal=decimal, date_order=date_order)


def read_table(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Return the typed frame of `load_table`."""
    return load_table(path, **options).frame
