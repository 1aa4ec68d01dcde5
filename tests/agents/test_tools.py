import os

import pytest

from bug_hunter.agents import Task, ToolRules, snapshot
from bug_hunter.agents.tools import MAX_RESULT_CHARACTERS, Toolbox
from support.backends import SCHEMA, SECRET

APP = f'TOKEN = "{SECRET}"\r\nrate = 41\r\nlimit = 3\r\n'


@pytest.fixture
def project(repo, tmp_path):
    (tmp_path / "outside").write_text("PRIVATE")
    (repo.path / "link").symlink_to(tmp_path / "outside")
    (repo.path / "folder").symlink_to(tmp_path)
    repo.commit({"src/app.py": APP, ".gitignore": ".env\n", ".env": "PRIVATE"})
    return repo.path


def tools(workspace, **fields):
    return Toolbox(Task("s", "p", SCHEMA, workspace, **fields))


def test_nothing_outside_the_listed_files_is_read_or_written(project, tmp_path):
    paths = ["../outside", str(tmp_path / "outside"), "link", "folder/outside", ".env"]
    box = tools(project, access="write")
    for path in [*paths, ".git/config", "a\0b", "x" * 5000, ""]:
        assert box.call("read_file", {"path": path}).startswith("Error")
        assert box.call("write_file", {"path": path, "content": "x"}).startswith("Error")
    assert box.call("search", {"text": "PRIVATE"}) == "Nothing found."
    assert (tmp_path / "outside").read_text() == (project / ".env").read_text() == "PRIVATE"


def test_a_secret_cannot_be_guessed_by_searching_or_editing(project):
    box = tools(project, access="write")
    assert box.call("search", {"text": SECRET[:12]}) == "Nothing found."
    assert "0 times" in box.call("edit_file", {"path": "src/app.py", "old": SECRET[:12], "new": ""})


def test_an_edit_keeps_the_secret_the_line_ends_and_the_mode(project):
    box, app = tools(project, access="write"), project / "src/app.py"
    app.chmod(0o755)
    rewritten = {"path": "src/app.py", "content": 'TOKEN = "[REDACTED]"\n'}
    assert "destroy" in box.call("write_file", rewritten)
    box.call("edit_file", {"path": "src/app.py", "old": "41\nlimit = 3", "new": "42\nlimit = 4"})
    assert app.read_bytes().decode() == APP.replace("41\r\nlimit = 3", "42\r\nlimit = 4")
    assert os.access(app, os.X_OK)
    box.call("write_file", {"path": "tests/test_new.py", "content": "pass\n"})
    assert box.call("list_files", {"path": "**/*.py"}) == "src/app.py\ntests/test_new.py"


def test_a_reader_cannot_write_and_bad_arguments_are_explained(project):
    box = tools(project)
    assert "the tools are" in box.call("write_file", {"path": "a", "content": ""})
    for arguments in (None, {}, {"path": 3}, {"path": "a", "start_line": 0}, {"file": "a"}):
        assert box.call("read_file", arguments).startswith("Error")


def test_output_is_bounded_and_says_so():
    with snapshot(
        None, {"big.py": b"word\n" * 5000, "wide.js": (b"a " * 999 + b"\n") * 400}
    ) as files:
        box = tools(files)
        assert box.call("read_file", {"path": "big.py"}).endswith(
            "400: word\n[the file has 5000 lines]"
        )
        assert "there are more" in box.call("search", {"text": "word"})
        assert len(box.call("read_file", {"path": "wide.js"})) < MAX_RESULT_CHARACTERS + 100
        assert box.call("search", {"text": "(a+)+$"}) == "Nothing found."


def test_rules_hold(project):
    rules = ToolRules({"search": 1}, {"search": 5}, {"search": ["list_files"]}, {"search": "Read."})
    box, query = tools(project, rules=rules), {"text": "rate"}
    assert box.call("search", query) == "Error: Call list_files before search. Read."
    box.call("list_files", {})
    assert box.call("search", query).startswith("src/a\n[cut")
    assert "limit of 1" in box.call("search", query)


def test_tests_are_run_by_the_caller_and_their_output_is_redacted(project):
    def run_tests(tests):
        return f"{tests} {SECRET}\n{'dots ' * MAX_RESULT_CHARACTERS}1 failed"

    box = tools(project, access="write", run_tests=run_tests)
    output = box.call("run_tests", {"tests": [f"{project}/test_a.py::test[1..2]"]})
    assert output.startswith("['test_a.py::test[1..2]']") and output.endswith("1 failed")
    assert SECRET not in output
    for tests in ([], [""], ["--pdb"], ["../outside"], ["/outside"]):
        assert box.call("run_tests", {"tests": tests}).startswith("Error")
    for without in (tools(project, access="write"), tools(project, run_tests=run_tests)):
        assert "run_tests" not in [tool.name for tool in without.tools]
