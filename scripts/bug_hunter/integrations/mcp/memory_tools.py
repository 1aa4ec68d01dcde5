"""The `scan` and `history` tools."""

import os
import shlex
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from bug_hunter.core.approval import require_approval
from bug_hunter.core.config import load_config
from bug_hunter.core.errors import InputError
from bug_hunter.diagnosis import inspection
from bug_hunter.diagnosis import scan as scanning
from bug_hunter.diagnosis.node_report import FailingTest, NodeReport
from bug_hunter.integrations.mcp.grants import NO_NUL, Grants, Tool
from bug_hunter.reports.phrases import clip

_TESTS_LISTED = 3
_LONGEST_MESSAGE = 200


class Suspect(TypedDict):
    node: str
    place: str
    confidence: float | None
    curvature: float
    is_singularity: bool
    failing_tests: list[str]
    reasons: list[str]
    advice: list[str]


class Scanned(TypedDict):
    failing_tests: int
    suspects: list[Suspect]
    unplaced_failures: list[str]
    fixed: list[str]
    incomplete: list[str]
    notes: list[str]


class Past(TypedDict):
    now: Suspect
    commits: int
    fix_commits: int
    events: list[str]
    truncated: bool


def tools(grants: Grants) -> list[Tool]:
    def scan(
        run_tests: Annotated[
            bool, Field(description="First run the pytest command that the user allowed")
        ] = False,
        junit: Annotated[
            list[str] | None, Field(description="First take in these JUnit XML files of one run")
        ] = None,
        top: Annotated[int, Field(description="Functions to list", ge=1, le=50)] = 5,
    ) -> Scanned:
        """Rank the functions most likely to cause the recorded test failures.

        Confidence is the probability that the fault is in a function. Curvature only orders
        the list. A singularity is a hidden cause: tests fail downstream of it, though it raises
        nothing itself.
        """
        command = _allowed_command(grants) if run_tests else []
        reports = [grants.file(name) for name in junit or ()]
        return _compact(scanning.scan(scanning.ScanRequest(grants.root, command, reports, top)))

    def history(
        node: Annotated[
            str, Field(description="A function's name, `path::name` or `path:line`", pattern=NO_NUL)
        ],
        limit: Annotated[int, Field(description="Events to list", ge=1, le=100)] = 10,
    ) -> Past:
        """A function's failures, fixes with their diffs, findings and dismissals, newest first."""
        line = inspection.history(grants.root, node, limit)
        return {
            "now": _suspect(line["node"]),
            "commits": line["commits"],
            "fix_commits": line["fix_commits"],
            "events": [_event(entry) for entry in line["events"]],
            "truncated": line["truncated"],
        }

    return [Tool(scan), Tool(history, read_only=True)]


def _allowed_command(grants: Grants) -> list[str]:
    command = grants.test_command or _configured_command(grants)
    try:
        return shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise InputError(f"cannot read the test command `{command}`: {error}") from error


def _configured_command(grants: Grants) -> str:
    config = load_config(grants.root)
    if not config.test_command:
        raise InputError(
            "the user has allowed no test command",
            remedy="Run `bug-hunter scan -- python -m pytest` in your shell, or ask the user to "
            "start the server with --test-command.",
        )
    use = f"runs `{config.test_command}`"
    require_approval(grants.root, config.source, use, trusted=grants.trust_config)
    return config.test_command


def _compact(result: scanning.Scan) -> Scanned:
    last_run, notes = result["last_run"], result["notes"]
    if not result["failing_tests"]:
        known = "No recorded test is failing" if last_run else "No test run is recorded"
        notes.append(f"{known}, so this ranking rests on structure and history alone.")
    return {
        "failing_tests": result["failing_tests"],
        "suspects": [_suspect(node) for node in result["nodes"]],
        "unplaced_failures": [_failure(test) for test in result["unplaced_failures"]],
        "fixed": [each["node"] for each in last_run["fixed"]] if last_run else [],
        "incomplete": result["incomplete"],
        "notes": notes,
    }


def _suspect(node: NodeReport) -> Suspect:
    line, tests, reasons = node["line"], [], []
    if evidence := node.get("evidence"):
        tests, reasons = evidence["tests"], list(evidence["reasons"])
        if evidence["suspect_line"]:
            line = evidence["suspect_line"]["line"]
        if evidence["edited_since"]:
            reasons.append("it was edited after that failure: run the tests again")
    return {
        "node": node["id"],
        "place": f"{node['file']}:{line}",
        "confidence": node["confidence"] and round(node["confidence"], 2),
        "curvature": round(node["curvature"], 2),
        "is_singularity": node["is_singularity"],
        "failing_tests": [_failure(test) for test in tests[:_TESTS_LISTED]],
        "reasons": reasons,
        "advice": [each["text"] for each in node["advice"]],
    }


def _failure(test: FailingTest) -> str:
    flaky = " (flaky)" if test["flaky"] else ""
    return f"{test['id']}{flaky}: {clip(test['message'], _LONGEST_MESSAGE)}"


def _event(entry: inspection.Entry) -> str:
    detail = f" ({clip(entry['detail'], _LONGEST_MESSAGE)})" if entry["detail"] else ""
    return "\n".join([f"{entry['at']} {entry['kind']}: {entry['summary']}{detail}", *entry["diff"]])
