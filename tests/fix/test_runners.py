"""A fix under each kind of test runner, and in projects that are installed or linked."""

import json
import subprocess
import sys
import sysconfig

import pytest

from bug_hunter.testing.environment import SharedDependencies
from bug_hunter.testing.runners import RUNNERS, files_to_list, usual_command
from bug_hunter.testing.runners.protocol import Suite
from bug_hunter.testing.selection import Choice
from bug_hunter.testing.suites import Suites
from support import cli
from support.fixing import agent, blaming
from support.web_shop import PACKAGES

ISSUE = {"issues/sources/A.json": '{"issue_id": "A", "summary": "double(3) is 5"}'}
CHECK = 'test("{name}", () => {{ assert.equal(double({n}), 2 * {n}); }});\n'
ESM = """import assert from "node:assert";
import {{ test }} from "{}";
import {{ double }} from "./a.mjs";
"""
CJS = 'const assert = require("node:assert");\nconst { double } = require("./a.js");\n'
UNITTEST = (
    "import unittest\nfrom a import double\n\nclass T(unittest.TestCase):\n"
    "    def test_{name}(self):\n        self.assertEqual(double({n}), 2 * {n})\n"
)
GO = """package a
import "testing"
func TestIs{name}(t *testing.T) {{
    if Double({n}) != 2*{n} {{ t.Fatal("wrong") }}
}}
"""
PY = {"a.py": "def double(n):\n    return n + 2\n"}


def braces(text):
    return text.replace("{", "{{").replace("}", "}}")


def configured(command):
    return {"bug-hunter.yaml": json.dumps({"quality_checks": {"tests": {"command": command}}})}


def node(runner):
    return {"package.json": json.dumps({"devDependencies": {runner: "*"}})}


MJS = {"a.mjs": "export const double = (n) => n + 2;\n"}
PROJECTS = {
    "node": (MJS, "{}.test.mjs", braces(ESM.format("node:test")) + CHECK),
    "vitest": (MJS | node("vitest"), "{}.test.mjs", braces(ESM.format("vitest")) + CHECK),
    "jest": (
        {"a.js": "exports.double = (n) => n + 2;\n"} | node("jest"),
        "{}.test.js",
        braces(CJS) + CHECK,
    ),
    "go": (
        {"a.go": "package a\n\nfunc Double(n int) int { return n + 2 }\n", "go.mod": "module a\n"},
        "{}_test.go",
        GO,
    ),
    "status": (PY | configured("python -m unittest"), "test_{}.py", UNITTEST),
    "junit": (
        PY | configured("python -m pytest --junitxml={junit} {files}"),
        "test_{}.py",
        UNITTEST,
    ),
}


def run_fix(repo, tmp_path, source, test, text, fixed):
    plays = {
        "reproduce": {
            "write": {test: text},
            "answer": {"tests": [test], "evidence": "5", "reproduce_confidence": 1},
        },
        "analyze": blaming(source, 1),
        "implement": {"edit": [[source, "n + 2", fixed]]},
    }
    words = ["A", "--restart", "--trust-config", "--agent", agent(tmp_path, {"A": plays})]
    return cli("fix", *words, cwd=repo.path)


@pytest.mark.clients
@pytest.mark.parametrize("kind", PROJECTS)
def test_each_runner_proves_a_fix_and_stops_what_is_none(repo, tmp_path, kind):
    files, name, text = PROJECTS[kind]
    repo.commit(files | ISSUE | {name.format("old"): text.format(name="old", n=2)})
    if "package.json" in files:
        (repo.path / "node_modules").symlink_to(PACKAGES)
    source, test, new = next(iter(files)), name.format("new"), text.format(name="new", n=3)
    good = run_fix(repo, tmp_path, source, test, new, "n * 2")
    if kind == "status":
        assert "run with `python -m unittest`" in (tmp_path / "reproduce.prompt").read_text()
    assert good.returncode == 0, good.stderr
    broken = run_fix(repo, tmp_path, source, test, new, "n + 3")
    assert "test CHECKPOINT" in broken.stderr, broken.stderr
    unloadable = run_fix(repo, tmp_path, source, test, new + "(", "n * 2")
    assert "reproduce CHECKPOINT" in unloadable.stderr, unloadable.stderr


