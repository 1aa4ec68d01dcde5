"""An agent's hook event, in one form for all three agents."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

_START_EVENTS = ("sessionstart", "userpromptsubmit")
_PATCHED_FILE = r"(?m)^\*\*\* (?:Update|Delete) File: (.+)$"
_LONGEST_COMMAND = 10_000
_LONGEST_OUTPUT = 100_000
_WRAPPERS = (
    r"uvx?|poetry|pdm|pipenv|hatch|pixi|conda|coverage|npx|bunx|run|exec|env|time|timeout|nice"
    r"|xvfb-run|python[\d.]*|py|bash|sh|-.*|\d+[smh]?"
)
_RUNNERS = r"pytest|py\.test|tox|nox|unittest|jest|vitest|mocha|gotestsum|(?:run[_-]?)?tests?\.\w+"
_BUILD_TOOLS = r"make|just|npm|pnpm|yarn|bun|deno|go|cargo|mvnw?|gradlew?|manage\.py"
_TARGETS = r"(?:.*:)?(?:test.*|nextest|check|verify)"
# Failure is read from the output: Codex reports no exit status, and `pytest | tail` hides it.
_FAILURE = r"(?m)\b[1-9]\d* (?:failed|failing|errors?)\b|^\s*(?:--- )?(?:FAIL|ERROR )"


class Event:
    def __init__(self, raw: dict[str, Any]) -> None:
        self.name: str = raw["hook_event_name"]
        self.folder = Path(raw.get("cwd") or raw.get("workspace_roots", ["."])[0]).resolve()
        # A subagent shares its parent's session id, but has not seen the advice given to it.
        self.recipient = f"{raw.get('session_id') or raw['conversation_id']} {raw.get('agent_id')}"
        self.is_start = self.name.lower() in _START_EVENTS
        # Cursor takes no reply to a failure.
        self.takes_reply = self.name != "postToolUseFailure"
        self._raw = raw
        self._input = raw["tool_input"] if isinstance(raw.get("tool_input"), dict) else {}
        self._is_patch = raw.get("tool_name") == "apply_patch"

    @property
    def command(self) -> str:
        return "" if self._is_patch else str(self._input.get("command", ""))[:_LONGEST_COMMAND]

    @property
    def replaced_text(self) -> str:
        return str(self._input.get("old_string", ""))

    @property
    def files(self) -> set[Path]:
        """The files that the tool reads or edits. Any word of a shell command may be a file."""
        if self._is_patch:
            names = re.findall(_PATCHED_FILE, self._input["command"])
        elif self.command:
            names = re.findall(r"[^\s'\";|&<>()]+\.\w+", self.command)
        else:
            names = [self._input.get("file_path") or self._input.get("path") or ""]
        return {(self.folder / name.strip()).resolve() for name in names}

    @property
    def _result(self) -> dict[str, Any]:
        keys = ("error", "error_message", "tool_response", "tool_output")
        result = next(filter(None, map(self._raw.get, keys)), "")
        with suppress(KeyError, TypeError, ValueError):  # Cursor wraps it in a string of JSON
            result = json.loads(self._raw["tool_output"])
        return result if isinstance(result, dict) else {"output": result}

    @property
    def output(self) -> str:
        return "\n".join(map(str, self._result.values()))[-_LONGEST_OUTPUT:]

    @property
    def runs_tests(self) -> bool:
        """Tests that were stopped or refused have neither failed nor passed."""
        if self._raw.get("is_interrupt") or self._raw.get("failure_type") == "permission_denied":
            return False
        return any(_runs_tests(part.split()) for part in re.split(r"[;&|()\n]", self.command))

    @property
    def has_failed(self) -> bool:
        is_reported = self.name.lower() == "posttoolusefailure" or self._result.get("exitCode")
        return bool(is_reported or re.search(_FAILURE, self.output))

    def reply(self, text: str) -> dict[str, Any]:
        if self.name[0].islower():  # Cursor
            return {"additional_context": text}
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}


def _runs_tests(words: list[str]) -> bool:
    names = [re.split(r"[/\\]", word.strip("'\""))[-1] for word in words if "=" not in word]
    program, *rest = [
        name for name in names if not re.fullmatch(_WRAPPERS, name.removesuffix(".exe"))
    ] or [""]
    if re.fullmatch(_BUILD_TOOLS, program):
        return any(re.fullmatch(f"{_TARGETS}|{_RUNNERS}", word) for word in rest)
    return bool(re.fullmatch(_RUNNERS, program.removesuffix(".exe")))
