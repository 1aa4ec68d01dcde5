"""Chosen tests under each real runner: what ran, how it failed, and the line that reruns it."""

import json
import subprocess
from typing import NamedTuple

import pytest

from bug_hunter.testing.checkout import UncommittedCopies
from bug_hunter.testing.environment import SharedDependencies
from bug_hunter.testing.suites import Suites, files_in
from support.web_shop import PACKAGES


class Project(NamedTuple):
    files: dict[str, str]
    file: str  # it has the tests `good`, `bad` and `other`, which leaves a mark if it runs
    bad: str  # the id of that test
    causes: dict[str, str]  # a test to choose, and how it fails
    hang: str
    spellings: tuple[str, ...] = ()  # other ways to name `bad`


UNITTEST = {
    "tests/__init__.py": "",
    "tests/test_a.py": """import unittest
class T(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self): self.assertEqual(5, 6)
    def test_other(self): open("mark", "w").close()
    def test_hang(self):
        while True: pass
class Fixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_it(self): pass
""",
    "tests/test_broken.py": "import unittest, missing\n",
}
PYTHON = Project(
    UNITTEST,
    "tests/test_a.py",
    "tests/test_a.py::T::test_bad",
    {"tests/test_a.py::Fixture::test_it": "setup", "tests/test_broken.py::test_x": "load"},
    "tests/test_a.py::test_hang",
    ("tests/test_a.py::test_bad", "./tests/test_a.py::T.test_bad", "tests.test_a.T.test_bad"),
)
TOX = "[testenv]\nskip_install = true\ncommands = python -m unittest {posargs}\n"
SPECS = """
describe("sum (a+b)", () => {
  it("good", () => {});
  it("bad", () => { assert.equal(5, 6); });
  it("other", () => { fs.writeFileSync("mark", ""); });
  it("hang", () => { for (;;); });
  it("slow", SLOW);
});
describe("fixture", () => {
  beforeEach(async () => { await null; throw new Error("no database"); });
  it("uses it", () => {});
});
"""
WAIT = "() => new Promise((done) => setTimeout(done, 900))"


def javascript(script, slow, imports=""):
    head = f'const assert = require("node:assert"), fs = require("node:fs");\n{imports}'
    files = {
        "package.json": json.dumps({"scripts": {"test": "exit 1 && npm run unit", "unit": script}}),
        "t/a.test.js": head + SPECS.replace("SLOW", slow),
        "t/broken.test.js": f'{head}require("./missing");\n',
    }
    causes = {
        "t/a.test.js::uses it": "setup",
        "t/a.test.js::slow": "hang",
        "t/broken.test.js::x": "load",
    }
    bad = "t/a.test.js::sum (a+b) > bad"
    return Project(files, "t/a.test.js", bad, causes, "t/a.test.js::hang", ("t/a.test.js::bad",))


GO = {
    "go.mod": "module example.com/m\ngo 1.21\n",
    "a/a_test.go": """package a
import ("os"; "testing")
func TestGood(t *testing.T) {}
func TestBad(t *testing.T) {
    t.Run("one row", func(t *testing.T) { t.Fatal(5, 6) })
    t.Run("other", func(t *testing.T) { os.Create("../mark") })
}
func TestHang(t *testing.T) { for {} }
""",
    "broken/b_test.go": 'package b\nimport "testing"\nfunc TestX(t *testing.T) { missing() }\n',
    "setup/s_test.go": 'package s\nimport "testing"\nfunc TestX(t *testing.T) {}\n'
    'func TestMain(m *testing.M) { panic("no database") }\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "mod cart;\n",
    "src/cart.rs": """#[cfg(test)] mod tests {
    #[test] fn good() {}
    #[test] fn bad() { assert_eq!(5, 6) }
    #[test] fn bad_other() { std::fs::write("mark", "").unwrap() }
    #[test] fn hang() { loop {} }
}""",
    "tests/broken.rs": "#[test] fn x() { missing() }\n",
}
PROJECTS = {
    "pytest": PYTHON._replace(files=UNITTEST | {"pytest.ini": "[pytest]\nfilterwarnings = error"}),
    "unittest": PYTHON,
    "tox": PYTHON._replace(files=UNITTEST | {"tox.ini": TOX}),
    "jest": javascript("jest t", f"{WAIT}, 50"),
    "vitest": javascript("vitest --globals", f"{WAIT}, 50"),
    "node": javascript(
        "node --test t/*.js",
        f"{{ timeout: 50 }}, {WAIT}",
        'const { describe, it, beforeEach } = require("node:test");\n',
    ),
    "mocha": javascript("mocha -t 200 -R dot t/*.js", WAIT),
    "jasmine": javascript("jasmine t/*.js", f"{WAIT}, 50"),
    "go": Project(
        GO,
        "a/a_test.go",
        "example.com/m/a::TestBad/one_row",
        {"broken/b_test.go::TestX": "load", "setup/s_test.go::TestX": "setup"},
        "a/a_test.go::TestHang",
        ("a/a_test.go::TestBad/one row", "./a::TestBad/one_row"),
    ),
    "cargo": Project(
        RUST,
        "src/cart.rs",
        "src/cart.rs::tests::bad",
        {"tests/broken.rs::x": "load"},
        "src/cart.rs::hang",
        ("src/cart.rs::bad", "src/lib.rs::cart::tests::bad", "src/cart.rs::cart::tests::bad"),
    ),
}


