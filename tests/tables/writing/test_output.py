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
    (tmp_path / "link").symlink_to(tmp_path / "in")
    with pytest.raises(ValueError, match="is the input"):
        write_files({tmp_path / "in": print}, [tmp_path / "link"], force=True)
