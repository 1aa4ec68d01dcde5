"""The table of back ends, and opening the one that a user names."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

from bug_hunter.agents.budget import Budget
from bug_hunter.agents.guard import GuardedBackend
from bug_hunter.agents.options import Options
from bug_hunter.agents.protocol import Backend
from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError

Settings = Mapping[str, Mapping[str, Any]]  # by name; schemas/config_backends.json


class BackendRow(NamedTuple):
    adapter: str  # a class in the module of the row's name, imported only when it is chosen
    usage: str  # as a user types it
    summary: str


ADAPTERS = {
    "claude": BackendRow("Claude", "claude[:MODEL]", "Claude Code, with your login"),
    "codex": BackendRow("Codex", "codex[:MODEL]", "OpenAI's Codex, with your login"),
    "anthropic": BackendRow("Anthropic", "anthropic[:MODEL]", "the Anthropic API"),
    "openai": BackendRow("OpenAI", "openai[:MODEL]", "the OpenAI API, or a server that copies it"),
    "command": BackendRow("Command", "command:CMD", "your program: a prompt in, JSON out"),
}
_NEED_APPROVAL = ("command", "base_url", "key_env", "pass_env", "sandbox")


def open_backend(
    spec: str, settings: Settings | None = None, budget: Budget | None = None
) -> Backend:
    """Open `NAME`, `NAME:MODEL` or `command:CMD`. A run's back ends should share one budget."""
    settings = dict(settings or {})
    schemas.require(settings, "config_backends", "the `backends` setting")
    typed, _, argument = (part.strip() for part in spec.partition(":"))
    name = typed if typed in settings else typed.lower()
    values = dict(settings.get(name, {}))
    kind = values.pop("use", name)
    if kind not in ADAPTERS:
        known = [row.usage.removesuffix("[:MODEL]") for row in ADAPTERS.values()]
        known += [each for each in settings if each not in ADAPTERS and "use" in settings[each]]
        unknown = typed if kind == name else kind
        raise InputError(f"there is no back end {unknown!r}", remedy=f"Choose {', '.join(known)}.")
    if argument:
        values["command" if kind == "command" else "model"] = argument
    adapter = getattr(import_module(f"{__name__}.{kind}"), ADAPTERS[kind].adapter)
    options = Options(name=f"{name}:{argument}" if argument else name, **values)
    return GuardedBackend(adapter(options), budget or Budget())


def needs_approval(spec: str, settings: Settings) -> str:
    """What a repository's `settings` would make this back end do, for `require_approval`."""
    typed = spec.partition(":")[0].strip()
    values = settings.get(typed) or settings.get(typed.lower(), {})
    named = [f"{key} to {values[key]}" for key in _NEED_APPROVAL if key in values]
    return f"sets the {typed} back end's {' and '.join(named)}" if named else ""
