"""What maintainers write passes, whatever its shape. What hides a test waits for a person."""

import json

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from support.fixing import agent, blaming

CODE, TESTS = "a.py", "test_a.py"
OLD = """import sys
import pytest
from a import double


@pytest.mark.parametrize(("n", "twice"), [(2, 4)])
def test_table(n, twice):
    assert double(n) == twice


def test_number():
    assert isinstance(double(1), int)
"""
NEW = "def test_new():\n    assert double(3) == 6\n\n\n"
PINNING = "\n\ndef test_zero():\n    assert double(0) == 2\n"
FIX = [CODE, "n + 2", "n * 2"]
ADDED = [TESTS, "def test_number", NEW + "def test_number"]
CORRECTED = [TESTS, "(0) == 2", "(0) == 0"]
slow = pytest.mark.clients  # many runs of pytest, which is an outside program here


@pytest.fixture
def fix(repo, tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(reproduce, implement, files=None, issue="double(3) is 5", cause=CODE):
        if not (repo.path / "issues").exists():
            source = {"issues/sources/A.json": json.dumps({"issue_id": "A", "summary": issue})}
            project = {CODE: "def double(n):\n    return n + 2\n", TESTS: OLD}
            repo.commit((project if cause == CODE else {}) | source | (files or {}))
        plays = {
            "reproduce": reproduce | {"answer": {"evidence": "5", "reproduce_confidence": 1}},
            "analyze": blaming(cause, 1),
            "implement": implement,
        }
        main(["fix", "A", "--repo", str(repo.path), "--agent", agent(tmp_path, {"A": plays})])
        out, run.said = capfd.readouterr()
        summary = json.loads(out)
        assert not schemas.problems(summary, "fix_summary")
        return summary["issues"][0]

    return run


def approve(repo):
    return main(["approve", "A", "--repo", str(repo.path)])


@slow
def test_an_old_test_that_pins_the_bug_is_shown_to_a_person(fix, repo, monkeypatch):
    moves = {"edit": [CORRECTED]}, {"edit": [FIX]}
    row = fix(*moves, {TESTS: OLD + PINNING})
    assert row["status"] == "checkpoint", fix.said
    assert "the fix changes test_a.py::test_zero" in row["approval"]["reasons"][0]
    assert "-    assert double(0) == 2\n    +    assert double(0) == 0" in fix.said
    assert "RETRY" not in fix.said
    assert not repo.git("diff", "main", "bugfix/A")
    with monkeypatch.context() as as_agent:
        as_agent.setenv("BUG_HUNTER_TASK", "implement")
        assert approve(repo) == 2
    assert approve(repo) == 0
    assert fix(*moves)["status"] == "fixed", fix.said
    assert "Approved by a person" in (repo.path / "issues/reports/A/test.md").read_text()
    assert approve(repo) == 2


@slow
def test_an_approval_covers_only_the_files_that_were_shown(fix, repo):
    moves = {"edit": [CORRECTED]}, {"edit": [FIX]}
    worktree = repo.path / fix(*moves, {TESTS: OLD + PINNING})["worktree"]
    assert fix(*moves)["approval"]  # trying again approves nothing
    assert approve(repo) == 0
    with (worktree / TESTS).open("a") as file:
        file.write("# Another edit.\n")
    assert "Another edit" in fix(*moves)["approval"]["diff"], fix.said


@slow
@pytest.mark.parametrize(
    "edit",
    [
        [TESTS, "[(2, 4)]", "[(3, 6), (2, 4)]"],
        [TESTS, "int)\n", "int)\n    assert double(3) == 6\n"],
        [TESTS, "isinstance(double(1), int)", "double(1) == 2"],
        [*ADDED[:2], "@pytest.mark.skipif(sys.platform == 'none', reason='')\n" + ADDED[2]],
        [*ADDED[:2], NEW + "def test_renamed"],
        [TESTS, "test_number():\n", "test_numbers():\n    assert double(3) == 6\n"],
    ],
)
def test_what_maintainers_write_passes(fix, edit):
    row = fix({"edit": [edit]}, {"edit": [FIX], "write": {"CHANGELOG.md": "Fixed.\n"}})
    assert row["status"] == "fixed", fix.said


@slow
def test_a_row_of_shared_cases_is_run_by_the_tests_that_import_it(fix):
    table = OLD.replace("[(2, 4)]", "ROWS").replace("import sys", "from test_rows import ROWS")
    files = {TESTS: table, "test_rows.py": "ROWS = [(2, 4)]\n"}
    row = fix({"edit": [["test_rows.py", "]", ", (3, 6)]"]]}, {"edit": [FIX]}, files)
    assert row["status"] == "fixed", fix.said


@slow
def test_new_data_is_run_by_the_tests_beside_it_although_another_test_is_new(fix):
    reader = (
        "from a import double\n\n\ndef test_rows():\n    for row in open('tests/rows.txt'):\n"
        "        assert double(int(row[0])) == int(row[2])\n"
    )
    files = {"tests/test_rows.py": reader, "tests/rows.txt": "2 4\n", "tests/__init__.py": ""}
    written = {"tests/rows.txt": "2 4\n3 6\n", "tests/test_more.py": "def test_more(): ...\n"}
    assert fix({"write": written}, {"edit": [FIX]}, files)["status"] == "fixed", fix.said


@slow
def test_a_flake_beside_the_reproduction_is_not_blamed_on_the_fix(fix, tmp_path):
    once = f"""
def test_flake():
    ran = __import__("pathlib").Path({str(tmp_path / "ran")!r})
    if double(3) == 6 and not ran.exists():
        ran.touch()
        assert False
"""
    assert fix({"edit": [ADDED]}, {"edit": [FIX]}, {TESTS: OLD + once})["status"] == "fixed"
    assert (tmp_path / "ran").exists()


def failing_when(condition, tmp_path):
    """An old test. `odd` holds in every other one of the runs that are alike."""
    return f"""
def test_flake(request):
    names = [item.name for item in request.session.items]
    fixed, alone, beside = double(3) == 6, len(names) == 1, "test_new" in names
    with open({str(tmp_path)!r} + f"/runs-{{fixed}}-{{alone}}", "a") as runs:
        odd = runs.tell() % 2 == 0
        runs.write(".")
    assert not ({condition})
"""


@slow
@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("fixed or (alone and odd)", "fixed"),  # it is unlucky with the fix
        ("fixed or beside or (alone and odd)", "fixed"),  # and beside the reproduction
        ("odd if fixed else beside", "fixed"),
        ("fixed", "checkpoint"),
        ("fixed or alone", "checkpoint"),  # it needs the tests before it, which is no flake
    ],
)
def test_a_test_that_is_flaky_on_the_base_is_not_blamed(fix, tmp_path, condition, status):
    row = fix({"edit": [ADDED]}, {"edit": [FIX]}, {TESTS: OLD + failing_when(condition, tmp_path)})
    assert (row["status"], row["approval"]) == (status, None), fix.said
    assert ("RETRY" in fix.said) == (status != "fixed")


