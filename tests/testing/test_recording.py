import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.testing.recording import record
from bug_hunter.testing.results import Frame

pytestmark = pytest.mark.clients  # many runs of pytest

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL2nR4"
SHOP = "def total(prices):\n    return sum(prices) / len(prices)\n"
TESTS = """\
from shop import total

def test_two():
    assert total([1, 3]) == 2

def test_none():
    assert total([]) == 0
"""


@pytest.fixture(autouse=True)
def bare_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def by_name(run):
    return {result.id.rpartition("::")[2]: result for result in run.results}


def test_every_kind_of_outcome_is_recorded(repo, capfd):
    repo.write({"shop.py": SHOP, "test_broken.py": "import shop\nimport absent_module\n"})
    repo.write({"test_shop.py": TESTS + f"""
import os, pathlib, pytest, unittest
state = []

@pytest.fixture
def basket():
    return total([])

def test_fixture(basket): pass

@pytest.mark.skip
def test_skipped(): pass

def test_secret():
    raise ValueError("token {TOKEN}")

def test_environment():
    assert "BUG_HUNTER_RECORDER" not in os.environ and "PYTEST_PLUGINS" not in os.environ

def test_pollutes():
    state.append(1)

def test_victim():
    assert not state

def test_flaky():
    marker = pathlib.Path("ran")
    first = not marker.exists()
    marker.touch()
    assert not first

class Old(unittest.TestCase):
    def test_unittest(self):
        self.assertEqual(total([4]), 5)
"""})  # fmt: skip
    run = record(repo.path, [*PYTEST, "--continue-on-collection-errors"])
    results = by_name(run)
    assert {name: result.outcome for name, result in results.items()} == {
        **dict.fromkeys(["test_two", "test_environment", "test_pollutes"], "passed"),
        **dict.fromkeys(["test_broken.py", "test_none", "test_fixture", "test_secret"], "failed"),
        **dict.fromkeys(["test_victim", "test_unittest"], "failed"),
        "test_skipped": "skipped",
        "test_flaky": "flaky",
    }
    assert (run.exit_status, run.problem) == (1, "")
    assert results["test_none"].frames == (
        Frame("test_shop.py", 7, "test_none"),
        Frame("shop.py", 2, "total"),
    )
    assert results["test_fixture"].frames[-1].function == "total"
    assert results["test_broken.py"].frames == (Frame("test_broken.py", 2, "<module>"),)
    assert "ModuleNotFoundError" in results["test_broken.py"].message
    assert "passes alone" in results["test_victim"].message
    assert "ValueError" in results["test_secret"].message
    assert TOKEN not in repr(run)
    assert results["test_two"].lines["shop.py"] == results["test_unittest"].lines["shop.py"] == {2}
    assert ("test_shop.py", 7, "shop.py", 2) in run.edges
    captured = capfd.readouterr()
    assert captured.out == ""
    assert "3 passed" in captured.err


UNITTESTS = """\
import os, unittest
from shop import total

class Totals(unittest.TestCase):
    def test_two(self):
        self.assertEqual(total([1, 3]), 2)
        self.assertNotIn("BUG_HUNTER_RECORDER", os.environ)

    def test_rows(self):
        for prices in ([2], []):
            with self.subTest(prices):
                total(prices)

    @unittest.skip("later")
    def test_skipped(self): pass

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no database")

    def test_never(self): pass
"""


