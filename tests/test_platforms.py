"""What differs on Windows, and in a Python without the GIL."""

import json
import stat
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from keenmeans import KMeans
from keenmeans._cli import main
from keenmeans._kernels import runtime
from keenmeans._tables.writing.output import write_files

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def write_log(path, first=0):
    states = ["it's sent", "it's sent", "held"]
    lines = [
        f"C{i % 31},2024-03-{i % 28 + 1:02},{10 + i},{states[i % 3]}"
        for i in range(first, first + 90)
    ]
    path.write_text("\n".join(["customer,date,amount,Order status", *lines]))


@windows_only
def test_a_file_that_is_open_or_read_only_stops_the_run_before_any_is_replaced(tmp_path):
    targets = [tmp_path / "a", tmp_path / "b"]
    write_files(dict.fromkeys(targets, lambda draft: draft.write_text("old")), [], force=False)
    writers = dict.fromkeys(targets, lambda draft: draft.write_text("new"))
    with targets[1].open(), pytest.raises(ValueError, match="b is open in another program"):
        write_files(writers, [], force=True)
    targets[1].chmod(stat.S_IREAD)
    with pytest.raises(ValueError, match="b is read-only"):
        write_files(writers, [], force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


@windows_only
def test_wildcards_are_expanded_and_a_printed_option_can_be_pasted(tmp_path, capsys):
    write_log(tmp_path / "log1.csv")
    write_log(tmp_path / "log2.csv", first=90)
    assert main(["rfm", str(tmp_path / "log1.csv"), "--out", str(tmp_path / "out")]) == 1
    option = capsys.readouterr().err.partition("as in ")[2].partition(", or give")[0]
    command = f'"{sys.executable}" -m keenmeans rfm log*.csv --out out --json {option}'
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(done.stdout)["revenue"]["total"] == sum(range(10, 190))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="has a GIL")
@pytest.mark.parametrize("name", runtime.instruction_sets())
def test_the_kernels_leave_the_gil_off(run_python, name):
    code = """
        import sys
        from keenmeans._kernels import intervals, kernels
        print(sys._is_gil_enabled())
    """
    assert run_python(code, KEENMEANS_ISA=name) == "False"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_threads_that_start_together_on_new_centres_get_exact_labels(random, form):
    """Each round races to prepare the centres, to replace the old ones and to borrow scratch."""
    X, rounds = random.normal(size=(8, 24)), random.normal(size=(150, 40, 24))
    expected = [oracle.nearest(X, centers)[0] for centers in rounds]
    model, upcoming = KMeans.from_centers(rounds[0].copy()), iter(rounds)

    def edit():
        model.cluster_centers_[:] = next(upcoming)

    together = Barrier(4, edit, timeout=120)  # only to end a deadlock

    def ask(_):
        rows, found = form(X), []
        for _ in rounds:
            together.wait()
            found.append([model.predict(rows) for _ in range(5)])
        return np.swapaxes(found, 0, 1)

    with ThreadPoolExecutor(4) as pool:
        for found in np.concatenate(list(pool.map(ask, range(4)))):
            assert_array_equal(found, expected)