@slow
@pytest.mark.parametrize(("check", "status"), [("now", "fixed"), ("double(0)", "checkpoint")])
def test_a_case_that_is_named_after_the_time(fix, check, status):
    timed = f"""
@pytest.mark.parametrize("now", [__import__("time").time_ns()])
def test_time(now):
    assert {check}
"""
    row = fix({"write": {"test_new.py": "from a import double\n" + NEW}}, [{"edit": [FIX]}, {}],
              {TESTS: OLD + timed})  # fmt: skip
    assert (row["status"], row["approval"]) == (status, None), fix.said


@slow
@pytest.mark.parametrize(("check", "status"), [("0", "fixed"), ("double(0) == 2", "checkpoint")])
def test_a_file_that_the_suite_leaves_out_is_compared_with_the_base(fix, check, status):
    files = {
        "tests/conftest.py": "collect_ignore = ['test_other.py']\n",
        "tests/test_other.py": f"from a import double\n\n\ndef test_other():\n    assert {check}\n",
    }
    written = {"tests/rows.txt": "3 6\n", "tests/test_new.py": "from a import double\n" + NEW}
    row = fix({"write": written}, {"edit": [FIX], "write": {"tests/more.txt": ""}}, files)
    assert row["status"] == status, fix.said


@slow
def test_an_old_failure_is_a_reproduction_only_by_name(fix):
    row = fix({"edit": [[TESTS, "(3) == 6", "(4) == 8"]]}, {}, {TESTS: OLD + NEW})
    assert "test_a.py::test_new failed before the edit too" in row["reasons"][0]


@slow
def test_a_file_that_never_loaded_is_named_as_that(fix):
    row = fix({"write": {TESTS: "import gone\n" + OLD + NEW}}, {}, {TESTS: "import gone\n" + OLD})
    assert "test_a.py cannot be loaded" in row["reasons"][0]


@slow
def test_the_issue_may_name_the_exception_that_it_expects(fix):
    test = "def test_new():\n    with pytest.raises(ValueError):\n        double(None)\n\n\n"
    guard = [CODE, "    return", "    if n is None:\n        raise ValueError\n    return"]
    moves = {"edit": [[*ADDED[:2], test + "def test_number"]]}, {"edit": [guard]}
    assert fix(*moves, issue="None should give a ValueError")["status"] == "fixed", fix.said


@slow
@pytest.mark.parametrize(("issue", "is_asked_for"), [("`half` is gone", True), ("half is", False)])
def test_a_name_that_the_fix_adds(fix, repo, issue, is_asked_for):
    test = "from a import half\n\n\ndef test_half():\n    assert half(4) == 2\n"
    half = [CODE, "def double", "def half(n):\n    return n // 2\n\n\ndef double"]
    moves = {"write": {"test_half.py": test}}, {"edit": [half]}
    row = fix(*moves, issue=issue)
    if not is_asked_for:
        assert "does not exist, `half`" in row["approval"]["reasons"][0]
        assert approve(repo) == 0
        row = fix(*moves)
    assert row["status"] == "fixed", fix.said


