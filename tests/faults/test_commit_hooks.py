"""A hook reviews what was asked for, and blames a merge only for its own work."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bug_hunter.cli.main import main
from support import ROOT, Repo, cli

pytestmark = pytest.mark.clients  # many whole reviews

INJECTION = "def find(db, name):\n    return db.execute(f\"SELECT * FROM t WHERE c = '{name}'\")\n"
MIDDLE = "".join(f"ROW_{n} = {n}\n" for n in range(12))


def run(repo, *command):
    folder = Path(sys.executable).parent
    env = {
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(repo.path.parent / "pre-commit"),
    }
    return subprocess.run(
        command, cwd=repo.path, env=os.environ | env, capture_output=True, text=True
    )


def with_pre_commit(repo):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    source = {"repo": "local", "hooks": [hook | {"language": "system"}]}
    repo.commit({".pre-commit-config.yaml": yaml.safe_dump({"repos": [source]})})


def conflict(repo):
    """Both sides edit one line, and main's commit also brings bugs and a language nobody reads."""
    repo.commit({"app.py": f"x = 1\n{MIDDLE}", "gone.py": "z = 1\n"})
    repo.git("branch", "feature")
    theirs = {"old.py": INJECTION, "run.php": "<?php\n", "gone.py": None}
    repo.commit({"app.py": f"x = 3\n{MIDDLE}{INJECTION}", **theirs})
    repo.git("switch", "-q", "feature")
    repo.commit({"app.py": None, "renamed.py": f"x = 2\n{MIDDLE}"})


@pytest.mark.parametrize("operation", ["merge", "merge --squash", "cherry-pick", "rebase"])
def test_a_merge_is_blamed_only_for_what_neither_side_has(repo, tmp_path, operation):
    conflict(repo)
    repo.git("switch", "-q", "--detach")
    repo.git(
        "worktree", "add", "-q", tmp_path / "other", "main" if operation == "rebase" else "feature"
    )
    work = Repo(tmp_path / "other")
    other = "feature" if operation == "rebase" else "main"
    assert "CONFLICT" in run(work, "git", *operation.split(), other).stdout
    resolved = f"x = 4\n{MIDDLE}{INJECTION}"
    for text, status in ((resolved, 0), (resolved + INJECTION.replace("find", "seek"), 3)):
        work.write({"renamed.py": text})
        work.git("add", "-A")
        assert main(["review", "--repo", str(work.path), "--staged", "--ci-mode"]) == status


@pytest.mark.parametrize("framework", [False, True])
def test_both_hooks_let_a_merge_through_and_stop_the_next_bug(repo, framework):
    with_pre_commit(repo)
    conflict(repo)
    if framework:
        assert run(repo, "pre-commit", "install").returncode == 0
    else:
        assert cli("begin", "--init-hook", cwd=repo.path).returncode == 0
    run(repo, "git", "merge", "main")
    repo.write({"renamed.py": f"x = 4\n{MIDDLE}{INJECTION}"})
    merged = run(repo, "git", "commit", "-am", "merge")
    assert merged.returncode == 0, merged.stderr
    repo.write({"old.py": f"y = 1\n{INJECTION}"})
    assert run(repo, "git", "commit", "-am", "beside an old bug").returncode == 0
    repo.write({"old.py": INJECTION + INJECTION.replace("find", "seek")})
    assert "SQL injection" in run(repo, "git", "commit", "-am", "bug").stderr


def test_pre_commit_reviews_all_files_or_a_range_when_asked(repo):
    with_pre_commit(repo)
    repo.commit({"find.py": INJECTION})
    repo.commit({"app.py": "x = 1\n"})

    def finds_it(*words):
        done = run(repo, "pre-commit", "run", *words)
        assert done.returncode == ("SQL injection" in done.stdout), done.stdout
        return bool(done.returncode)

    assert not finds_it()
    assert finds_it("--all-files")
    assert not finds_it("--files", "app.py")
    assert not finds_it("--from-ref", "HEAD~", "--to-ref", "HEAD")
    repo.commit({"find.py": None})
    assert finds_it("--from-ref", "HEAD~3", "--to-ref", "HEAD~")


def test_a_range_that_is_not_checked_out_is_checked_against_its_own_callers(repo, monkeypatch):
    repo.commit({"lib.py": "def rate():\n    return 1\n"})
    repo.git("switch", "-qc", "feature")
    repo.commit({"app.py": "from lib import rate\n\nrate()\n"})
    repo.commit({"lib.py": "def price():\n    return 2\n"})
    repo.git("switch", "-q", "main")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "feature~")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "feature")
    words = ["--repo", str(repo.path), "--pre-commit", "--fail-on-severity", "major"]
    assert main(["review", *words]) == 3


def test_the_hook_obeys_a_config_that_was_written_after_it(repo):
    repo.commit({"a.py": "x = 1\n"})
    assert run(repo, "bug-hunter", "begin", "--init-hook").returncode == 0
    repo.write({"m.py": "def f(a=[]):\n    a.append(1)\n    return a\n"})
    repo.git("add", "m.py")
    assert run(repo, ".git/hooks/pre-commit").returncode == 0
    repo.write({"bug-hunter.yaml": "fail_on_severity: minor\n"})
    assert run(repo, ".git/hooks/pre-commit").returncode == 3
