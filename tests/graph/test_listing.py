import shutil

import pytest

from bug_hunter.graph import load_graph
from bug_hunter.graph.listing import stamps

FILES = [
    "a.py",
    "a.log",
    "keep.log",
    "build/x.py",
    "s/build/x.py",
    "s/t/a.py",
    "s/t/u/b.py",
    "s/a.py",
]
IGNORES = [
    "*.log\n!keep.log",
    "\ufeff/build\r\n# a.py\r\n",
    "build/\na.py/",
    "s/**/a.py",
    "**/t",
    "s/*.py",
    "s/**\n!s/a.py",
    "s/\n!s/a.py",
    "[^a]*.log  ",
    "*.py\n!s/",
    "*\n!*/\n!a.*",
    "*.py\n!s",
    "!\n[z-a]\nb\\\n*.log",
]


@pytest.mark.parametrize("ignore", IGNORES)
def test_gitignore_means_the_same_without_git(repo, ignore):
    repo.write({**dict.fromkeys(FILES, ""), ".gitignore": ignore, "s/t/.gitignore": "/u"})
    with_git = list(stamps(repo.path))
    shutil.rmtree(repo.path / ".git")
    assert list(stamps(repo.path)) == with_git
    assert len(with_git) < len(FILES) + 1


def test_environments_are_left_out(repo):
    repo.write({"env/pyvenv.cfg": "", "env/a.py": "", "node_modules/a.js": "", "a.py": ""})
    assert list(stamps(repo.path)) == ["a.py"]


def test_no_link_is_followed(repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "a.py").write_text("def secret(): ...")
    repo.commit({"pkg/a.py": ""})
    shutil.rmtree(repo.path / "pkg")
    (repo.path / "pkg").symlink_to(outside)
    (repo.path / "link.py").symlink_to(outside / "a.py")
    assert len(load_graph(repo.path)) == 0


def test_works_without_the_git_program(tmp_path, monkeypatch):
    (tmp_path / "a.py").write_text("def f(): ...")
    monkeypatch.setenv("PATH", "")
    assert load_graph(tmp_path).history("a.py::f").commits == 0


def test_a_copy_of_bug_hunter_is_not_the_project(repo):
    repo.write({".claude/skills/bug-hunter/a.py": "", ".claude/skills/other/a.py": ""})
    assert list(stamps(repo.path)) == [".claude/skills/other/a.py"]


def test_no_ignore_pattern_stalls_the_listing(tmp_path):
    (tmp_path / ".gitignore").write_text("*a" * 20 + "*b")
    (tmp_path / ("a" * 99)).touch()
    assert list(stamps(tmp_path)) == [".gitignore", "a" * 99]
