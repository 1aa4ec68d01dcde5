"""The table of coding agents, with the files that `begin` writes for each."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bug_hunter.core.files import read_text
from bug_hunter.core.resources import BUNDLE
from bug_hunter.integrations.install.insertions import (
    Hooks,
    Insertion,
    JsonServer,
    SignedFile,
    TomlServer,
)
from bug_hunter.integrations.invocation import hook_command, own_command, shell_line

_HOOK_SECONDS = 5
_IN_PLUGIN = 'python3 "${CLAUDE_PLUGIN_ROOT}/scripts/run.py"'
# Hook events, each with the pattern of the tools that trigger it.
_STARTS = {"SessionStart": "", "UserPromptSubmit": ""}
CLAUDE_EVENTS = {
    **_STARTS,
    "PreToolUse": "Read|Edit|MultiEdit|Write",
    "PostToolUse": "Bash",
    "PostToolUseFailure": "Bash",
}
_CODEX_EVENTS = {**_STARTS, "PreToolUse": "apply_patch", "PostToolUse": "Bash"}
_CURSOR_EVENTS = ("sessionStart", "postToolUse", "postToolUseFailure")


class Agent(NamedTuple):
    title: str
    files: Callable[[], dict[str, Insertion]]
    next_step: str


def is_server(insertion: Insertion) -> bool:
    return isinstance(insertion, JsonServer | TomlServer)


def _claude() -> dict[str, Insertion]:
    return {
        ".claude/settings.local.json": Hooks(_grouped(CLAUDE_EVENTS)),
        ".claude/commands/bug-hunter-scan.md": _command_page("scan", "scan"),
        ".claude/commands/bug-hunter-fix.md": _command_page("fix", "fix-one-issue"),
        ".claude/skills/bug-hunter-review/SKILL.md": _review_page(),
        ".mcp.json": JsonServer([*own_command(), "mcp"]),
    }


def _cursor() -> dict[str, Insertion]:
    hook = {"command": hook_command(), "timeout": _HOOK_SECONDS}
    return {
        ".cursor/hooks.json": Hooks(dict.fromkeys(_CURSOR_EVENTS, hook), version=1),
        ".cursor/commands/bug-hunter-scan.md": _command_page("scan", "scan"),
        ".cursor/commands/bug-hunter-fix.md": _command_page("fix", "fix-one-issue"),
        ".cursor/skills/bug-hunter-review/SKILL.md": _review_page(),
        ".cursor/mcp.json": JsonServer([*own_command(), "mcp"]),
    }


def _codex() -> dict[str, Insertion]:
    return {
        ".codex/hooks.json": Hooks(_grouped(_CODEX_EVENTS)),
        ".agents/skills/bug-hunter-scan/SKILL.md": _command_page("scan", "scan"),
        ".agents/skills/bug-hunter-fix/SKILL.md": _command_page("fix", "fix-one-issue"),
        ".agents/skills/bug-hunter-review/SKILL.md": _review_page(),
        ".codex/config.toml": TomlServer([*own_command(), "mcp"]),
    }


AGENTS = {
    "claude": Agent("Claude Code", _claude, "start a new session, and try /bug-hunter-scan"),
    "cursor": Agent("Cursor", _cursor, "reload the window, and try /bug-hunter-scan"),
    "codex": Agent(
        "Codex", _codex, "trust this project and its hooks when asked, and try $bug-hunter-scan"
    ),
}


def _grouped(events: dict[str, str]) -> dict[str, dict[str, Any]]:
    group = {"hooks": [{"type": "command", "command": hook_command(), "timeout": _HOOK_SECONDS}]}
    return {name: {"matcher": tools, **group} if tools else group for name, tools in events.items()}


def _bundled(name: str) -> str:
    return read_text(BUNDLE / name).replace("\r\n", "\n")


def _command_page(name: str, page: str) -> SignedFile:
    """One of the plugin's commands, with this installation's command line."""
    text = _bundled(f"subskills/commands/{page}.md").replace(_IN_PLUGIN, shell_line(own_command()))
    return SignedFile(text.replace("---\n", f"---\nname: bug-hunter-{name}\n", 1))


def _review_page() -> SignedFile:
    """The main skill, with this installation's command and links to its stages."""
    text = _bundled("SKILL.md").replace("name: bug-hunter\n", "name: bug-hunter-review\n", 1)
    before, _, rest = text.partition("In these pages ")
    how = f"In these pages `bug-hunter` stands for:\n\n    {shell_line(own_command())}\n\n"
    after = rest.partition("\n\n")[2].replace("](subskills/", f"]({BUNDLE.as_posix()}/subskills/")
    return SignedFile(before + how + after)