@pytest.mark.clients
@pytest.mark.parametrize("by_finder", [False, True])
def test_an_editable_install_does_not_hide_the_worktree(repo, tmp_path, monkeypatch, by_finder):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    source = "libs/core/maths/__init__.py"
    repo.commit({source: PY["a.py"], ".gitignore": ".venv\n"} | ISSUE)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.path / ".venv"], check=True)
    (site,) = repo.path.glob(".venv/lib/*/site-packages")
    (site / "pytest.pth").write_text(sysconfig.get_path("purelib"))
    (site / "__editable___maths_finder.py").write_text(
        f"MAPPING = {{'maths': {str(repo.path / 'libs/core/maths')!r}}}"
    )
    line = "import __editable___maths_finder" if by_finder else str(repo.path / "libs/core")
    (site / "maths.pth").write_text(line)
    test = "from maths import double\n\ndef test_it():\n    assert double(3) == 6\n"
    done = run_fix(repo, tmp_path, source, "tests/test_new.py", test, "n * 2")
    assert done.returncode == 0, done.stderr


def test_node_modules_are_lent_and_own_packages_lead_to_the_copy(repo, tmp_path):
    repo.commit({"packages/ui/index.js": "", ".gitignore": "node_modules/\n.env\n_version.py\n"})
    repo.write({"node_modules/left/index.js": "", "node_modules/@app/.keep": "", ".env": ""})
    repo.write({"node_modules/.vite/cache": "", "_version.py": ""})
    (repo.path / "node_modules/@app/ui").symlink_to("../../packages/ui")
    repo.git("worktree", "add", "-q", copy := tmp_path / "copy")
    SharedDependencies(repo.path).add_to(copy)
    assert (copy / "node_modules/left/index.js").exists()
    assert (copy / "node_modules/@app/ui").resolve() == copy / "packages/ui"
    assert (copy / "_version.py").exists()
    assert not (copy / "node_modules/.vite").exists()
    assert not (copy / ".env").exists()


CRATE = {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    ".gitignore": "target\nCargo.lock\n",
    "src/lib.rs": "pub fn double(n: i32) -> i32 { n + 2 }\n",
    "tests/a.rs": "#[test]\nfn doubles() { assert_eq!(a::double(0), 1); }\n",
    "tests/z.rs": "#[test]\nfn doubles() { assert_eq!(a::double(2), 4); }\n",
}
RUST = "#[test]\nfn doubles() {{ assert_eq!(a::double({n}), 2 * {n}); }}\n"


@pytest.mark.clients
@pytest.mark.parametrize("config", [{}, configured("cargo test -q --no-fail-fast")])
def test_cargo_proves_a_fix_beside_a_test_that_fails_anyway(repo, tmp_path, config):
    repo.commit(CRATE | ISSUE | config)

    def fix(n, fixed):
        return run_fix(repo, tmp_path, "src/lib.rs", "tests/new.rs", RUST.format(n=n), fixed)

    assert "does not fail on the base" in fix(2, "n * 2").stderr
    assert "tests/z.rs::doubles passed on the base" in fix(3, "n + 3").stderr
    good = fix(3, "n * 2")
    assert good.returncode == 0, good.stderr


@pytest.mark.clients
@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("python -m unittest", "test_new.py"),
        ("python -m pytest --junitxml={junit}", "test_new.py"),
        ("python -m pytest", "test_old.py"),
    ],
)
def test_another_tests_failure_is_no_reproduction(repo, tmp_path, command, file):
    old = UNITTEST.format(name="old", n=3)
    repo.commit(PY | ISSUE | configured(command) | {"test_old.py": old})
    passing = UNITTEST.format(name="new", n=2).replace("class T", "class New")
    text = old + passing if file == "test_old.py" else passing
    done = run_fix(repo, tmp_path, "a.py", file, text, "n * 2")
    assert "reproduce CHECKPOINT" in done.stderr, done.stderr


