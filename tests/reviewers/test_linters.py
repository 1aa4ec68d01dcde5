import json
import shutil
import sys

import pytest

from bug_hunter.cli.main import main
from bug_hunter.reviewers.linters.output import results_in
from support.model_reviews import findings_of, review

# It complains of each line with BAD, and of every caller once `old_name` is gone.
CHECKER = """\
import pathlib, sys
files = {p.name: p.read_text() for p in sorted(pathlib.Path().glob("*.txt"))}
is_on = pathlib.Path("check.ini").read_text() == "on"
for name, text in files.items():
    for number, line in enumerate(text.splitlines(), 1):
        if is_on and "BAD" in line and "noqa" not in line:
            print(f"{name}:{number}: error: it is bad [bad-word]")
        if "call" in line and "old_name" not in files["lib.txt"]:
            print(f"{name}:{number}:5: warning: no such name")
sys.exit(1)
"""
OWN = {"name": "own", "command": f"{sys.executable} -S check.py", "settings": ["check.ini"]}


def configured(repo, linter, files):
    repo.commit({"bug-hunter.yaml": json.dumps({"Linters": [linter]}), **files})
    return repo


@pytest.fixture
def project(repo):
    texts = {"lib.txt": "old_name\nBAD\n", "user.txt": "call\n", "check.ini": "on"}
    return configured(repo, OWN, {"check.py": CHECKER, **texts})


def complaints(repo, *flags):
    status, verdict = review(repo, "--trust-config", *flags, reviewer="linters")
    return status, sorted((f["file"], f["line"], f["severity"]) for f in findings_of(verdict))


def test_only_what_the_change_introduced_is_reported_wherever_it_is(project):
    project.write({"lib.txt": "BAD too\nnew_name\nBAD\n"})
    assert complaints(project) == (0, [("lib.txt", 1, "major"), ("user.txt", 1, "minor")])


def test_in_ci_a_change_cannot_silence_its_linters(project):
    project.write({"lib.txt": "old_name\nBAD\nBAD # noqa\n", "check.ini": "off"})
    assert complaints(project, "--ci-mode") == (0, [("lib.txt", 3, "major")])


def test_linters_join_by_default_but_only_once_approved(project, capsys):
    project.write({"user.txt": "BAD\n"})
    status, verdict = review(project, reviewer=None)
    assert (status, findings_of(verdict)) == (4, [])
    assert "bug-hunter approve" in capsys.readouterr().err
    main(["approve", "--repo", str(project.path)])
    status, verdict = review(project, reviewer=None)
    assert (status, [f["rule"] for f in findings_of(verdict)]) == (0, ["bad-word"])


@pytest.mark.parametrize(
    "command", ["no-such-checker", "echo crashed; exit 1", "sleep 9", """echo '{"runs": ['"""]
)
def test_a_linter_that_did_not_check_is_never_green(repo, command):
    configured(repo, {"name": "own", "command": command, "timeout": 0.3}, {}).write({"a.txt": "a"})
    assert complaints(repo) == (4, [])


def test_a_file_name_stays_text(repo):
    command = 'for f in {files}; do echo "$f:1: seen"; done'
    configured(repo, {"name": "own", "command": command}, {}).write({"$(touch x) -a.txt": "a\n"})
    assert complaints(repo) == (0, [("$(touch x) -a.txt", 1, "major")])


@pytest.mark.parametrize(
    ("output", "rule", "severity"),
    [
        ("a.py:3: error: Bad value  [arg-type]\r\na.py:3: note: See this", "arg-type", "major"),
        ("/a.py\n  a.py:3:5 - error: Bad value (reportCallIssue)", "reportCallIssue", "major"),
        ("a.py(3,7): error TS2345: Bad value", "TS2345", "major"),
        ("a.py \n  3:1  warning  Bad value  no-undef\n\n✖ 1 problem", "no-undef", "minor"),
        ("a.py:3:5: error[E0308]: Bad value", "E0308", "major"),
        ("# package\nvet: a.py:3:2: Bad value", None, "major"),
        (
            '{"message": "Bad value",'
            ' "location": {"path": "a.py", "range": {"start": {"line": 3}}}}',
            None,
            "minor",
        ),
    ],
)
def test_the_usual_forms_of_output(output, rule, severity):
    ((found, places, _),) = results_in(output, "")
    assert (found.get("rule"), found["severity"]) == (rule, severity)
    assert (found["description"], places) == ("Bad value", [("a.py", range(3, 4))])


WORKFLOW = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo {}\n"
CARGO = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n'
GO = 'package a\n\nimport "fmt"\n\nfunc A() { fmt.Printf("%d", VALUE) }\n'
REAL = {
    "mypy": ("a.py", "n: int = VALUE\n", "123", '"1"', {}),
    "pyright": ("a.py", "n: int = VALUE\n", "123", '"1"', {}),
    "tsc": ("a.ts", "let n: number = VALUE;\n", "1", '"1"', {"tsconfig.json": "{}"}),
    "ESLint": (
        "a.js",
        "VALUE;\n",
        "1",
        "gone",
        {"eslint.config.mjs": 'export default [{rules: {"no-undef": "error"}}];'},
    ),
    "go-vet": ("a.go", GO, "1", '"1"', {"go.mod": "module a\n\ngo 1.21\n"}),
    "clippy": (
        "src/lib.rs",
        "pub fn a(n: u8) -> bool { n == VALUE }\n",
        "1",
        "n",
        {"Cargo.toml": CARGO, ".gitignore": "target\nCargo.lock\n"},
    ),
    "shellcheck": ("a.sh", "#!/bin/sh\necho $1\ncd /tmp VALUE\n", "|| exit", "", {}),
    "actionlint": (".github/workflows/a.yml", WORKFLOW.format("VALUE"), "1", "${{ gone }}", {}),
}


@pytest.mark.clients
@pytest.mark.parametrize("name", REAL)
def test_the_ready_entries_with_the_real_programs(repo, name):
    if name == "clippy" and not shutil.which("cargo-clippy"):
        pytest.skip("clippy is not installed")
    path, text, good, bad, more = REAL[name]
    configured(repo, name, {path: text.replace("VALUE", good), **more})
    repo.write({path: text.replace("VALUE", bad)})
    line = text[: text.index("VALUE")].count("\n") + 1
    for flags in ([], ["--ci-mode"]):
        status, found = complaints(repo, *flags)
        assert (status, [each[:2] for each in found]) == (0, [(path, line)])