def test_unittest_is_recorded_and_traced_with_its_output_unchanged(repo, capfd):
    repo.write({"shop.py": SHOP, "test_shop.py": UNITTESTS, "test_broken.py": "import absent\n"})
    command = [sys.executable, "-m", "unittest", "-v"]
    plain = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=False)
    run = record(repo.path, command)
    assert {result.id: (result.outcome, result.cause) for result in run.results} == {
        "test_broken.py": ("failed", "load"),
        "test_shop.py::Totals::test_rows": ("failed", "test"),
        "test_shop.py::Totals::test_skipped": ("skipped", "test"),
        "test_shop.py::Totals::test_two": ("passed", "test"),
        "test_shop.py::Unready::setUpClass": ("failed", "setup"),
    }
    assert (run.exit_status, run.problem) == (1, "")
    assert by_name(run)["test_rows"].frames[-1] == Frame("shop.py", 2, "total")
    assert "ModuleNotFoundError" in by_name(run)["test_broken.py"].message
    assert [trace.test for trace in run.traces.failures] == ["test_shop.py::Totals::test_rows"]
    assert run.traces.passing == 1
    assert capfd.readouterr().err.partition("\nRan ")[0] == plain.stderr.partition("\nRan ")[0]


def test_a_file_named_as_django_names_it_is_traced_as_test_code(repo):
    repo.write({"shop.py": SHOP, "tests.py": UNITTESTS})
    traces = record(repo.path, [sys.executable, "-m", "unittest"]).traces
    assert {traces.functions[fact.function].file for fact in traces.facts} == {"shop.py"}


TRIAL_TESTS = """\
from twisted.trial.unittest import TestCase
from shop import total

class Totals(TestCase):
    def test_two(self):
        self.assertEqual(total([1, 3]), 2)

    def test_none(self):
        total([])
"""


@pytest.mark.parametrize("runner", ["unittest", "twisted.trial"])
def test_a_twisted_test_that_fails_still_fails(repo, runner):
    repo.write({"shop.py": SHOP, "test_shop.py": TRIAL_TESTS})
    run = record(repo.path, [sys.executable, "-m", runner, "test_shop"])
    outcomes = [by_name(run)[name].outcome for name in ("test_two", "test_none")]
    assert (outcomes, run.exit_status) == (["passed", "failed"], 1)
    assert by_name(run)["test_none"].frames[-1] == Frame("shop.py", 2, "total")


@pytest.mark.parametrize("is_current", [True, False])
def test_an_installed_copy_is_the_projects_code_if_it_has_the_same_text(repo, is_current):
    installed = ".tox/py/lib/site-packages"
    repo.write({"src/shop.py": SHOP, f"{installed}/shop.py": SHOP + ("" if is_current else "#")})
    repo.write({"test_shop.py": TESTS})
    run = record(repo.path, ["env", f"PYTHONPATH={installed}", *PYTEST])
    (failure,) = run.failures
    assert failure.outside_code == ("" if is_current else "src/shop.py")
    assert ("src/shop.py" in failure.lines) == is_current


def test_the_projects_own_sitecustomize_still_runs(repo):
    test = "import sys, unittest\nclass T(unittest.TestCase):\n    def test(self): sys.marked\n"
    repo.write({"site/sitecustomize.py": "import sys\nsys.marked = 1\n", "test_a.py": test})
    run = record(repo.path, ["env", "PYTHONPATH=site", sys.executable, "-m", "unittest"])
    assert [result.outcome for result in run.results] == ["passed"]


def test_a_conftest_that_cannot_be_imported_is_a_failure(repo):
    repo.write({"conftest.py": "import shop\n", "shop.py": "x = 1\ndef (:\n"})
    run = record(repo.path, PYTEST)
    (failure,) = run.failures
    assert (failure.id, failure.frames[-1][:2], run.problem) == ("conftest.py", ("shop.py", 2), "")


def test_a_crash_keeps_earlier_results_and_names_the_test(repo):
    repo.write({"test_a.py": "import os\ndef test_ok(): pass\ndef test_dies(): os._exit(0)\n"})
    run = record(repo.path, PYTEST)
    assert [result.outcome for result in run.results] == ["passed", "failed"]
    assert "died in test_a.py::test_dies" in run.problem


def test_a_command_that_records_nothing_is_not_green(repo):
    with pytest.raises(IncompleteError, match="nothing was recorded"):
        record(repo.path, [sys.executable, "-c", "pass"])
    with pytest.raises(InputError, match="cannot run no-such-program"):
        record(repo.path, ["no-such-program"])
    assert record(repo.path, PYTEST).problem == "pytest found no tests"


