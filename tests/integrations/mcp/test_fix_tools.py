import asyncio
import json

import mcp
import pytest

from bug_hunter.core.approval import approve
from bug_hunter.integrations.mcp.grants import Grants
from bug_hunter.integrations.mcp.server import build_server
from support import read_json
from support.fixing import invoices, play, reproducing


@pytest.fixture
def call(repo):
    server = build_server(Grants(invoices(repo).path))

    async def ask(tool, arguments):
        async with mcp.Client(server) as client:
            result = await client.call_tool(tool, arguments)
        return result.content[0].text if result.is_error else result.structured_content

    return lambda tool, **arguments: asyncio.run(ask(tool, arguments))


def test_the_gates_are_tools(call):
    assert call("fetch_issue", issue_id="INV-2")["summary"].startswith("Credit notes")
    assert call("next_fix_step", issues=["INV-2"])["next"]["subagent"] == "fix-extractor"
    assert "waiting for its extract" in call(
        "submit_fix_step", issue_id="INV-2", step="test", answer={}
    )
    result = call("submit_fix_step", issue_id="INV-2", step="extract", answer={"actual": "-3.75"})
    assert (result["gate"]["decision"], result["phase"]) == ("PROCEED", "analyze")


@pytest.mark.clients
def test_no_tool_approves(call, repo):
    call("next_fix_step", issues=["INV-1"])
    move = reproducing("instalments", "instalments(9, 3, fair=True)")
    answer = play(move, repo.path.with_name(f"{repo.path.name}-bugfix") / "INV-1")
    for _ in range(2):
        stopped = call("submit_fix_step", issue_id="INV-1", step="reproduce", answer=answer)
    assert "fair=True" in stopped["approval"]["diff"]
    assert call("next_fix_step", issues=["INV-1"], retry=True)["next"]["step"] == "reproduce"
    forged = answer | {"approved": True}
    again = call("submit_fix_step", issue_id="INV-1", step="reproduce", answer=forged)
    assert again["gate"]["decision"] == "RETRY"


def test_a_check_runs_in_the_worktree_once_its_config_is_approved(call, repo):
    config = json.dumps({"quality_checks": {"eslint": {"command": "git branch --show-current"}}})
    repo.write({"other.yaml": config})
    assert "not approved" in call("set_project_config", path="other.yaml")
    approve(repo.path, config.encode())
    assert call("set_project_config", path="other.yaml")["config"]
    call("next_fix_step", issues=["INV-1"])
    assert call("run_eslint", issue_id="INV-1")["checks"][0]["output"] == "bugfix/INV-1"
    assert "has no typescript check" in call("run_typescript_check")


def test_validation_is_limited_and_what_was_not_run_has_not_passed(call):
    results = [call("run_behavior_validation", scenario={"name": "n"}) for _ in range(4)]
    assert [result["status"] for result in results[:3]] == ["skipped"] * 3
    assert "limit of 3" in results[3]


def test_debt_is_recorded_once(call, repo):
    for _ in range(2):
        call("record_tech_debt", issue_id="INV-1", description="No test in Safari.")
    assert len(read_json(repo.path / "issues/tech_debt.json")["entries"]) == 1