@pytest.mark.clients
def test_node_runs_no_file_that_the_command_leaves_out(repo, tmp_path):
    files, _, text = PROJECTS["node"]
    deploys = f'import "node:test"; (await import("node:fs")).mkdirSync("{tmp_path}/deployed");'
    tests = {"unit-old.test.mjs": text.format(name="old", n=2), "live.test.mjs": deploys}
    repo.commit(files | ISSUE | tests | configured("node --test unit-*.test.mjs"))
    new = "unit-new.test.mjs", text.format(name="new", n=3)
    assert "old passed on the base" in run_fix(repo, tmp_path, "a.mjs", *new, "n + 3").stderr
    assert not (tmp_path / "deployed").exists()


@pytest.mark.parametrize("target", ["all.js", "unit/*.test.?(c|m)js"])
def test_a_target_that_may_load_any_file_leaves_none_out(repo, target):
    repo.write({"all.js": "", "e2e.test.js": ""})
    suite = Suite("node", command=f"node --test e2e.test.js '{target}'")
    files = ["e2e.test.js", "unit/a.test.js"]
    assert files_to_list(repo.path, suite, files) == files


@pytest.mark.clients
def test_a_committed_test_can_be_the_issue_of_a_plain_command(repo, tmp_path):
    tests = {f"test_{name}.py": UNITTEST.format(name=name, n=n) for name, n in (("a", 2), ("b", 3))}
    repo.commit(PY | tests | configured("python -m unittest"))
    play = {"analyze": blaming("a.py", 1), "implement": {"edit": [["a.py", "n + 2", "n * 2"]]}}
    for test, status in ("test_a.py", 4), ("test_b.py", 0):
        words = [test, "--trust-config", "--agent", agent(tmp_path, {test: play})]
        done = cli("fix", *words, cwd=repo.path)
        assert done.returncode == status, done.stderr


@pytest.mark.clients
@pytest.mark.parametrize(
    ("test", "other", "command"),
    [
        ("#[test] fn t() {}", "not Rust", "--lib --package=a"),
        ('#[test] fn t() { assert!(cfg!(feature = "x")) }', "", "--workspace"),
        ("#[test] fn t() { gone() }", "", ""),
    ],
)
def test_cargo_builds_a_package_alone_only_if_the_workspace_is_broken(repo, test, other, command):
    manifest = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    uses_a = '[dependencies]\na = { path = "../a", features = ["x"] }\n'
    repo.commit(
        {
            "Cargo.toml": '[workspace]\nmembers = ["a", "b", "c"]\nresolver = "2"\n',
            "a/Cargo.toml": manifest.format("a")
            + '[features]\nx = []\n[dependencies]\nc = { path = "../c" }\n',
            "b/Cargo.toml": manifest.format("b") + uses_a,
            "c/Cargo.toml": manifest.format("c"),
            "a/src/lib.rs": test,
            "b/src/lib.rs": other,
            "c/src/lib.rs": "fn unused() {}",
        }
    )
    name, whole = "a/src/lib.rs::t", Suite("cargo", command=usual_command(repo.path, "rust"))
    suites = Suites(repo.path, SharedDependencies(repo.path).environment, [whole])
    (result,) = suites.run_tests(repo.path, [name]).values()
    if command:
        assert result.outcome == "passed", result.output
        assert f"cargo test {command}" in suites.rerun_command(repo.path, [name])
    else:
        assert result.output.startswith("error[E0425]: cannot find function `gone`")


@pytest.mark.clients
@pytest.mark.parametrize("name", ["tests/part.rs::t", "tests/all.rs::part::t"])
def test_cargo_finds_a_module_of_one_test_program(repo, name):
    package = '[package]\nname = "a"\nversion = "0.1.0"\nautotests = false\n'
    targets = '[[test]]\nname = "all"\n[[test]]\nname = "other"\n'
    tests = {"all": "mod part;", "part": "#[test] fn t() {}", "other": "not Rust"}
    files = {f"tests/{stem}.rs": text for stem, text in tests.items()}
    repo.commit(files | {"Cargo.toml": package + targets, "src/lib.rs": ""})
    suites = Suites(repo.path, SharedDependencies(repo.path).environment)
    results = suites.run_tests(repo.path, [name])
    assert {test: each.outcome for test, each in results.items()} == {"tests/part.rs::t": "passed"}


