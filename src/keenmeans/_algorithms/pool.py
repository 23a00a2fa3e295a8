"""Independent fits side by side, each on one thread."""

from collections.abc import Callable, Iterable, Sequence
from threading import Event
lazy from concurrent.futures import ThreadPoolExecutor

from .._kernels import kernels


def run_each[Task, Result](
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    n_threads: int,
    report: Callable[[int, int], None] | None = None,
) -> list[Result]:
    """The results in order. The first task to fail, or Ctrl-C, stops the others.

    `report` is called in this thread, with the number of tasks done and of all.
    """

    def collect(results: Iterable[Result]) -> list[Result]:
        found = []
        for result in results:
            found.append(result)
            if report:
                report(len(found), len(tasks))
        return found

    if n_threads == 1 or len(tasks) < 2:
        return collect(map(work, tasks))
    halt = Event()
    pool = ThreadPoolExecutor(n_threads, initializer=kernels.halt_when, initargs=(halt,))
    try:
        return collect(pool.map(work, tasks))
    finally:
        halt.set()
        pool.shutdown(cancel_futures=True)
