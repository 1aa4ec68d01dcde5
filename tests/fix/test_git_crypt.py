"""git-crypt looks for its keys in each worktree's own git folder."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from support import cli
from support.fixing import PLAYS, agent, invoices

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the filters are shell commands")


def use_a_stand_in(repo):
    repo.write({".git/git-crypt/keys/default": "key"})
    has_key = 'test -f "$(git rev-parse --git-dir)/git-crypt/keys/default"'
    repo.git("config", "filter.git-crypt.clean", f"{has_key} && gzip -n")
    repo.git("config", "filter.git-crypt.smudge", f"{has_key} && gzip -d")
    repo.git("config", "filter.git-crypt.required", "true")


def use_git_crypt(repo):
    if not shutil.which("git-crypt"):
        pytest.skip("git-crypt is not installed")
    repo.git("crypt", "init")


@pytest.mark.parametrize("encrypt", [use_a_stand_in, use_git_crypt])
@pytest.mark.clients  # many runs of pytest
def test_the_gates_get_the_decrypted_files_and_the_agent_does_not(repo, tmp_path, encrypt):
    encrypt(repo)
    repo.write({".gitattributes": "vault/** filter=git-crypt diff=git-crypt\n"})
    check = f"grep -c orbit vault/keys.txt >>{tmp_path}/checked"
    config = f"quality_checks:\n  vault: {check}\n"
    invoices(repo, {"vault/keys.txt": "lantern orbit velvet\n", "bug-hunter.yaml": config})
    look = f"(cat vault/keys.txt; git diff; git log -p; git status -s) >>{tmp_path}/seen 2>&1"
    plays = {"INV-1": {step: move | {"run": look} for step, move in PLAYS["INV-1"].items()}}
    words = ("fix", "INV-1", "--agent", agent(tmp_path, plays), "--trust-config")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = cli(*words, cwd=repo.path, env={"PATH": path})
    assert done.returncode == 0, done.stderr
    assert set((tmp_path / "checked").read_text().split()) == {"1"}
    assert "divmod" in (seen := (tmp_path / "seen").read_text(errors="replace"))
    assert "velvet" not in seen
    assert b"vault" not in repo.git("diff", "--name-only", "main", "bugfix/INV-1")
    assert len(list(repo.path.glob(".git/**/keys/default"))) == 1