def test_xdist_gives_the_same_results_and_evidence(repo):
    repo.write({"shop.py": SHOP, "test_shop.py": TESTS})
    run = record(repo.path, [*PYTEST, "-p", "xdist.plugin", "-n", "2"])
    assert sorted(result.outcome for result in run.results) == ["failed", "passed"]
    assert run.failures[0].frames[-1] == Frame("shop.py", 2, "total")
    assert [trace.test for trace in run.traces.failures] == ["test_shop.py::test_none"]


def covered_arcs(folder):
    with closing(sqlite3.connect(folder / ".coverage")) as data:
        query = "SELECT path, fromno, tono FROM arc JOIN file ON file.id = file_id"
        return sorted(data.execute(query))


@pytest.mark.parametrize(
    "measured",
    [
        [sys.executable, "-m", "coverage", "run", "--branch", "--source=.", *PYTEST[1:]],
        [*PYTEST, "-p", "pytest_cov.plugin", "--cov=.", "--cov-branch"],
    ],
    ids=["coverage.py", "pytest-cov"],
)
def test_coverage_and_reports_are_as_without_recording(repo, measured):
    repo.write({"shop.py": SHOP, "test_shop.py": TESTS})
    subprocess.run(measured, cwd=repo.path, capture_output=True, check=False)
    plain = covered_arcs(repo.path)
    (repo.path / ".coverage").unlink()
    run = record(repo.path, [*measured, "--junitxml=report.xml"])
    assert run.traces.failures
    assert covered_arcs(repo.path) == plain != []
    assert 'tests="2"' in (repo.path / "report.xml").read_text()


def test_a_debugger_still_steps(repo):
    test = "from shop import total\ndef test_stop():\n    breakpoint()\n    assert total([7])\n"
    repo.write({"shop.py": SHOP, "test_shop.py": test})
    program = (
        "import json, pathlib, sys; from bug_hunter.testing.recording import record;"
        "print(record(pathlib.Path.cwd(), json.loads(sys.argv[1])).results[0].outcome)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, json.dumps(PYTEST)],
        cwd=repo.path,
        input="b shop.py:2\nc\np prices * 2\nc\n",
        capture_output=True,
        text=True,
        check=True,
    )
    assert "[7, 7]" in done.stderr
    assert done.stdout == "passed\n"


def other_pythons():
    """The oldest and the newest CPython from 3.8 on that is on PATH or that pyenv holds."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*/bin")]
    found = {
        int(path.suffix[1:]): path
        for folder in folders
        if folder.name != "shims"  # These exist for versions that they refuse to run.
        for path in folder.glob("python3.*")
        if path.suffix[1:].isdecimal() and int(path.suffix[1:]) >= 8
    }
    ends = {min(found), max(found)} - {sys.version_info.minor} if found else ()
    return [pytest.param(found[minor], minor, id=f"3.{minor}") for minor in sorted(ends)]


@pytest.mark.parametrize(("base", "minor"), other_pythons())
def test_other_pythons_record_without_bug_hunter(repo, tmp_path, base, minor):
    subprocess.run([base, "-m", "venv", tmp_path / "venv"], check=True)
    python = str(tmp_path / "venv/bin/python")
    subprocess.run([python, "-m", "pip", "install", "--quiet", "pytest"], check=True)
    repo.write({"shop.py": SHOP, "test_shop.py": TESTS})
    # A passing run is never traced, so what it entered can only come from sys.monitoring.
    (passed,) = record(repo.path, [python, *PYTEST[1:], "-k", "two"]).results
    assert passed.lines.get("shop.py") == ({2} if minor >= 12 else None)
    run = record(repo.path, [python, *PYTEST[1:]])
    assert [result.lines["shop.py"] for result in run.results] == [{2}, {2}]
    assert run.traces.failures
