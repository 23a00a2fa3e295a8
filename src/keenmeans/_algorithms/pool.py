"""Independent fits side by side, each on one thread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import Event
lazy from concurrent.futures import Future, ThreadPoolExecutor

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
    pool = ThreadPoolExecutor(n_threads - 1, initializer=kernels.halt_when, initargs=(halt,))
    try:
        return collect(_shared_with(pool, work, tasks))
    finally:
        halt.set()
        pool.shutdown(cancel_futures=True)


def _shared_with[Task, Result](
    pool: ThreadPoolExecutor, work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """This thread takes tasks while it waits: malloc keeps a heap for each thread that is added."""
    futures = [pool.submit(work, task) for task in tasks]
    offered = iter(range(len(tasks)))
    for index in range(len(tasks)):
        while not futures[index].done() and (at := next(offered, None)) is not None:
            if futures[at].cancel():
                futures[at] = Future()
                try:
                    futures[at].set_result(work(tasks[at]))
                except Exception as error:  # an earlier task's error comes first
                    futures[at].set_exception(error)
        yield futures[index].result()
