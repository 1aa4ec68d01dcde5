"""bug-hunter where nothing is installed. These tests need the package index."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import mcp
import pytest

from support import write_json
from support.failing_project import CAUSE, break_after_a_pass, copy_of_repository, record_failure

pytestmark = pytest.mark.clients


def run(*command, cwd, stdin=""):
    done = subprocess.run(
        command, cwd=cwd, input=stdin, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def bare_python(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "bare", cwd=tmp_path)
    return tmp_path / "bare/bin/python"


def test_a_copy_sets_itself_up_once(repo, tmp_path, bare_python):
    break_after_a_pass(repo)
    record_failure(repo)
    copy = copy_of_repository(tmp_path / "a copy")
    launcher = copy / "scripts/run.py"

    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "one"})
    hook = copy / "scripts/bug_hunter/integrations/hooks/__main__.py"
    assert CAUSE in run(bare_python, "-I", "-S", hook, cwd=repo.path, stdin=start)
    assert not (copy / ".venv").exists()

    async def serve_and_prepare():
        server = mcp.StdioServerParameters(
            command=str(bare_python), args=[str(launcher), "mcp"], cwd=repo.path, env={**os.environ}
        )
        skill = asyncio.to_thread(run, bare_python, launcher, "prepare", cwd=repo.path)
        preparing = asyncio.ensure_future(skill)
        async with mcp.Client(server) as client:
            return await client.call_tool("scan"), json.loads(await preparing)

    scanned, prepared = asyncio.run(serve_and_prepare())
    assert scanned.structured_content["suspects"][0]["node"] == CAUSE
    for task in prepared["tasks"]:
        write_json(Path(task["reply"]), {"findings": []})
    run(*prepared["next_argv"], cwd=repo.path)
    assert (repo.path / "artifacts/verdict.json").exists()

    set_up_at = (copy / ".venv/.agent").stat().st_mtime_ns
    run(bare_python, launcher, "--version", cwd=repo.path)
    assert (copy / ".venv/.agent").stat().st_mtime_ns == set_up_at
