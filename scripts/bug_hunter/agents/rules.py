"""Holding a model to a task's tool rules."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from bug_hunter.agents.protocol import ToolRules
from bug_hunter.core.redaction import MASK

T = TypeVar("T")

MASK_REFUSAL = (
    f"{MASK} stands for a secret that is hidden from you, and writing it would destroy the real "
    "value. Edit only the text around it."
)


def refusal(rules: ToolRules, tool: str, started: Sequence[str], done: Sequence[str]) -> str:
    """Why `tool` may not run after the calls that were `started` and those `done`; or ""."""
    reason = ""
    for name, limit in rules.limits.items():
        if _is(tool, name) and sum(_is(each, name) for each in started) >= limit:
            reason = f"{name} has reached its limit of {limit} in this task."
    for name, needed in rules.requires.items():
        if needed and _is(tool, name) and not any(_is(e, n) for e in done for n in needed):
            reason = reason or f"Call {' or '.join(needed)} before {name}."
    return reason and f"{reason} {setting(rules.blocked_messages, tool) or ''}".strip()


def setting(values: Mapping[str, T], tool: str) -> T | None:
    return next((value for name, value in values.items() if _is(tool, name)), None)


def clipped(text: str, limit: int | None) -> str:
    if limit is None or len(text) <= limit:
        return text
    return f"{text[:limit]}\n[cut after {limit:,} of {len(text):,} characters; ask for less]"


def _is(tool: str, name: str) -> bool:
    """Codex writes the `-` of a server's name as `_`."""
    tool, name = (re.sub(r"\W", "_", each) for each in (tool, name))
    return tool == name or (tool.startswith("mcp__") and tool.endswith(f"__{name}"))
