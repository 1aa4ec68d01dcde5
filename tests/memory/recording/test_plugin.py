import subprocess
import sys

import pytest

from bug_hunter.core.errors import InputError
from bug_hunter.graph import load_graph
from bug_hunter.memory.recording import spool
from bug_hunter.memory.recording.spool import is_opted_in, opt_in, opt_out, pending_runs
from bug_hunter.testing.recording import record
from bug_hunter.testing.results import Frame, Origin, TestResult, TestRun
from support import cli

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "bug_hunter.memory.recording.plugin"]
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL2nR4"


@pytest.fixture
def project(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    test = "from shop import price\ndef test_price():\n    assert price()\n"
    repo.write({"shop.py": "def price():\n    return 1\n", "test_shop.py": test})
    return repo


def run_pytest(repo, *arguments):
    return subprocess.run([*PYTEST, *arguments], cwd=repo.path, capture_output=True, check=False)


def test_nothing_is_recorded_without_opting_in(project):
    assert run_pytest(project).returncode == 0
    assert not (project.path / ".bug-hunter").exists()
    opt_in(project.path)
    assert is_opted_in(project.path)
    opt_out(project.path)
    assert not is_opted_in(project.path)


@pytest.mark.clients  # slow
def test_an_xdist_run_is_one_run_and_scan_does_not_double_it(project):
    opt_in(project.path)
    run_pytest(project, "-p", "xdist.plugin", "-n", "1")
    record(project.path, PYTEST)
    (run,) = pending_runs(project.path)
    assert [(r.id, r.outcome) for r in run.results] == [("test_shop.py::test_price", "passed")]
    assert run.sources == load_graph(project.path).file_hashes
    assert list(pending_runs(project.path)) == []


def test_a_failure_reaches_the_memory_redacted(project):
    opt_in(project.path)
    project.write({"shop.py": f"def price():\n    raise KeyError('{TOKEN[:9]}' + '{TOKEN[9:]}')\n"})
    assert run_pytest(project).returncode == 1
    assert spool.waiting(project.path) == []
    assert "test_price" in cli("history", "shop.py::price", cwd=project.path).stdout
    stored = (path for path in (project.path / ".bug-hunter").rglob("*") if path.is_file())
    assert not any(TOKEN.encode() in path.read_bytes() for path in stored)


def test_a_run_waits_until_its_reader_has_finished_with_it(project):
    result = TestResult("t", "failed", "no", (Frame("a.py", 1, "f"),), "t.py", {"a.py": {1}})
    run = TestRun("one", 5.0, [result], 1, origin=Origin())
    spool.deposit(project.path, run, [])
    assert next(pending_runs(project.path)) == run
    assert list(pending_runs(project.path)) == [run]


def test_a_secret_parameter_does_not_reach_the_spool(project):
    spool.deposit(project.path, TestRun("one", 0, [TestResult(f"t[{TOKEN}]", "passed")]), [])
    (file,) = spool.waiting(project.path)
    assert TOKEN not in file.read_text()
    assert next(pending_runs(project.path)).results[0].id.startswith("t[")


@pytest.mark.parametrize("content", ["{", '{"format": 99}', "[]"])
def test_a_run_that_cannot_be_read_is_reported_and_kept(project, content):
    project.write({".bug-hunter/spool/1.json": content})
    with pytest.raises(InputError, match=r"1\.json"):
        list(pending_runs(project.path))
    assert len(spool.waiting(project.path)) == 1
