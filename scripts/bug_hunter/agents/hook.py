"""The hook that Claude Code and Codex run around each tool call of a write task.

It applies the tool rules and redacts results, since a worktree holds the real code.
Calls may run at once, each with a process of its own, so the count is kept in a locked folder.
"""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bug_hunter.agents import permissions as tool_rules
from bug_hunter.agents.protocol import ToolRules
from bug_hunter.core.files import read_regular_file, write_text
from bug_hunter.core.locks import locked
from bug_hunter.core.processes import python_command
from bug_hunter.redaction import MASK, redact_text
from bug_hunter.redaction.scrub import map_texts

EVENTS = ("PreToolUse", "PostToolUse")
TIMEOUT_SECONDS = 60
_NOT_TEXT = ("type", "data", "base64", "blob")  # fields of a tool's result


def install(folder: Path, rules: ToolRules, client: str) -> str:
    """The shell command of the hook."""
    write_text(folder / "rules.json", json.dumps(asdict(rules), default=dict))
    words = python_command(__name__, client, str(folder))
    # Only status 2 blocks a call: a hook that crashes must not let it through.
    return f"{subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)} || exit 2"


def calls(folder: Path, stage: str) -> list[str]:
    """The tools that were "asked" for, "started" or "done"."""
    log = folder / stage
    return log.read_text(encoding="utf-8").split() if log.exists() else []


def main(client: str, folder: str) -> None:
    print(json.dumps(respond(client, Path(folder), json.load(sys.stdin.buffer))))


def respond(client: str, folder: Path, event: dict[str, Any]) -> dict[str, Any]:
    rules = ToolRules(**json.loads((folder / "rules.json").read_bytes()))
    if event["tool_name"] == "StructuredOutput":
        return {}
    if event["hook_event_name"] == "PreToolUse":
        return _before(folder, rules, event)
    _log_call(folder, "done", event["tool_name"])
    return _after(client, rules, event)


def _before(folder: Path, rules: ToolRules, event: dict[str, Any]) -> dict[str, Any]:
    tool = event["tool_name"]
    with locked(folder / "lock"):
        _log_call(folder, "asked", tool)
        reason = tool_rules.refusal(rules, tool, calls(folder, "started"), calls(folder, "done"))
        if not (reason := reason or _overwritten_secret(event)):
            _log_call(folder, "started", tool)
            return {}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}


def _overwritten_secret(event: dict[str, Any]) -> str:
    if event["tool_name"] != "Write" or MASK not in event["tool_input"].get("content", ""):
        return ""
    target = Path(event["cwd"], event["tool_input"].get("file_path", "")).resolve()
    old = (read_regular_file(target.parent, target.name) or b"").decode(errors="replace")
    return tool_rules.MASK_REFUSAL if redact_text(old, target.name) != old else ""


def _after(client: str, rules: ToolRules, event: dict[str, Any]) -> dict[str, Any]:
    result, arguments = event.get("tool_response"), event.get("tool_input")
    path = str(arguments.get("file_path", "")) if isinstance(arguments, dict) else ""
    shown = map_texts(result, lambda text: redact_text(text, path), keep=_NOT_TEXT)
    limit = tool_rules.setting(rules.result_limits, event["tool_name"])
    too_long = limit is not None and len(_plain(shown)) > limit
    if shown == result and not too_long:
        return {}
    text = tool_rules.clipped(_plain(shown), limit)
    if client == "codex":  # it has no way to change a result, but shows the reason in its place
        return {"decision": "block", "reason": text}
    if too_long and event["tool_name"].startswith("mcp__"):
        shown = text
    elif too_long:  # a built-in tool's result must keep its shape
        shown = map_texts(shown, lambda part: tool_rules.clipped(part, limit), keep=_NOT_TEXT)
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": shown}}


def _plain(result: Any) -> str:
    """A result as the model reads it."""
    if isinstance(result, dict) and isinstance(result.get("content"), list):
        result = result["content"]
    if isinstance(result, list) and all(isinstance(block, dict) for block in result):
        return "\n".join(block["text"] for block in result if "text" in block)
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def _log_call(folder: Path, stage: str, tool: str) -> None:
    with (folder / stage).open("a", encoding="utf-8") as log:
        log.write(f"{tool}\n")
