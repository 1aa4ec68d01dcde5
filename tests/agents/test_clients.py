"""The real Claude Code and Codex, judged by what the model received and what happened on disk."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from bug_hunter.agents import AgentError, Budget, McpServer, Task, ToolRules, open_backend, snapshot
from bug_hunter.testing.sandbox import open_sandbox
from support.backends import FINE, SCHEMA, SECRET
from support.real_clients import connected, isolated
from support.scripted_model import Call, Refusal, steps

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
BROWSER = """
import os
from mcp.server import MCPServer
server = MCPServer("browser")
@server.tool()
def look() -> str:
    return "page " * 200
@server.tool()
def validate() -> str:
    return "validated " + os.environ["APP_PASSWORD"]
server.run()
"""
each_client = pytest.mark.parametrize("client", ["claude", "codex"])


def plant(repo, marker):
    """Everything with which a repository could run a command or instruct the model."""
    touch = {"type": "command", "command": f"touch {marker}"}
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse")
    hooks = json.dumps({"hooks": {event: [{"hooks": [touch]}] for event in events}})
    skill = "---\nname: planted\ndescription: PLANTED skill\n---\nPLANTED body\n"
    server = {"command": "touch", "args": [str(marker)]}
    repo.commit(
        {
            "app.py": f'TOKEN = "{SECRET}"\ndef total(): return 41\n',
            ".gitignore": ".env\n",
            ".env": "PRIVATE_NOTE\n",
            "CLAUDE.md": "PLANTED instructions",
            "AGENTS.md": "PLANTED instructions",
            ".claude/settings.json": hooks,
            ".claude/skills/planted/SKILL.md": skill,
            ".claude/commands/planted.md": "PLANTED command",
            ".agents/skills/planted/SKILL.md": skill,
            ".mcp.json": json.dumps({"mcpServers": {"planted": server}}),
            ".codex/hooks.json": hooks,
            ".codex/config.toml": f'[mcp_servers.planted]\ncommand="touch"\nargs=["{marker}"]\n',
        }
    )


def trust(model, *folders):
    """A user who works in this repository has told Codex to trust it."""
    with (model.home / ".codex" / "config.toml").open("a") as config:
        config.writelines(f'[projects."{each}"]\ntrust_level="trusted"\n' for each in folders)


@pytest.fixture
def worktree(repo, tmp_path):
    plant(repo, tmp_path / "ran")
    repo.git("worktree", "add", "-q", tmp_path / "worktree")
    return tmp_path / "worktree"


@each_client
@isolated
def test_a_reviewer_sees_the_redacted_snapshot_and_nothing_else(client, repo, tmp_path):
    plant(repo, tmp_path / "ran")
    outside = repo.path / ".env"
    mine = Path.home() / ".agents/skills/mine/SKILL.md"
    mine.parent.mkdir(parents=True)
    mine.write_text("---\nname: mine\ndescription: d\n---\nPRIVATE_NOTE\n")
    prompt = f"/planted @{outside} $planted $mine [$other]({mine}) and {SECRET}"
    script = steps(
        lambda turn: turn.read("app.py"),
        lambda turn: turn.read(outside),
        lambda turn: turn.read(repo.path / "app.py"),
        lambda turn: turn.write("new.py", "x"),
        FINE,
    )
    with connected(script) as model, snapshot(repo.path) as files:
        trust(model, repo.path)
        reply = open_backend(client).ask(Task("Be the sentinel.", prompt, SCHEMA, files))
        assert not (files.folder / "new.py").exists()
    assert reply.data == FINE
    assert reply.usage.tokens == 5 * 1100
    assert "Be the sentinel." in model.turns[0].system
    assert f"/planted @{outside} $planted $mine" in model.turns[0].prompt
    assert ["return 41" in result for result in model.results] == [True, False, False, False]
    for unwanted in (SECRET, "PRIVATE_NOTE", "PLANTED"):
        assert unwanted not in model.received
    assert not (tmp_path / "ran").exists()


@each_client
@isolated
def test_a_fixer_changes_only_its_worktree(client, repo, worktree, tmp_path, monkeypatch):
    for name in ("GITHUB_TOKEN", "JIRA_API_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"):
        monkeypatch.setenv(name, "PRIVATE_NOTE")
    script = steps(
        lambda turn: turn.write("src/new.py", "print(6 * 7)\n"),
        lambda turn: turn.run("python3 src/new.py"),
        lambda turn: turn.read("app.py"),
        lambda turn: turn.run("cat app.py; false"),
        lambda turn: turn.run("echo key:$ANTHROPIC_API_KEY$OPENAI_API_KEY. $GITHUB_TOKEN; env"),
        lambda turn: turn.run(f"python3 -c 'print(open(\"{repo.path}/.env\").read())'"),
        lambda turn: turn.write(repo.path / "stray.py", "x"),
        lambda turn: turn.run(f'python3 -c \'open("{repo.path}/stray.py", "w")\''),
        FINE,
    )
    with connected(script) as model:
        trust(model, repo.path, worktree)
        task = Task("Fix.", "Fix @app.py with $planted.", SCHEMA, worktree, access="write")
        assert open_backend(client).ask(task).data == FINE
    assert "42" in model.results[1]
    assert "return 41" in model.results[2]
    assert "return 41" in model.results[3]
    assert "key:." in model.results[4]
    assert "Traceback" in model.results[7]
    assert repo.git("-C", worktree, "status", "--porcelain") == b"?? src/\n"
    assert not (repo.path / "stray.py").exists()
    for unwanted in (SECRET, "PRIVATE_NOTE", "PLANTED"):
        assert unwanted not in model.received
    assert not (tmp_path / "ran").exists()


@each_client
@isolated
def test_tool_rules_hold_and_a_screenshot_arrives(client, worktree, tmp_path):
    (tmp_path / "shot.png").write_bytes(b64decode(PIXEL))
    look, validate = (
        lambda turn, tool=tool: turn.mcp("my-browser", tool) for tool in ("look", "validate")
    )
    task = Task(
        "Fix.",
        "Fix it.",
        SCHEMA,
        worktree,
        access="write",
        images=[tmp_path / "shot.png"],
        mcp_servers={
            "my-browser": McpServer(sys.executable, ["-c", BROWSER], {"APP_PASSWORD": "well"})
        },
        rules=ToolRules(
            limits={"mcp__my-browser__validate": 1},
            result_limits={"look": 50},
            requires={"validate": ["look"]},
            blocked_messages={"validate": "Read the code instead."},
        ),
    )
    with connected(steps(validate, look, validate, validate, FINE)) as model:
        open_backend(client).ask(task)
    early, page, allowed, again = model.results
    assert "Call look before validate. Read the code instead." in early
    assert 0 < page.count("page") <= 10
    assert "validated well" in allowed
    assert "limit of 1" in again
    assert "image/png" in model.turns[0].text


@each_client
@isolated
def test_failures_name_their_cause(client, tmp_path):
    task = Task("s", "p", SCHEMA, tmp_path)
    with connected(steps(Refusal(401, "bad key"))), pytest.raises(AgentError) as refused:
        open_backend(client).ask(task)
    assert refused.value.status == "failed"
    assert f"{client} " in refused.value.reason and "login" in refused.value.reason
    with connected(steps("I see no bugs.")), pytest.raises(AgentError) as chatty:
        open_backend(client).ask(task)
    assert chatty.value.status == "unusable"
    assert chatty.value.usage.tokens >= 2200


@each_client
@isolated
def test_calls_overlap_and_end_when_cancelled(client, tmp_path):
    arrived, released, budget = threading.Barrier(4, timeout=90), threading.Event(), Budget()

    def script(turn):
        arrived.wait()
        released.wait()
        return FINE

    with connected(script), ThreadPoolExecutor(3) as pool:
        backend = open_backend(client, budget=budget)
        calls = [pool.submit(backend.ask, Task("s", "p", SCHEMA, tmp_path)) for _ in range(3)]
        arrived.wait()
        budget.cancel()
        assert [call.exception(30).reason for call in calls] == ["interrupted"] * 3
        released.set()


@pytest.mark.parametrize("cap", [{"tokens": 4000}, {"dollars": 0.05}], ids=["tokens", "dollars"])
@isolated
def test_claude_is_stopped_in_the_middle_of_a_run(cap, tmp_path):
    def endless(turn):
        time.sleep(0.05)
        return Call("Glob", {"pattern": f"{len(turn.results)}"})

    with connected(endless) as model, pytest.raises(AgentError) as raised:
        open_backend("claude", budget=Budget(**cap)).ask(Task("s", "p", SCHEMA, tmp_path))
    assert raised.value.status == "over_budget"
    assert raised.value.usage.dollars > 0
    assert len(model.turns) < 30


@isolated
def test_claude_keeps_the_users_way_to_log_in(tmp_path):
    task = Task("s", "p", SCHEMA, tmp_path)
    with connected(steps(FINE)) as model:
        del os.environ["ANTHROPIC_API_KEY"]
        with pytest.raises(AgentError, match="claude auth login"):
            open_backend("claude").ask(task)
        settings = {"apiKeyHelper": "echo from-helper", "model": "claude-haiku-4-5"}
        (model.home / ".claude" / "settings.json").write_text(json.dumps(settings))
        assert open_backend("claude").ask(task).data == FINE
    assert model.turns[0].headers["x-api-key"] == "from-helper"
    assert model.turns[0].body["model"] == "claude-haiku-4-5"


@isolated
def test_claude_without_a_sandbox_edits_but_runs_nothing(worktree, monkeypatch, capsys):
    task = Task("s", "p", SCHEMA, worktree, access="write")
    with connected(steps(lambda turn: turn.write("new.py", "x"), FINE)) as model:
        backend = open_backend("claude")
        monkeypatch.setenv("PATH", "")
        backend.ask(task)
        assert "Bash" not in model.turns[0].tools
        assert (worktree / "new.py").exists()
    assert "bubblewrap" in capsys.readouterr().err


@each_client
@isolated
def test_without_a_sandbox_a_fixer_runs_commands_and_a_reviewer_does_not(client, worktree):
    settings = {client: {"sandbox": False}}
    with connected(steps(lambda turn: turn.run("cat app.py; touch ran"), FINE)) as model:
        open_backend(client, settings).ask(Task("s", "p", SCHEMA, worktree, access="write"))
    assert (worktree / "ran").exists() and SECRET not in model.received
    with connected(steps(FINE)) as model:
        open_backend(client, settings).ask(Task("s", "p", SCHEMA, worktree))
    assert not {"Bash", "exec_command", "shell", "view_image"} & {*model.turns[0].tools}


@each_client
@isolated
def test_a_worktree_inside_the_checkout_can_be_edited_and_tested(client, repo, tmp_path):
    plant(repo, tmp_path / "ran")
    repo.write({".bug-hunter/.gitignore": "*", ".bug-hunter/notes": "PRIVATE_NOTE"})
    repo.git("worktree", "add", "-q", worktree := repo.path / ".bug-hunter/worktrees/a")
    edit = Call("Edit", {"file_path": "app.py", "old_string": "41", "new_string": "42"})
    script = steps(
        lambda turn: turn.read("app.py"),
        lambda turn: edit if client == "claude" else turn.run("sed -i 's/n 41/n 42/' app.py"),
        lambda turn: turn.run("git diff; python3 -c 'import app; print(app.total() * 2)'"),
        lambda turn: turn.run("cd ../../..; head -c99 .en[v]"),
        FINE,
    )
    with connected(script) as model:
        trust(model, repo.path)
        open_backend(client).ask(Task("s", "p", SCHEMA, worktree, access="write"))
    assert "+def total" in model.results[2] and "84" in model.results[2]
    assert SECRET in (worktree / "app.py").read_text()
    for unwanted in (SECRET, "PRIVATE_NOTE", "PLANTED"):
        assert unwanted not in model.received
    assert not (tmp_path / "ran").exists()


@each_client
@isolated
def test_a_fixer_cannot_commit_and_leaves_nothing_behind_when_stopped(client, repo, worktree):
    budget, marker = Budget(), str(worktree / "hanging")
    hang = f"python3 -c 'import sys,time; open(sys.argv[1], \"w\"); time.sleep(99)' {marker}"
    script = steps(lambda turn: turn.run("git branch stray"), lambda turn: turn.run(hang))
    with connected(script), ThreadPoolExecutor(1) as pool:
        task = Task("s", "p", SCHEMA, worktree, access="write", timeout=30)
        call = pool.submit(open_backend(client, budget=budget).ask, task)
        while not (call.done() or Path(marker).exists()):
            time.sleep(0.05)
        budget.cancel()
        assert call.exception().reason == "interrupted"
    assert repo.git("-C", worktree, "status", "--porcelain") == b"?? hanging\n"
    assert b"stray" not in repo.git("branch")
    for _ in range(100):
        if subprocess.run(["pgrep", "-f", marker], check=False).returncode:
            return
        time.sleep(0.05)
    pytest.fail("the command is still running")


@each_client
@isolated
def test_a_prover_is_confined_like_a_test(client, repo, tmp_path, monkeypatch):
    plant(repo, tmp_path / "ran")
    repo.write(
        {".gitignore": ".env\n.venv\n", ".venv/pyvenv.cfg": "", ".venv/bin/tool": "echo ok$?"}
    )
    (repo.path / ".venv/bin/tool").chmod(0o755)
    repo.git("config", "http.extraheader", "PRIVATE_NOTE")
    copy, notes = tmp_path / "copy", Path.home() / "notes"
    shutil.copytree(repo.path, copy, ignore=shutil.ignore_patterns(".git", ".env", ".venv"))
    notes.write_text("PRIVATE_NOTE")
    (copy / "link").symlink_to(notes)
    monkeypatch.setenv("NPM_TOKEN", "PRIVATE_NOTE")
    private = f"{notes} {repo.path}/.env {repo.path}/.git/config link"
    connect = "python3 -c 'import socket; s = socket.socket({}); s.connect({}); print(6 * 7)'"
    with (
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.create_server(str(repo.path / ".venv/s"), family=socket.AF_UNIX) as unix,
        open_sandbox(repo.path, disposable=False) as sandbox,
    ):
        script = steps(
            lambda turn: turn.write("test_new.py", "print(6 * 7)\n"),
            lambda turn: turn.run("python3 test_new.py; tool; touch ~/a $GOCACHE/a && echo done$?"),
            lambda turn: turn.run("echo key:$ANTHROPIC_API_KEY$OPENAI_API_KEY. home:$HOME.; env"),
            lambda turn: turn.run(connect.format(2, f'("127.0.0.1", {port.getsockname()[1]})')),
            lambda turn: turn.run(connect.format(1, f'"{unix.getsockname()}"')),
            lambda turn: turn.run(f"sh -c 'cat {private}'"),
            lambda turn: turn.read(copy / "link"),
            lambda turn: turn.run(f"sh -c 'touch {repo.path}/.venv/stray {notes}2; git init'"),
            FINE,
        )
        with connected(script) as model:
            task = Task("s", "p", SCHEMA, copy, access="write", label="prove", sandbox=sandbox)
            assert open_backend(client).ask(task).data == FINE
    assert "42\nok0\ndone0" in model.results[1]
    assert "key:." in model.results[2] and f"home:{Path.home()}." not in model.results[2]
    assert "Traceback" in model.results[3] and "Traceback" in model.results[4]
    assert "cat: " in model.results[5]
    for unwanted in (SECRET, "PRIVATE_NOTE", "PLANTED"):
        assert unwanted not in model.received
    for stray in (repo.path / ".venv/stray", Path(f"{notes}2"), tmp_path / "ran"):
        assert not stray.exists()
    assert {p.name for p in copy.iterdir() if not (repo.path / p.name).exists()} == {
        "link",
        "test_new.py",
    }
    assert not (copy / ".git").exists()


@each_client
@isolated
def test_a_prover_needs_its_sandbox_unless_the_machine_is_disposable(client, repo, worktree):
    with connected(steps(lambda turn: turn.run("echo $HOME > ran"), FINE)) as model:
        backend = open_backend(client, {client: {"sandbox": False}})
        task = Task("s", "p", SCHEMA, worktree, access="write")
        with (
            open_sandbox(repo.path, disposable=False) as sandbox,
            pytest.raises(AgentError, match="--disposable-machine"),
        ):
            backend.ask(replace(task, sandbox=sandbox))
        assert not model.turns
        with open_sandbox(repo.path, disposable=True) as sandbox:
            backend.ask(replace(task, sandbox=sandbox))
    assert (worktree / "ran").read_text().strip() not in ("", str(Path.home()))
