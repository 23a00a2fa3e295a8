import os
import signal
import stat
import subprocess
import sys

import pytest

from keenmeans._tables.writing.output import write_files


def test_a_failed_write_leaves_earlier_results_whole(tmp_path):
    def fail(path):
        path.write_text("half")
        raise OSError("disk full")

    (tmp_path / "a").write_text("earlier")
    writers = {tmp_path / "a": lambda path: path.write_text("new"), tmp_path / "b": fail}
    with pytest.raises(OSError, match="disk full"):
        write_files(writers, [], force=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "earlier"}


def test_the_input_is_safe_under_another_name(tmp_path):
    (tmp_path / "in").write_text("data")
    link = os.link if sys.platform == "win32" else os.symlink  # there a symlink needs a privilege
    link(tmp_path / "in", tmp_path / "link")
    with pytest.raises(ValueError, match="is the input"):
        write_files({tmp_path / "in": print}, [tmp_path / "link"], force=True)


def test_a_run_that_finishes_second_does_not_replace_the_first(tmp_path):
    def overtaken(path):
        path.write_text("second")
        write_files({tmp_path / "a": lambda draft: draft.write_text("first")}, [], force=False)

    with pytest.raises(ValueError, match="exists"):
        write_files({tmp_path / "a": overtaken}, [], force=False)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "first"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, mode):
    drafts = []
    (tmp_path / "a").touch()
    (tmp_path / "a").chmod(mode)
    write_files({tmp_path / "a": lambda draft: drafts.append(draft.stat())}, [], force=True)
    assert stat.S_IMODE(drafts[0].st_mode) == 0o600
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == mode


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_terminated_run_leaves_no_draft(tmp_path):
    script = (
        "import pathlib, signal\n"
        "from keenmeans._tables.writing.output import write_files\n"
        f"target = pathlib.Path({str(tmp_path)!r}, 'a')\n"
        "write_files({target: lambda _: signal.raise_signal(signal.SIGTERM)}, [], force=False)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGTERM
    assert os.listdir(tmp_path) == []


def test_the_programs_signal_handlers_are_put_back(tmp_path):
    before = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    write_files({tmp_path / "a": lambda draft: None}, [], force=False)
    assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == before
