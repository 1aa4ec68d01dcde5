"""The config that says what Codex's tools may do: its sandbox, MCP servers and hooks."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from bug_hunter.agents import hook, programs
from bug_hunter.agents.confinement import hidden_paths
from bug_hunter.agents.options import Options
from bug_hunter.agents.protocol import McpServer, Task

_MCP_STARTUP_SECONDS = 60


def tool_config(task: Task, options: Options, scratch: Path, env: dict[str, str]) -> dict[str, Any]:
    keys = {name for name, value in env.items() if programs.is_private(name, value)}
    servers = task.mcp_servers.items()
    config = {
        "shell_environment_policy.exclude": sorted(keys - set(options.pass_env)),
        "mcp_servers": {name: _server(each, task.timeout) for name, each in servers},
        "features.hooks": task.access == "write",
    }
    return config | (
        _writing(task, options, scratch) if task.access == "write" else _reading(task, options)
    )


def _reading(task: Task, options: Options) -> dict[str, Any]:
    if not options.sandbox:  # an unconfined shell would reach the real checkout
        return {
            "sandbox_mode": "read-only",
            "features.shell_tool": False,
            "features.view_image": False,
        }
    readable = [":minimal", *_installation(options), str(task.files.folder)]
    # A checkout may lie among the system's files, as /usr/src/app does.
    checkout = task.files.root
    inside = checkout.is_relative_to("/usr") and not any(
        Path(each).is_relative_to(checkout) for each in readable
    )
    return _permissions(
        dict.fromkeys(readable, "read") | ({str(checkout): "deny"} if inside else {})
    )


def _writing(task: Task, options: Options, scratch: Path) -> dict[str, Any]:
    config = _hooks(hook.install(scratch, task.rules, "codex"))
    if not options.sandbox:
        return config | {"sandbox_mode": "danger-full-access"}
    (temporary := scratch / "tmp").mkdir()
    config["shell_environment_policy.set"] = {"TMPDIR": str(temporary)}
    folder = task.files.folder
    access = {":root": "read", str(folder): "write", str(temporary): "write"}
    access[str(folder / ".git")] = "read"
    return config | _permissions(access | dict.fromkeys(map(str, hidden_paths(task)), "deny"))


def _installation(options: Options) -> list[str]:
    """Codex starts itself again inside its sandbox, and brings its own ripgrep."""
    program = Path(options.words("codex")[0]).resolve()
    # An npm launcher is a script, and the binary is in a package beside it.
    packages = [folder for folder in program.parents if folder.name == "@openai"]
    return [str(path) for path in packages or [program]]


def _permissions(access: dict[str, str]) -> dict[str, Any]:
    return {"default_permissions": "task", "permissions.task.filesystem": access}


def _server(server: McpServer, timeout: float) -> dict[str, Any]:
    return {
        "command": server.command,
        "args": list(server.args),
        "env": {
            name: value for name, value in server.env.items() if name not in server_keys(server)
        },
        "env_vars": list(server_keys(server)),
        "required": True,
        "default_tools_approval_mode": "approve",
        "startup_timeout_sec": _MCP_STARTUP_SECONDS,
        "tool_timeout_sec": timeout,
    }


def server_keys(server: McpServer) -> dict[str, str]:
    """These go through the environment: anybody can read a command line."""
    return {name: value for name, value in server.env.items() if programs.is_private(name, value)}


def _hooks(command: str) -> dict[str, Any]:
    """Codex runs a hook only if it has its hash. Trusting ours alone leaves all others off."""
    handler = {"type": "command", "command": command, "timeout": hook.TIMEOUT_SECONDS}
    source = (
        "C:\\<session-flags>\\config.toml" if os.name == "nt" else "/<session-flags>/config.toml"
    )
    trusted = {}
    for event in hook.EVENTS:
        name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
        described = {"event_name": name, "hooks": [{**handler, "async": False}]}
        text = json.dumps(described, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = hashlib.sha256(text.encode()).hexdigest()
        trusted[f"{source}:{name}:0:0"] = {"trusted_hash": f"sha256:{digest}"}
    return {"hooks.state": trusted} | {f"hooks.{e}": [{"hooks": [handler]}] for e in hook.EVENTS}
