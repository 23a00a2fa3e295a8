"""Tasks side by side, which the calling thread shares."""

import threading
import time

import pytest

from keenmeans._algorithms.pool import run_each


def test_each_task_runs_once_and_results_keep_their_order():
    ran, reports = [], []

    def work(task):
        time.sleep(0.002)
        ran.append((task, threading.get_ident()))
        return -task

    results = run_each(work, range(40), 3, lambda done, total: reports.append((done, total)))
    assert results == [-task for task in range(40)]
    assert sorted(task for task, _ in ran) == list(range(40))
    assert len({thread for _, thread in ran}) <= 3
    assert reports == [(done, 40) for done in range(1, 41)]


def test_the_error_is_that_of_the_first_task_to_fail_in_order():
    def work(task):
        time.sleep(0.05 if task == 0 else 0)
        raise ValueError(f"task {task}")

    with pytest.raises(ValueError, match="task 0"):
        run_each(work, range(6), 2)
