"""Write results whole or not at all, and never over something that should be kept."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from keenmeans._tables.messages import Option, Refusal

if sys.platform != "win32":
    import fcntl

# What `kill`, a scheduler or a closed terminal sends. Python runs no `finally` block for these.
ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
SEGMENTS_FILE, MODEL_FILE, REPORT_FILE = RESULT_FILES = "segments.csv", "model.json", "report.html"


def result_files(format: str) -> tuple[str, str, str]:
    """The names of the rows, the model and the report."""
    if format not in ("csv", "xlsx"):
        raise Refusal(t"{Option.FORMAT} takes 'csv' or 'xlsx', not {format!r}")
    return f"segments.{format}", MODEL_FILE, REPORT_FILE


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
        if sys.platform == "win32":
            _check_replaceable(target)


def _check_replaceable(target: Path) -> None:
    """Windows replaces no file that is read-only, or that a program such as Excel has open."""
    if not os.access(target, os.W_OK):
        raise Refusal(t"{target} is read-only: choose another {Option.OUT}")
    try:
        target.rename(target)
    except PermissionError:
        raise Refusal(
            t"{target} is open in another program, or protected: close it, "
            t"or choose another {Option.OUT}"
        ) from None


def write_files(
    writers: Mapping[Path, Callable[[Path], object]], inputs: Iterable[Path | None], *, force: bool
) -> None:
    """Run each writer on a temporary file, and move them into place once all have succeeded."""
    inputs = list(inputs)
    check_targets(writers, inputs, force=force)
    drafts = {target: target.with_name(f".{uuid4().hex}.part") for target in writers}

    def discard() -> None:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)

    def end(number: int) -> None:
        discard()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with _handling(end, [n for n in ENDING_SIGNALS if signal.getsignal(n) is signal.SIG_DFL]):
        try:
            for target, write in writers.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                # The file to be replaced may be private, so its draft is until it is whole.
                drafts[target].touch(0o600 if target.exists() else 0o666, exist_ok=False)
                write(drafts[target])
            with _locked({target.parent.resolve() for target in drafts}), _uninterrupted():
                check_targets(drafts, inputs, force=force)  # another run may have finished since
                for target, draft in drafts.items():
                    _copy_permissions(target, draft)
                for target, draft in drafts.items():
                    # Windows has no lock here, but its rename never replaces a file.
                    (os.replace if force else os.rename)(draft, target)
        finally:
            discard()


def _copy_permissions(target: Path, draft: Path) -> None:
    if not target.exists():
        return
    if sys.platform != "win32":
        old = target.stat()
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(draft, owner, group)
    with suppress(PermissionError):  # FAT and some shares have no modes
        shutil.copymode(target, draft)


@contextmanager
def _locked(folders: set[Path]) -> Iterator[None]:
    """Keep other runs out of `folders`. Locking a folder itself leaves no lock file behind."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            for folder in sorted(folders):
                with suppress(OSError):  # some network file systems cannot lock
                    handle = os.open(folder, os.O_RDONLY)
                    stack.callback(os.close, handle)
                    fcntl.flock(handle, fcntl.LOCK_EX)
        yield


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off signals, so that files of two runs are never left side by side."""
    received: list[int] = []
    try:
        with _handling(received.append, [*ENDING_SIGNALS, signal.SIGINT]):
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


@contextmanager
def _handling(handle: Callable[[int], object], numbers: list[int]) -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # no other may set handlers
            for number in numbers:
                if signal.getsignal(number) is not None:  # one set from C cannot be put back
                    before = signal.signal(number, lambda number, _: handle(number))
                    stack.callback(signal.signal, number, before)
        yield