@pytest.fixture(params=PROJECTS)
def project(request, repo, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    chosen = PROJECTS[request.param]
    repo.commit(chosen.files)
    if "package.json" in chosen.files:
        (repo.path / "node_modules").symlink_to(PACKAGES)
    if "tox.ini" in chosen.files:
        subprocess.run(["tox", "-qq", "-e", "py3", "--notest"], cwd=repo.path, check=True)
    (suite,) = suites_of(repo).for_files(repo.path, [chosen.file])
    assert suite.runner == request.param
    return chosen


def suites_of(repo):
    return Suites(repo.path, SharedDependencies(repo.path).environment)


@pytest.mark.clients
def test_one_test_runs_alone_however_it_is_named(repo, project):
    suites = suites_of(repo)
    for test in (project.bad, *project.spellings):
        (result,) = suites.run_tests(repo.path, [test]).values()
        assert (result.id, result.file) == (project.bad, project.file)
        assert (result.outcome, result.cause, result.outside_code) == ("failed", "test", "")
        assert "5" in result.output
        assert str(repo.path) not in result.output
    line = suites.rerun_command(repo.path, [project.bad])
    env = SharedDependencies(repo.path).environment(repo.path)
    rerun = subprocess.run(
        line, shell=True, cwd=repo.path, env=env, capture_output=True, check=False
    )
    assert rerun.returncode
    assert b"bad" in rerun.stdout.lower() + rerun.stderr
    assert not (repo.path / "mark").exists()


@pytest.mark.clients
def test_a_failure_says_how_it_came_about(repo, project):
    suites = suites_of(repo)
    for test, cause in project.causes.items():
        results = suites.run_tests(repo.path, [test]).values()
        failures = [each for each in results if each.outcome == "failed"]
        assert {each.cause for each in failures} == {cause}, results
        assert {"load": "missing", "setup": "no database", "hang": ""}[cause] in failures[0].output


@pytest.mark.clients
def test_a_test_that_never_ends_is_a_hang(repo, project):
    (result,) = suites_of(repo).run_tests(repo.path, [project.hang], seconds=6).values()
    assert (result.outcome, result.cause, result.file) == ("failed", "hang", project.file)


@pytest.mark.clients
def test_a_file_runs_under_the_config_that_includes_it(repo):
    scripts = {"test": "vitest", "test:slow": "vitest -c slow.config.mjs"}
    config = "export default {test: {globals: true, include: ['%s/*']}}"
    repo.commit(
        {
            "package.json": json.dumps({"scripts": scripts}),
            "vitest.config.mjs": config % "unit",
            "slow.config.mjs": config % "slow",
            "slow/a.test.js": 'it("works", () => {})',
        }
    )
    (repo.path / "node_modules").symlink_to(PACKAGES)
    suites, test = suites_of(repo), "slow/a.test.js::works"
    assert suites.run_tests(repo.path, [test])[test].outcome == "passed"
    assert "-c slow.config.mjs" in suites.rerun_command(repo.path, [test])


def test_a_copy_has_what_is_built_for_other_packages_and_nothing_else(repo):
    repo.commit({".gitignore": "dist\ncache\n", "ui/package.json": '{"main": "./dist/ui.js"}'})
    repo.write({"ui/dist/ui.js": "", "ui/cache/token": ""})
    with UncommittedCopies(SharedDependencies(repo.path), staged=False).make({}) as copy:
        assert sorted(files_in(copy / "ui")) == ["dist/ui.js", "package.json"]
