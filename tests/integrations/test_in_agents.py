"""bug-hunter inside the real Claude Code and Codex, judged by what the model received."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from support import ROOT, finding, read_json
from support.failing_project import (
    BROKEN_RATES,
    CAUSE,
    break_after_a_pass,
    copy_of_repository,
    record_failure,
)
from support.real_clients import connected, isolated
from support.scripted_model import Call, steps

LEAD = f'Likely cause: "{CAUSE}"'
WARNING = "bug-hunter: before you edit"
SERVER = "plugin_bug-hunter_bug-hunter"
REPLY = {"findings": [finding(file="shop/rates.py", line=2, quote=BROKEN_RATES.splitlines()[1])]}
each_home = pytest.mark.parametrize("home", ["claude", "codex", "plugin"])


def run(*command, cwd):
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def session(home, repo, model, prompt="Get to work."):
    if home == "codex":
        with (model.home / ".codex/config.toml").open("a") as config:
            config.write(f'[projects."{repo.path}"]\ntrust_level="trusted"\n')
        flags = ["--dangerously-bypass-hook-trust", "-s", "workspace-write"]
        return run("codex", "exec", *flags, prompt, cwd=repo.path)
    flags = ["--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits"]
    flags += ["--plugin-dir", ROOT] if home == "plugin" else []
    allowed = f"Bash,Skill,mcp__{SERVER},mcp__bug-hunter"
    return run("claude", "-p", prompt, *flags, "--allowedTools", allowed, cwd=repo.path)


def move_in(home, repo):
    flags = ["scan", "--record", "on"] if home == "plugin" else ["begin", "--agent", home]
    assert main([*flags, "--repo", str(repo.path)]) == 0


@each_home
@isolated
def test_advice_arrives_before_the_work_and_before_the_edit(home, repo):
    break_after_a_pass(repo)
    record_failure(repo, "assert @private.txt")
    repo.write({"private.txt": "NOT_FOR_THE_MODEL"})
    move_in(home, repo)

    def read(turn):
        return turn.read(repo.path / "shop/cart.py")

    with connected(steps(read, read, "Done.")) as model:
        session(home, repo, model)
    first, second, last = (turn.text for turn in model.turns)
    assert LEAD in first
    assert WARNING not in first
    assert WARNING in second
    assert (last.count(LEAD), last.count(WARNING)) == (1, 1)
    assert "NOT_FOR_THE_MODEL" not in model.received


@each_home
@isolated
def test_advice_arrives_after_a_failed_pytest(home, repo):
    break_after_a_pass(repo)
    move_in(home, repo)
    with connected(steps(lambda turn: turn.run("python -m pytest -q"), "Done.")) as model:
        session(home, repo, model)
    assert "where to look first" not in model.turns[0].text
    assert "where to look first" in model.turns[1].text
    assert CAUSE in model.turns[1].text


@each_home
@isolated
def test_the_skills_load_and_the_server_answers(home, repo):
    break_after_a_pass(repo)
    record_failure(repo)
    move_in(home, repo)
    server = SERVER if home == "plugin" else "bug-hunter"
    prompt = {"plugin": "/bug-hunter:scan", "claude": "/bug-hunter-scan"}.get(home)

    def script(turn):
        if turn.results and (CAUSE in turn.results[-1] or len(turn.results) > 20):
            return "Done."
        if home == "codex" and "history" not in turn.tools:  # it does not wait for its servers
            return turn.run("sleep 1")
        return turn.mcp(server, "history", node="rate")

    with connected(script) as model:
        session(home, repo, model, prompt or "$bug-hunter-scan")
    assert re.search(rf"{re.escape(str(ROOT))}/+scripts/run.py", model.turns[0].text)
    assert "Fix the cause." in model.turns[0].text
    assert re.search("bug-hunter(:bug-hunter|-review)", model.turns[0].text)
    assert CAUSE in model.results[-1]


@isolated
def test_the_plugin_is_valid_and_installs(repo, tmp_path):
    plugin = copy_of_repository(tmp_path / "plugin")
    with connected(steps("Done.")) as model:
        for target in (plugin, plugin / ".claude-plugin/plugin.json"):
            run("claude", "plugin", "validate", "--strict", target, cwd=tmp_path)
        run("claude", "plugin", "marketplace", "add", plugin, cwd=tmp_path)
        run("claude", "plugin", "install", "bug-hunter@bug-hunter", cwd=tmp_path)
        for _ in range(3):  # on a busy machine, the client does not wait for a server's first start
            lines = map(json.loads, session("claude", repo, model).splitlines())
            init = next(line for line in lines if line.get("subtype") == "init")
            if all(server["status"] != "pending" for server in init["mcp_servers"]):
                break
    skills = {path.parent.name for path in (ROOT / "subskills").glob("*/SKILL.md")} | {"bug-hunter"}
    assert {f"bug-hunter:{name}" for name in skills} <= set(init["skills"])
    assert {f"mcp__{SERVER}__{name}" for name in ("review", "scan", "history")} <= set(
        init["tools"]
    )
    assert "bug-hunter:reviewer" in init["agents"]


def prepared_in(text):
    return json.loads(next(line for line in text.splitlines() if line.startswith('{"out_dir"')))


def order_for(task):
    return f"Read {task['prompt']} and do what it says. Write your JSON answer to {task['reply']}."


def as_reviewer(turn):
    prompt, reply = re.search(r"Read (/\S+) and do .*? to (/\S+)\.", turn.prompt).groups()
    return steps(turn.read(prompt), turn.write(reply, json.dumps(REPLY)), "Done.")(turn)


def assert_three_personas_agreed(repo, model):
    [bug] = read_json(repo.path / "artifacts/verdict.json")["accepted"]
    assert len({each["agent"] for each in bug["findings"]}) == 3
    assert len(read_json(repo.path / "artifacts/raw_findings.json")["findings"]) == 3
    assert "Never write, edit, add or drop a finding yourself" in model.received
    assert (ROOT / "subskills/personas/security.md").read_text().splitlines()[0] in model.received


@isolated
def test_the_skill_yields_a_verdict_in_claude_code(repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
    break_after_a_pass(repo)

    def script(turn):
        if "one of several independent reviewers" in turn.system:
            return as_reviewer(turn)
        if not turn.results:
            folder = re.search(r"Base directory for this skill: (\S+)", turn.text)[1]
            return turn.run(f"python3 {Path(folder, 'scripts/run.py')} prepare --effort high")
        prepared = prepared_in(turn.results[0])
        if len(turn.results) == 1:
            kind = {"subagent_type": "bug-hunter:reviewer", "description": "Review"}
            return [Call("Agent", {**kind, "prompt": order_for(t)}) for t in prepared["tasks"]]
        return turn.run(prepared["next"]) if len(turn.results) == 4 else "Done."

    with connected(script) as model:
        session("plugin", repo, model, "/bug-hunter:bug-hunter")
    assert_three_personas_agreed(repo, model)


@isolated
def test_a_copied_skill_yields_a_verdict_in_codex(repo):
    copy_of_repository(repo.path / ".agents/skills/bug-hunter")
    break_after_a_pass(repo)

    def script(turn):
        if "and do what it says. Write your JSON answer to /" in turn.prompt:
            return as_reviewer(turn)
        if not turn.results:
            return turn.run(
                "python3 .agents/skills/bug-hunter/scripts/run.py prepare --effort high"
            )
        prepared = prepared_in(turn.results[0])
        if len(turn.results) == 1:
            orders = map(order_for, prepared["tasks"])
            return [Call("spawn_agent", {"message": each}, "multi_agent_v1") for each in orders]
        if 0 <= (index := len(turn.results) - 4) < 3:
            subagent = json.loads(turn.results[1 + index])["agent_id"]
            return Call("wait_agent", {"targets": [subagent]}, "multi_agent_v1")
        return turn.run(prepared["next"]) if index == 3 else "Done."

    with connected(script) as model:
        session("codex", repo, model, "$bug-hunter:bug-hunter")
    assert_three_personas_agreed(repo, model)
