import subprocess
import sys
from pathlib import Path

import pytest

from bug_hunter.core import installing
from bug_hunter.reviewers.analyzers import ruff, running
from support import cli
from support.model_reviews import findings_of, review


def test_an_old_git_is_named_as_the_cause(repo):
    Path("git").write_text("#!/bin/sh\necho git version 2.30.2\n")
    Path("git").chmod(0o755)
    done = cli("review", "--repo", repo.path, env={"PATH": str(Path.cwd())})
    assert (done.returncode, "git 2.30 is too old" in done.stderr) == (2, True)


@pytest.mark.clients  # it asks the package index
@pytest.mark.parametrize("libc", ["manylinux_2_28", "musllinux_1_2"])
def test_every_library_has_a_wheel_for_the_newest_python(libc, monkeypatch):
    monkeypatch.setattr(installing, "IS_MUSL", True)
    libraries = installing.install_arguments("mcp")[0] + ["ast-grep-cli"] * ("many" in libc)
    older = ["manylinux2014", "manylinux_2_17"] if "many" in libc else ["musllinux_1_1"]
    platforms = [f"--platform={each}_x86_64" for each in (libc, *older)]
    download = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", *platforms]
    assert subprocess.call([*download, "--python-version=3.15", *libraries]) == 0


@pytest.mark.clients
def test_the_oldest_ruff_that_a_project_may_pin(repo, monkeypatch):
    subprocess.check_call([sys.executable, *installing.PIP, "-q", "--target=old", "ruff==0.5.7"])
    monkeypatch.setattr(running, "find_tool", lambda name: str(Path("old/bin/ruff").absolute()))
    ruff._abilities.cache_clear()
    repo.commit({"pyproject.toml": '[project]\nrequires-python = ">=3.14"\n'})
    repo.write({"a.py": "def f():\n    return gone\n", "b.py": "def f(:\n"})
    found = findings_of(review(repo, reviewer="ruff")[1])
    ruff._abilities.cache_clear()
    assert sorted(each["rule"] for each in found) == ["F821", "syntax-error"]
