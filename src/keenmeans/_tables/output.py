"""Write results whole or not at all, and never over something that should be kept."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

if TYPE_CHECKING:
    import pandas as pd

SEGMENTS_FILE, MODEL_FILE, REPORT_FILE = RESULT_FILES = "segments.csv", "model.json", "report.html"

# What a spreadsheet would evaluate, and the signed numbers among those, which are harmless.
_FORMULA = r"\s*[-+=@\t\r" + "\uff0b\uff0d\uff1d\uff20]"
_SIGNED_NUMBER = r" *[-+\d .,'%$€£¥" + "\u00a0\u202f]*" + r"([eE][-+]?\d+)? *"
_ARITHMETIC = r".*\d[ .,%]*[-+]"


def check_targets(targets: Iterable[Path], inputs: Iterable[Path | None], *, force: bool) -> None:
    """Refuse to write over an input, or over anything else without `force`."""
    kept = [path for path in inputs if path is not None and path.exists()]
    for target in targets:
        if blocker := next((p for p in target.parents if p.exists() and not p.is_dir()), None):
            raise ValueError(f"{blocker} is a file, not a folder: choose another --out")
        if not target.exists():
            continue
        if any(target.samefile(path) for path in kept):
            raise ValueError(
                f"{target} is the input and is never overwritten: choose another --out"
            )
        if not target.is_file():
            raise ValueError(f"{target} is not a regular file: choose another --out")
        if not force:
            raise ValueError(
                f"{target} exists: pass --force to replace it, or choose another --out"
            )


def write_files(
    writers: Mapping[Path, Callable[[Path], object]], inputs: Iterable[Path | None], *, force: bool
) -> None:
    """Run each writer on a temporary file, and move them into place once all have succeeded."""
    check_targets(writers, inputs, force=force)
    drafts = {target: target.with_name(f".{uuid4().hex}.part") for target in writers}
    try:
        for target, write in writers.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            write(drafts[target])
        for target, draft in drafts.items():
            os.replace(draft, target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """Write a table in which text that a spreadsheet would run is marked as text."""
    header = _inert(frame.columns.to_series().astype("str")).tolist()
    safe = frame.assign()
    all_ascii = all(name.isascii() for name in header)
    for name in frame.columns:
        if frame[name].dtype.kind not in "biufmM":
            safe[name] = text = _inert(frame[name].astype("str"))
            all_ascii = all_ascii and bool(text.dropna().str.isascii().all())
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark. CRLF is RFC 4180's
    # line end, and makes the csv module quote a cell that holds either character.
    encoding = "utf-8" if all_ascii else "utf-8-sig"
    safe.to_csv(path, index=False, header=header, encoding=encoding, lineterminator="\r\n")


def _inert(text: "pd.Series") -> "pd.Series":
    live = text.str.match(_FORMULA, na=False).to_numpy(dtype=bool, copy=True)
    suspects = text[live]
    number = suspects.str.fullmatch(_SIGNED_NUMBER) & ~suspects.str.match(_ARITHMETIC)
    live[live] = ~number.to_numpy(dtype=bool)
    return text.where(~live, ("'" + text).array) if live.any() else text
