"""What a task's model may call, and what its commands may not read."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from bug_hunter.agents.protocol import Task, ToolRules
from bug_hunter.redaction import MASK
from bug_hunter.testing.sandbox.private import credentials, private_files

T = TypeVar("T")

MASK_REFUSAL = (
    f"{MASK} stands for a secret that is hidden from you, and writing it would destroy the real "
    "value. Edit only the text around it."
)


def refusal(rules: ToolRules, tool: str, started: Sequence[str], done: Sequence[str]) -> str:
    """Why `tool` may not run after the calls that were `started` and those `done`; or ""."""
    reason = ""
    for name, limit in rules.limits.items():
        if _is_tool(tool, name) and sum(_is_tool(each, name) for each in started) >= limit:
            reason = f"{name} has reached its limit of {limit} in this task."
    for name, needed in rules.requires.items():
        if (
            needed
            and _is_tool(tool, name)
            and not any(_is_tool(e, n) for e in done for n in needed)
        ):
            reason = reason or f"Call {' or '.join(needed)} before {name}."
    return reason and f"{reason} {setting(rules.blocked_messages, tool) or ''}".strip()


def setting(values: Mapping[str, T], tool: str) -> T | None:
    return next((value for name, value in values.items() if _is_tool(tool, name)), None)


def clipped(text: str, limit: int | None) -> str:
    if limit is None or len(text) <= limit:
        return text
    return f"{text[:limit]}\n[cut after {limit:,} of {len(text):,} characters; ask for less]"


def _is_tool(tool: str, name: str) -> bool:
    """Codex writes the `-` of a server's name as `_`."""
    tool, name = (re.sub(r"\W", "_", each) for each in (tool, name))
    return tool == name or (tool.startswith("mcp__") and tool.endswith(f"__{name}"))


def hidden_paths(task: Task) -> list[Path]:
    """Credentials in the home folder, and what is private in the user's own checkout."""
    worktree = task.files.root
    paths = [*task.hidden, *credentials(), *private_files(worktree)]
    found = {path.resolve() for path in paths if path.exists()}
    needed = [worktree, *(image.resolve() for image in task.images)]
    kept = {path for path in found if not any(each.is_relative_to(path) for each in needed)}
    # A sandbox cannot hide a file inside a folder that it has hidden, and then starts no command.
    return sorted(path for path in kept if kept.isdisjoint(path.parents))
