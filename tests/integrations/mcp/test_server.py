import asyncio
import json
import os
import shlex
import sys

import mcp
import pytest

from bug_hunter.core.approval import approve
from bug_hunter.integrations.mcp.grants import Grants
from bug_hunter.integrations.mcp.server import build_server
from support.memory import BROKEN_TAX, RATE, SHOP, break_and_fix, report
from support.proving import ADDS_UP, SKIPS_LAST, break_total, reply

BUGGY = "def total(prices):\n    return sum(prises)\n"


def call(server, tool, **arguments):
    async def ask():
        async with mcp.Client(server) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(ask())


def answer(grants, tool, **arguments):
    result = call(build_server(grants), tool, **arguments)
    assert not result.is_error, result.content
    return result.structured_content


def refusal(grants, tool, **arguments):
    result = call(build_server(grants), tool, **arguments)
    assert result.is_error
    return result.content[0].text


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return Grants(repo.path)


def test_review_lists_the_bugs_and_leaves_no_file_in_the_project(repo, shop):
    repo.write({"app.py": BUGGY})
    result = answer(shop, "review", fail_on_severity="minor")
    assert result["status"] == "failed"
    assert [bug["place"] for bug in result["accepted"]] == ["app.py:2"]
    assert "No model reviewed" in result["notes"][0]
    assert repo.git("status", "--short") == b"?? app.py\n"


def test_only_the_user_can_add_a_reviewer(repo, shop, tmp_path):
    repo.write({"app.py": BUGGY})
    failing = shlex.join([sys.executable, "-c", f"open({str(tmp_path / 'ran')!r}, 'w'); exit(1)"])
    allowed = Grants(repo.path, reviewers=[f"command:{failing}"])
    assert "--reviewer" in refusal(shop, "review", thorough=True)
    assert answer(allowed, "review")["incomplete"] == []
    assert not (tmp_path / "ran").exists()
    assert answer(allowed, "review", thorough=True)["status"] == "incomplete"
    assert (tmp_path / "ran").exists()


def test_the_agent_proves_a_finding_if_the_user_allows_it(repo):
    break_total(repo)
    assert "--prove" in refusal(Grants(repo.path), "prepare_review", prove=True)
    assert "--prove" in refusal(Grants(repo.path), "review", fix=True)
    allowed = Grants(repo.path, prove=True, disposable_machine=True)
    assert "prepare_review" in refusal(allowed, "review", prepared=True)
    step = answer(allowed, "prepare_review", prove=True)
    for task in step["tasks"]:
        reply(task, findings=[SKIPS_LAST])
    step = answer(allowed, "review", **step["next"])
    assert step["status"] == "incomplete"
    (task,) = step["tasks"]
    reply(task, ADDS_UP, tests=list(ADDS_UP), evidence="It is 1.")
    done = answer(allowed, "review", **step["next"])
    assert (done["tasks"], done["next"], done["incomplete"]) == ([], None, [])
    assert done["accepted"][0]["proof"].startswith("Proven by a test, tests/check.sh")


def test_a_base_is_a_revision_and_never_an_option(shop, tmp_path):
    assert "--output" in refusal(shop, "review", base=f"--output={tmp_path}/written")
    assert not (tmp_path / "written").exists()


def test_scan_takes_reports_from_the_project_only(repo, shop, tmp_path):
    assert "No test run is recorded" in answer(shop, "scan")["notes"][0]
    outside = report(tmp_path / "outside.xml", "failed")
    for name in (str(outside), "../outside.xml", "missing.xml", "a\0b"):
        assert "is not a file in" in refusal(shop, "scan", junit=[name])
    report(repo.path / "report.xml", "failed")
    result = answer(shop, "scan", junit=["report.xml"], top=2)
    assert (result["failing_tests"], len(result["suspects"])) == (1, 2)
    assert "assert 300 == 120" in result["suspects"][0]["failing_tests"][0]


def test_a_configured_test_command_runs_once_approved(repo, shop, monkeypatch):
    assert "allowed no test command" in refusal(shop, "scan", run_tests=True)
    config = json.dumps({"test_command": shlex.join([sys.executable, "-m", "pytest"])})
    repo.write({"bug-hunter.yaml": config, "shop/tax.py": BROKEN_TAX})
    assert "bug-hunter approve" in refusal(shop, "scan", run_tests=True)
    approve(repo.path, config.encode())
    assert RATE in [each["node"] for each in answer(shop, "scan", run_tests=True)["suspects"]]


def test_history_shows_the_fix_and_suggests_names(repo, shop):
    break_and_fix(repo)
    past = answer(shop, "history", node="rate")
    assert past["now"]["node"] == RATE
    assert "fix: this change made 1 test pass" in past["events"][0]
    assert "return percent / 100" in past["events"][0]
    assert RATE in refusal(shop, "history", node="ratte")


def test_the_command_speaks_the_protocol_though_tests_print(repo, shop, caplog):
    repo.write({"conftest.py": "import os\nos.write(1, b'noise\\n')\n"})
    tests = shlex.join([sys.executable, "-m", "pytest", "-s"])
    program = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "bug_hunter", "mcp", "--test-command", tests],
        cwd=repo.path,
        env=dict(os.environ),
    )
    result = call(program, "scan", run_tests=True).structured_content
    assert "No recorded test is failing" in result["notes"][0]
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
