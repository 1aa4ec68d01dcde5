"""A dismissal covers that finding in that code: through renames, and never a look-alike."""

from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.feedback.apply_decisions import apply_decisions
from bug_hunter.graph import load_graph
from support import finding, read_json, write_json

QUERY = '    return db.execute("SELECT * FROM orders WHERE c = " + name)\n'
VIEW = "\n\ndef view(db, request):\n    return request.args\n"


def code(name):
    return f"def {name}(db, name):\n{QUERY}"


def outcomes(repo, file, *lines):
    found = [
        finding(file=file, line=line, rule="sql", severity="critical") for line in lines or [2]
    ]
    raw = write_json(Path("raw.json"), found)
    assert main(["review", "--repo", str(repo.path), "--raw-findings", str(raw)]) == 0
    verdict = read_json(Path("artifacts/verdict.json"))
    items = sorted(verdict["accepted"] + verdict["rejected"], key=lambda item: item["line"])
    return " ".join(item["outcome"] for item in items)


def dismiss(repo, file, *lines):
    assert "dismissed" not in outcomes(repo, file, *lines)
    assert main(["decide", "BUG-001", "reject"]) == 0


@pytest.fixture
def dismissed(repo):
    repo.commit({"a.py": "x = 1\n"})
    repo.git("switch", "-qc", "script")
    repo.commit({"once.py": code("report")})
    dismiss(repo, "once.py")
    return repo


@pytest.mark.parametrize(
    ("file", "name"), [("api.py", "search"), ("api.py", "report"), ("once.py", "search")]
)
def test_a_look_alike_on_another_branch_is_reported(dismissed, file, name):
    dismissed.git("switch", "-qc", "web", "main")
    dismissed.commit({file: code(name)})
    assert outcomes(dismissed, file) == "accepted"
    dismissed.git("switch", "-q", "script")
    assert outcomes(dismissed, "once.py") == "dismissed"


def test_after_a_merge_each_keeps_its_own_standing(dismissed):
    dismissed.git("switch", "-qc", "web", "main")
    dismissed.commit({"api.py": code("report")})
    outcomes(dismissed, "api.py")
    dismissed.git("merge", "-q", "--no-edit", "script")
    assert outcomes(dismissed, "api.py") == "accepted"
    assert outcomes(dismissed, "once.py") == "dismissed"


def test_other_code_that_takes_its_place_is_reported(dismissed):
    dismissed.commit({"once.py": None, "api.py": code("search") + VIEW * 3})
    assert outcomes(dismissed, "api.py") == "accepted"


@pytest.mark.parametrize("leave", [("stash", "-u"), ("switch", "-qc", "kept")])
def test_uncommitted_code_that_was_left_elsewhere_passes_nothing_on(repo, leave):
    repo.commit({"a.py": "x = 1\n"})
    repo.write({"once.py": code("report")})
    dismiss(repo, "once.py")
    repo.git(*leave)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write({"api.py": code("report")})
    assert outcomes(repo, "api.py") == "accepted"


@pytest.mark.parametrize("how", ["commit", "amend", "new branch"])
@pytest.mark.parametrize(
    ("file", "name"), [("api.py", "search"), ("api.py", "report"), ("once.py", "search")]
)
def test_it_follows_a_real_rename(dismissed, file, name, how):
    if how == "new branch":
        dismissed.git("switch", "-qc", "tidy")
    dismissed.write({"once.py": None} | {file: code(name)})
    dismissed.git("add", "-A")
    dismissed.git("commit", "-qm", "rename", *["--amend"] * (how == "amend"))
    assert outcomes(dismissed, file) == "dismissed"


def test_the_same_line_in_a_second_function_can_be_dismissed_too(dismissed):
    dismissed.commit({"once.py": f"{code('report')}\n\n{code('search')}"})
    dismiss(dismissed, "once.py", 6)
    assert outcomes(dismissed, "once.py", 2, 6) == "dismissed dismissed"


def test_equal_blocks_outside_functions_are_told_apart(repo):
    repo.commit({"run.sh": "a\nb\neval $1\nc\nd\n" * 4})
    dismiss(repo, "run.sh", 3, 13)
    assert outcomes(repo, "run.sh", 3, 13) == "dismissed accepted"


def test_the_memory_alone_does_not_stand_in_for_a_comment(repo):
    repo.commit({"once.py": "# bug-hunter: ignore only I run it\nx = eval(input())\n"})
    assert outcomes(repo, "once.py") == "dismissed"
    voted = read_json(Path("artifacts/verdict.voted.json"))
    assert apply_decisions(voted, None, load_graph(repo.path))["accepted"]


def test_an_imported_one_follows_a_file_renamed_since_the_export(dismissed):
    where = ["--repo", str(dismissed.path)]
    assert main(["memory", "export", "-o", "memory.json", *where]) == 0
    assert main(["reset", "--yes", *where]) == 0
    dismissed.commit({"once.py": None, "api.py": code("report")})
    assert main(["memory", "import", "memory.json", *where]) == 0
    assert outcomes(dismissed, "api.py") == "dismissed"
