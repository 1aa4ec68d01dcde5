import pytest

from bug_hunter.graph import History, load_graph
from bug_hunter.graph.history import is_fix
from support import Repo


def source(f=1, g=1, top=""):
    return f"{top}def f():\n    a = 0\n    return {f}\n\n\ndef g():\n    b = 0\n    return {g}\n"


def test_a_function_keeps_its_own_history_through_shifts_and_renames(repo):
    repo.commit({"old.py": source()}, "Fix nothing: the first commit")
    fix = repo.commit({"old.py": source(f=2), "notes.md": "1"}, "Fix the total")
    repo.commit({"old.py": source(f=2, g=2, top="import os\n" * 3), "notes.md": "2"}, "Grow")
    repo.git("mv", "old.py", "new.py")
    repo.commit()
    graph = load_graph(repo.path)
    assert graph.history("new.py::f") == History(2, 1, fix)
    assert graph.history("new.py::g") == History(2)
    assert graph.history("new.py") == graph.churn()["new.py"] == History(4, 1, fix)
    assert graph.renames == {"old.py": "new.py"}


def test_both_sides_of_a_merge_count(repo):
    repo.commit({"a.py": source()})
    repo.git("checkout", "-qb", "side")
    fix = repo.commit({"a.py": source(g=2)}, "Fix g")
    repo.git("checkout", "-q", "main")
    repo.commit({"a.py": source(f=2, top="\n" * 5)})
    repo.git("merge", "-q", "side", "-m", "Merge the fix")
    graph = load_graph(repo.path)
    assert graph.history("a.py::g") == History(2, 1, fix)
    assert graph.history("a.py::f") == History(2)


def test_no_commits_then_a_shallow_clone_then_its_full_history(repo, tmp_path):
    repo.write({"a.py": source()})
    assert load_graph(repo.path).history("a.py::f") == History()
    repo.commit()
    repo.commit({"a.py": source(g=2)}, "Fix g")
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert load_graph(clone.path).history("a.py::f") == History(1)
    clone.git("fetch", "-q", "--unshallow")
    assert load_graph(clone.path).history("a.py::g").fix_commits == 1


def test_a_project_in_a_subfolder(repo):
    repo.commit({"sub/a.py": source()})
    repo.commit({"sub/a.py": source(g=2)}, "Fix g")
    graph = load_graph(repo.path / "sub")
    assert [graph.history(f"a.py::{name}").fix_commits for name in "fg"] == [0, 1]


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("fix(router): match empty paths", True),
        ("Fixed #123 -- Avoided a crash", True),
        ("Fix typo", False),
        ("docs: fix the example", False),
        ("Add a fixture prefix", False),
    ],
)
def test_fix_subjects(subject, expected):
    assert is_fix(subject) is expected
