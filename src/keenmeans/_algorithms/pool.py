"""Independent fits side by side, each on one thread."""

from collections.abc import Callable, Sequence
from threading import Event
lazy from concurrent.futures import ThreadPoolExecutor

from .._kernels import kernels


def run_each[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task], n_threads: int
) -> list[Result]:
    """The results in order. The first task to fail, or Ctrl-C, stops the others."""
    if n_threads == 1 or len(tasks) < 2:
        return [work(task) for task in tasks]
    halt = Event()
    with ThreadPoolExecutor(n_threads, initializer=kernels.halt_when, initargs=(halt,)) as pool:
        try:
            return list(pool.map(work, tasks))
        finally:
            halt.set()