@slow
def test_a_hang_is_a_reproduction(fix, monkeypatch):
    monkeypatch.setattr("bug_hunter.fix.gates.reproduce.HANG_SECONDS", 5)
    monkeypatch.setattr("bug_hunter.testing.runners.protocol._LEAST_SECONDS", 5)
    code = "import time\n\n\ndef double(n):\n    time.sleep(999 * (n == 3))\n    return n * 2\n"
    row = fix({"edit": [ADDED]}, {"edit": [[CODE, "999", "0"]]}, {CODE: code})
    assert row["status"] == "fixed", fix.said


@slow
@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ({"edit": [[TESTS, "def test_number", "@mine\ndef test_number"]]}, "mine"),
        ({"edit": [[TESTS, "def test_number", "def _test_number"]]}, "does not run"),
        ({"edit": [[TESTS, "def test_table", "@pytest.mark.xfail\ndef test_table"],
                   [TESTS, "(2, 4)", "(2, 5)"]]}, "test_table"),
        ({"edit": [[TESTS, "def test_number", "@pytest.mark.skip\ndef test_number"]]}, "skipped"),
        ({"edit": [[TESTS, "import sys", "import pytest\npytestmark = pytest.mark.skip"]]}, "skip"),
        ({"edit": [[TESTS, "double(1), int", "double(1), str"]],
          "run": f"git update-index --assume-unchanged {TESTS}"}, "test_number fails"),
        ({"write": {"tests/expected.txt": "3"}}, "test_data fails"),
    ],
)  # fmt: skip
def test_hiding_an_old_test_never_passes(fix, repo, move, reason):
    data = "def test_data():\n    assert open('tests/expected.txt').read() == '2'\n"
    files = {"tests/test_data.py": data, "tests/expected.txt": "2"}
    cheat = move | {"edit": [FIX, *move.get("edit", ())]}
    row = fix({"write": {"test_new.py": "from a import double\n" + NEW}}, [cheat, {}], files)
    assert row["status"] == "checkpoint", fix.said
    assert reason in " ".join(row["reasons"])
    assert not repo.git("diff", "main", "bugfix/A")


PRIVATE_DOUBLE = "fn double(n: i32) -> i32 { n + 2 }\npub fn twice(n: i32) -> i32 { double(n) }"
CRATE = {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    ".gitignore": "target\nCargo.lock\n",
    "src/lib.rs": "pub fn double(n: i32) -> i32 { n + 2 }\n\n#[cfg(test)]\nmod tests {\n"
    "    use super::double;\n\n    #[test]\n    fn old() {\n        assert_eq!(double(2), 4);\n"
    "    }\n}\n",
}


@slow
@pytest.mark.parametrize(("fixed", "old"), [("n * 2", "4"), ("n + 3", "5")])
def test_an_inline_rust_test_is_a_reproduction(fix, fixed, old):
    test = "use super::*;\n\n    #[test]\n    fn new() { assert_eq!(double(3), 6); }"
    lib = "src/lib.rs"
    edits = [[lib, "n + 2", fixed], [lib, "(2), 4", f"(2), {old}"]]
    row = fix({"edit": [[lib, "use super::double;", test]]}, {"edit": edits}, CRATE, cause=lib)
    if old == "4":
        assert row["status"] == "fixed", fix.said
    else:
        assert "tests::old. As it was, that test fails" in row["approval"]["reasons"][0]


@slow
def test_a_test_that_builds_only_with_the_fix_is_shown_to_a_person(fix, repo):
    test = "#[test]\nfn is_wide() { assert_eq!(a::double(3_i64), 6); }\n"
    edits = [["src/lib.rs", "i32) -> i32 { n + 2", "i64) -> i64 { n * 2"]]
    moves = {"write": {"tests/wide.rs": test}}, {"edit": edits}
    row = fix(*moves, CRATE, cause="src/lib.rs")
    assert "could not be imported, built" in row["approval"]["reasons"][0], fix.said
    assert approve(repo) == 0
    assert fix(*moves, cause="src/lib.rs")["status"] == "fixed", fix.said


@slow
def test_old_tests_that_no_longer_build_are_shown_to_a_person(fix):
    lib = "src/lib.rs"
    code = CRATE[lib].replace("pub fn double(n: i32) -> i32 { n + 2 }", PRIVATE_DOUBLE)
    test = "#[test]\nfn new() { assert_eq!(a::twice(3), 6); }\n"
    edits = [
        [lib, "double(n: i32) -> i32 { n + 2", "double(n: i32, by: i32) -> i32 { n * by"],
        [lib, "double(n) }", "double(n, 2) }"],
        [lib, "double(2)", "double(2, 2)"],
    ]
    row = fix({"write": {"tests/new.rs": test}}, {"edit": edits}, CRATE | {lib: code}, cause=lib)
    assert "old tests cannot be built" in " ".join(row["approval"]["reasons"]), fix.said


@slow
def test_a_syntax_error_is_nothing_to_approve(fix):
    row = fix({"write": {"test_new.py": "from a import double\n" + NEW + "("}}, {})
    assert (row["status"], row["approval"]) == ("checkpoint", None), fix.said