def test_cargo_names_the_root_package_beside_a_member(repo):
    manifests = {"Cargo.toml": '[package]\nname = "top"', "a/Cargo.toml": '[package]\nname = "a"'}
    repo.write(manifests | {"src/lib.rs": "", "a/src/lib.rs": ""})
    choices = [Choice("src/lib.rs"), Choice("a/src/lib.rs")]
    words = RUNNERS["cargo"].select(["cargo", "test"], repo.path, choices)
    assert words[2:] == ["--lib", "--package=top", "--package=a"]


@pytest.mark.clients
def test_cargo_gives_each_test_of_a_workspace_its_own_result(repo):
    manifest = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    repo.commit(
        {
            "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
            "a/Cargo.toml": manifest.format("a"),
            "b/Cargo.toml": manifest.format("b"),
            "a/src/lib.rs": "/// ```\n/// assert!(true);\n/// ```\npub fn f() {}\n"
            "#[test] #[should_panic] fn panics() { panic!() }\n#[test] #[ignore] fn later() {}\n",
            "b/src/lib.rs": "",
            "a/tests/x.rs": '#[test] fn t() { println!("test fake ... ok"); panic!() }\n',
            "b/tests/x.rs": "#[test] fn t() {}\n",
            "b/tests/aborts.rs": "#[test] fn t() { std::process::abort() }\n",
            "b/tests/exits.rs": "#[test] fn t() { std::process::exit(0) }\n",
        }
    )
    suites = Suites(repo.path, SharedDependencies(repo.path).environment)
    results = suites.run(repo.path, Suite("cargo", command="cargo test -- --test-threads 1"))
    assert {test: result.outcome for test, result in results.items()} == {
        "a/src/lib.rs::panics": "passed",
        "a/src/lib.rs::later": "skipped",
        "a/tests/x.rs::t": "failed",
        "b/tests/x.rs::t": "passed",
        "b/tests/aborts.rs": "failed",
        "Doc-tests a::a/src/lib.rs - f": "passed",
    }


@pytest.mark.parametrize(("fixed", "status"), [("n * 2", 0), ("n * 2  # TODO", 4)])
@pytest.mark.clients  # slow
def test_a_check_that_stops_at_an_old_error_does_not_hide_a_new_one(
    repo, tmp_path, monkeypatch, fixed, status
):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    checks = {"style": "! grep -Hno double a.py && ! grep -Hno TODO a.py && ./made-by-the-first"}
    repo.commit(PY | ISSUE | {"bug-hunter.yaml": json.dumps({"quality_checks": checks})})
    done = run_fix(repo, tmp_path, "a.py", "test_new.py", UNITTEST.format(name="new", n=3), fixed)
    assert done.returncode == status, done.stderr
    assert ("a.py:2:TODO" in done.stderr) == bool(status)


@pytest.mark.clients
@pytest.mark.parametrize("kind", ["vitest", "jest"])
def test_a_config_that_stops_at_the_first_failure_is_overruled(repo, kind):
    files, name, text = PROJECTS[kind]
    config = {
        "vitest": {"vitest.config.mjs": "export default {test: {bail: 1, fileParallelism: false}}"},
        "jest": {"jest.config.json": '{"bail": 1, "maxWorkers": 1}'},
    }
    tests = {name.format(each): text.format(name=each, n=3) for each in "xy"}
    repo.commit(files | tests | config[kind])
    (repo.path / "node_modules").symlink_to(PACKAGES)
    results = Suites(repo.path, SharedDependencies(repo.path).environment).run_files(
        repo.path, tests
    )
    assert [result.outcome for result in results.values()] == ["failed", "failed"]
