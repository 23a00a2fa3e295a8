"""Calls in a fresh process, which for a peer may run another Python: the one in $PEERS_PYTHON.

That Python may be older than ours. So this module, and those that a peer's process loads from here,
keep to Python 3.13's syntax and import only NumPy and the standard library.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


class CallError(Exception):
    """The last line that a failed process wrote, or else its exit status."""


def call_in(python: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """The function must belong to an importable module, and so not to the running script."""
    environment = dict(os.environ)
    if python != sys.executable:  # our path may hold modules compiled for our Python
        environment.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as folder:
        parcel = Path(folder, "call.pickle")
        parcel.write_bytes(pickle.dumps((function, arguments)))
        command = [python, "-m", __spec__.name, parcel]
        try:
            done = subprocess.run(
                command, cwd=ROOT, env=environment, capture_output=True, text=True
            )
        except OSError as error:
            raise CallError(f"cannot start {python}: {error.strerror}") from error
        if done.returncode:
            last_line = done.stderr.strip().rpartition("\n")[2]
            raise CallError(last_line or f"exit status {done.returncode}")
        return pickle.loads(parcel.read_bytes())


def _try_import(module: str) -> str | None:
    try:
        import_module(module)
    except Exception as error:  # a broken binary package may raise anything
        return " ".join(f"{type(error).__name__}: {error}".split())
    return None


@cache
def find_python(module: str) -> tuple[str | None, str]:
    """The first of $PEERS_PYTHON and this Python that loads a peer, and why any did not."""
    peers = os.environ.get("PEERS_PYTHON")
    reasons = []
    for place, python in [("$PEERS_PYTHON", peers), ("this Python", sys.executable)]:
        if python:
            python = os.path.abspath(python) if os.sep in python else python
            try:
                reason = call_in(python, _try_import, module)
            except CallError as error:
                reason = str(error)
            if reason is None:
                return python, "; ".join(reasons)
            reasons.append(f"in {place}, {reason}")
    return None, "; ".join(reasons)


def load_here(module: str) -> Any:
    """A peer that must share our process; if it does not load, say why and return None."""
    if reason := _try_import(module):
        print(f"Could not load {module}: {reason}.", file=sys.stderr)
        return None
    return sys.modules[module]


if __name__ == "__main__":
    parcel = Path(sys.argv[1])
    function, arguments = pickle.loads(parcel.read_bytes())
    parcel.write_bytes(pickle.dumps(function(*arguments)))
