"""Text, tables and a progress bar for the terminal."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn


def printable(text: object) -> str:
    """Put text on one line, without the control codes that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", str(text))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def print_json(facts: dict[str, Any]) -> None:
    print(json.dumps(facts, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Lines are never wrapped or cut, so they can be searched."""
    lines = [[printable(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (text + " " * (w - cell_len(text)) for text, w in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())
    print()


@contextmanager
def progress_bar(n_steps: int) -> Iterator[Callable[[str], object]]:
    """Yield a function to call as each step begins. Only a terminal is shown the bar."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    columns = SpinnerColumn(), BarColumn(), TimeElapsedColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=n_steps + 1)
        yield lambda step: bar.update(task, description=step, advance=1)
