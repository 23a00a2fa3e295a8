"""Write results whole or not at all, and never over something that should be kept."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from uuid import uuid4

from keenmeans._tables.messages import Option, Refusal

SEGMENTS_FILE, MODEL_FILE, REPORT_FILE = RESULT_FILES = "segments.csv", "model.json", "report.html"


def check_targets(targets: Iterable[Path], inputs: Iterable[Path | None], *, force: bool) -> None:
    """Refuse to write over an input, or over anything else without `force`."""
    kept = [path for path in inputs if path is not None and path.exists()]
    for target in targets:
        if blocker := next((p for p in target.parents if p.exists() and not p.is_dir()), None):
            raise Refusal(t"{blocker} is a file, not a folder: choose another {Option.OUT}")
        if not target.exists():
            continue
        if any(target.samefile(path) for path in kept):
            raise Refusal(
                t"{target} is the input and is never overwritten: choose another {Option.OUT}"
            )
        if not target.is_file():
            raise Refusal(t"{target} is not a regular file: choose another {Option.OUT}")
        if not force:
            raise Refusal(
                t"{target} exists: pass {Option.FORCE} to replace it, "
                t"or choose another {Option.OUT}"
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
