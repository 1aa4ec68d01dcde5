import pytest

from bug_hunter.core.files import open_output, read_regular_file, source_name


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (target := tmp_path / "verdict.json").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(target) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "old")]


def test_nothing_outside_the_checkout_is_read(repo, tmp_path):
    (tmp_path / "private").write_text("x")
    repo.write({"a.py": "a"})
    (repo.path / "link").symlink_to(tmp_path)
    assert read_regular_file(repo.path, "a.py") == b"a"
    for name in ("../private", "link/private", str(tmp_path / "private"), ".git/config", "a\0"):
        assert read_regular_file(repo.path, name) is None


def test_a_source_whose_name_is_not_utf8_can_be_named(tmp_path):
    assert source_name(tmp_path / "caf\udce9").endswith("caf\ufffd")
