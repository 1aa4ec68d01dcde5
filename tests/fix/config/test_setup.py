import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.errors import InputError
from bug_hunter.fix.config import load_fix_config


@pytest.fixture
def path(repo):
    repo.write({"pyproject.toml": "[tool.ruff]\n"})
    return repo.path / "bug-hunter.yaml"


def setup(path, *flags):
    return main(["setup", "--repo", str(path.parent), *flags])


def test_a_new_file_is_approved_and_says_what_was_detected(path, capsys):
    detected = load_fix_config(path.parent)
    assert setup(path) == 0
    written = load_fix_config(path.parent)
    written.require_approval(trusted=False)
    assert (written.quality_checks, written.tests) == (detected.quality_checks, detected.tests)
    assert "python -m pytest" in capsys.readouterr().err
    assert (setup(path), path.read_bytes()) == (0, written.source)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_an_existing_file_keeps_its_bytes_and_is_not_approved_unread(path, encoding):
    old = "# für uns\r\nthreshold:   0.7  # tuned\r\ntest_command: make test".encode(encoding)
    path.write_bytes(old)
    assert setup(path) == 0
    assert path.read_bytes().startswith(old)
    assert "\n" not in path.read_bytes().decode(encoding).replace("\r\n", "")
    assert load_fix_config(path.parent).review.threshold == 0.7
    config = load_fix_config(path.parent)
    assert [each.command for each in config.tests] == ["make test"]
    with pytest.raises(InputError, match="not approved"):
        config.require_approval(trusted=False)


@pytest.mark.parametrize("old", ["{threshold: 0.7}\n", "threshold: [\n"])
def test_a_file_that_cannot_be_extended_is_left_alone(path, old):
    path.write_text(old)
    assert (setup(path), path.read_text()) == (2, old)


def test_a_link_is_not_written_through(path, tmp_path):
    path.symlink_to(tmp_path / "elsewhere.yaml")
    assert setup(path) == 2
    assert not (tmp_path / "elsewhere.yaml").exists()


def test_a_dry_run_only_prints(path, capsys):
    assert setup(path, "--dry-run") == 0
    assert "quality_checks:" in capsys.readouterr().out
    assert not path.exists()


def test_a_dry_run_says_when_it_finds_no_tests(repo, capsys):
    repo.write({"main.c": ""})
    assert setup(repo.path / "bug-hunter.yaml", "--dry-run") == 0
    assert "No test command was detected" in capsys.readouterr().err
