"""Work on the columns of a long table side by side. Arrow and NumPy release the GIL."""

from collections.abc import Callable, Iterable

from keenmeans._algorithms.pool import run_each
from keenmeans._kernels import thread_count

_LONG = 100_000  # rows; a shorter column takes about a millisecond, less than starting threads
_MOST_THREADS = 4  # each holds a few copies of its column


def each_column[Column, Result](
    work: Callable[[Column], Result], columns: Iterable[Column], n_rows: int
) -> list[Result]:
    n_threads = min(thread_count(None), _MOST_THREADS) if n_rows >= _LONG else 1
    return run_each(work, list(columns), n_threads)
