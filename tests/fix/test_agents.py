"""Both examples end to end, with the real Claude Code and Codex against a scripted model."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ROOT, cli, read_json
from support.fixing import MONEY, PLAYS, agent, files_after, invoices, move_for
from support.real_clients import connected, isolated
from support.scripted_model import Call
from support.web_shop import FIX, SCENARIO, web_shop

each_client = pytest.mark.parametrize("client", ["claude", "codex"])
SERVER = "plugin_bug-hunter_bug-hunter"
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c4890000000d4944415478da6364f8"
    "cf500f00038601805a347d6b0000000049454e44ae426082"
)
WEB = {
    "reproduce": {
        "answer": {"scenarios": [SCENARIO], "evidence": "$4.50", "reproduce_confidence": 1}
    },
    "analyze": {"answer": {"root_cause": {"file": FIX[0], "line": 22}, "strategy": "DIRECT"}},
    "implement": {"edit": [FIX]},
}


def working(turn, plays, prompt, first=lambda turn, step: []):
    """Makes a move with the client's own tools. `first` gives calls to make before it."""
    _, step, move = move_for(plays, prompt)
    folder = Path(re.search(r"^Worktree: (.*)$", prompt, re.M)[1])
    calls = first(turn, step)
    for name, text in files_after(move, folder).items():
        calls += [turn.read(folder / name), turn.write(folder / name, text)]
    return calls[len(turn.results)] if len(turn.results) < len(calls) else move.get("answer", {})


@each_client
@isolated
def test_the_library_is_fixed(client, repo):
    issue = {"issue_id": "INV-1", "summary": "Short by a cent", "attachments": ["shot.png"]}
    invoices(
        repo, {"issues/sources/INV-1.json": json.dumps(issue), "issues/sources/shot.png": PIXEL}
    )

    def first(turn, step):
        line = re.search(r"worktree's code: `(.*) FILE`", turn.prompt)
        return [turn.run(f"{line[1]} -q; env")] if step == "test" else []

    with connected(lambda turn: working(turn, PLAYS, turn.prompt, first)) as model:
        env = {"JIRA_API_TOKEN": "jira-token-value", "TEST_USERNAME": "login-name-value"}
        done = cli("fix", "INV-1", "--agent", client, cwd=repo.path, env=env)
    assert done.returncode == 0, "\n".join([done.stderr, *model.results])
    assert "cannot enforce" not in done.stderr
    assert "4 passed" in model.results[0]
    assert "iVBORw0KGgo" in model.turns[0].text
    assert not any(value in model.received for value in env.values())
    assert sum(not turn.results for turn in model.turns) == 5  # a fresh context for each step
    assert "divmod" in repo.git("show", f"bugfix/INV-1:{MONEY}").decode()
    assert json.loads(done.stdout)["issues"][0]["worktree"] is None


@each_client
@isolated
def test_the_web_app_is_fixed_within_the_harness_rules(client, tmp_path):
    repo = web_shop(tmp_path / "shop")
    assert shutil.which("chrome-devtools-mcp"), "run `make clients`"
    seen = {}

    def first(turn, step):
        seen[step] = turn.results
        if step not in ("reproduce", "test"):
            return []
        origin = re.search(r"at (http://localhost:\d+)", turn.prompt)[1]
        look = [turn.mcp("chrome-devtools", "new_page", url=origin)]
        if step == "reproduce":
            return [*look, *[turn.mcp("chrome-devtools", "take_screenshot", pageId=2)] * 2]
        check = turn.mcp("bug-hunter", "run_behavior_validation", scenario=SCENARIO)
        return [check, *look, turn.mcp("chrome-devtools", "take_snapshot", pageId=2), *[check] * 4]

    with connected(lambda turn: working(turn, {"WEB-1": WEB}, turn.prompt, first)):
        done = cli("fix", "WEB-1", "--agent", client, cwd=repo.path)
    assert done.returncode == 0, done.stderr
    assert "Use take_snapshot" in seen["reproduce"][2]
    too_early, _, page, *tried, too_many = seen["test"]
    assert "before run_behavior_validation" in too_early
    assert "Sencha" in page
    assert all("passed" in result for result in tried), tried
    assert "limit of 3" in too_many
    reports = repo.path / "issues/reports/WEB-1"
    checks = read_json(reports / "implement.json")["checks"]
    assert {c["name"]: c["status"] for c in checks} == {"typescript": "passed", "eslint": "passed"}
    assert read_json(reports / "test.json")["browser_fix"]["status"] == "passed"


@pytest.mark.clients
@pytest.mark.parametrize(
    ("step", "move", "reason"),
    [
        ("implement", {"edit": [[*FIX[:2], "sum + line.price,"]]}, "TS2339"),
        ("implement", {"edit": [[*FIX[:2], "sum + line.quantity,"]]}, "in the browser"),
        (
            "reproduce",
            {"answer": WEB["reproduce"]["answer"] | {"scenarios": [SCENARIO | {"assertions": []}]}},
            "assertion",
        ),
    ],
)
def test_a_wrong_fix_of_the_web_app_is_stopped(tmp_path, step, move, reason):
    repo = web_shop(tmp_path / "shop")
    done = cli(
        "fix", "WEB-1", "--agent", agent(tmp_path, {"WEB-1": WEB | {step: move}}), cwd=repo.path
    )
    assert done.returncode == 4, done.stderr
    assert reason in json.loads(done.stdout)["issues"][0]["reasons"][0]


@isolated
def test_the_slash_command_drives_subagents_through_the_same_gates(repo, tmp_path):
    invoices(repo)
    (home := tmp_path / "repo-bugfix").mkdir()
    used = []

    def script(turn):
        if "Read the whole prompt file" in turn.system:
            path = Path(re.search(r"/\S+prompt\.md", turn.prompt)[0])
            said = working(turn, PLAYS, path.read_text(), lambda turn, _: [turn.read(path)])
            return said if isinstance(said, Call) else json.dumps(said)
        assert "next_fix_step" in turn.prompt
        stage = len(turn.results) % 3
        if stage == 0:
            return turn.mcp(SERVER, "next_fix_step", issues=["INV-2"])
        waiting = json.JSONDecoder().raw_decode(turn.results[-stage])[0]["next"]
        if waiting is None:
            return "Done."
        if stage == 1:
            used.append(kind := f"bug-hunter:{waiting['subagent']}")
            task = {"subagent_type": kind, "description": "fix", "prompt": waiting["prompt_file"]}
            return Call("Agent", task)
        answer = json.JSONDecoder().raw_decode(turn.results[-1], turn.results[-1].index("{"))[0]
        return turn.mcp(
            SERVER, "submit_fix_step", issue_id="INV-2", step=waiting["step"], answer=answer
        )

    flags = ["--plugin-dir", ROOT, "--add-dir", home, "--permission-mode", "acceptEdits"]
    with connected(script) as model:
        subprocess.run(
            [
                "claude",
                "-p",
                "/bug-hunter:fix-one-issue INV-2",
                *flags,
                "--allowedTools",
                f"mcp__{SERVER}",
            ],
            cwd=repo.path,
            env=os.environ | {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"},
            stdin=subprocess.DEVNULL,
            check=True,
        )
    assert '"fixed"' in model.results[-1], model.results
    assert len(set(used)) == 4
    assert read_json(repo.path / "issues/reports/INV-2/test.json")["result"] == "fixed"
