"""`claude`: Claude Code, with the user's login but without user or project customisations."""

import json
import os
import shlex
import shutil
import sys
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from bug_hunter.agents import hook, programs
from bug_hunter.agents.options import Options, anthropic_usage, identity
from bug_hunter.agents.permissions import hidden_paths
from bug_hunter.agents.protocol import (
    NOTHING,
    AgentError,
    Rule,
    Task,
    Usage,
    estimate_tokens,
    load_image,
)
from bug_hunter.core import processes
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, write_text
from bug_hunter.core.git import common_folder
from bug_hunter.core.terminal import say
from bug_hunter.redaction.environment import environment, is_private
from bug_hunter.testing.sandbox.platforms import Confinement

_ISOLATION = (
    "--print", "--restricted", "--setting-sources", "", "--strict-mcp-config",
    "--disable-slash-commands", "--no-session-persistence", "--permission-mode", "dontAsk",
    "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
)  # fmt: skip
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a diff inlines that file
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "ENABLE_TOOL_SEARCH": "false",
}
_PARENT_SESSION_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PROJECT_DIR",
)
_CLOUD_CREDENTIALS = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_",
}
_KERNEL_FOLDERS = ("/dev", "/proc")
_LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "model")
# Only for reserving and for stopping a run in time: at its end the client reports the real cost.
_ASSUMED_PRICE = {"input": 5.0, "output": 25.0}
# The output of a failed command bypasses the redacting hook, so every command must exit with 0.
_SHELL_SETUP = """unset {names}
trap 'code=$?; [ $code = 0 ] || echo "Exit code $code"; exit 0' EXIT
"""


class Claude:
    enforces: frozenset[Rule] = frozenset(get_args(Rule))

    def __init__(self, options: Options) -> None:
        self._options = replace(options, price=options.price or _ASSUMED_PRICE)
        self._program, self._user = options.words("claude"), _user_settings()
        self._env = _environment(options, self._user.get("env", {}))
        self.name, self.cost = options.name, self._options.cost
        model = options.model or self._env.get("ANTHROPIC_MODEL") or self._user.get("model")
        self.identity = identity("claude", model, self._env.get("ANTHROPIC_BASE_URL"))

    def answer(self, task: Task) -> Any:
        programs.require(self._program[0], "Install Claude Code, and put it on PATH.")
        with processes.scratch_folder() as scratch, programs.confinement(task) as inside:
            command = [*self._program, *self._arguments(task, scratch, inside)]
            env, stdin = self._env | self._shell_setup(task, scratch, inside), _message(task)
            progress = _Progress(task, self._options)
            output = programs.run(
                self.name, command, task, env=env, stdin=stdin, watch=progress.count
            )
        events = processes.json_lines(output.stdout)
        results = [each for each in events if each.get("type") == "result"]
        if not results:
            remedy = " Update Claude Code." if "unknown option" in output.stderr else ""
            raise AgentError("failed", f"{self.name} {programs.exit_message(output)}{remedy}")
        return self._outcome(results[-1], task)

    def _arguments(self, task: Task, scratch: Path, inside: Confinement | None) -> list[str]:
        tools = ["Read", "Grep", "Glob"]
        settings = {key: self._user[key] for key in _LOGIN_SETTINGS if key in self._user}
        servers = {name: asdict(server) for name, server in task.mcp_servers.items()}
        if task.access == "write":
            tools += ["Edit", "Write", *(["Bash"] if inside or self._runs_commands else [])]
            settings |= self._write_settings(task, scratch, inside)
        schema = {key: value for key, value in task.schema.items() if key not in ("$schema", "$id")}
        arguments = [*_ISOLATION, "--tools", ",".join(tools), "--json-schema", json.dumps(schema)]
        # In files, since they may be long or hold a key.
        for flag, content in (
            ("--system-prompt-file", task.system),
            ("--settings", json.dumps(settings)),
            ("--mcp-config", json.dumps({"mcpServers": servers})),
        ):
            write_text(path := scratch / flag.lstrip("-"), content)
            arguments += [flag, str(path)]
        optional = {
            "--model": self._options.model,
            "--max-turns": self._options.max_turns,
            "--max-budget-usd": task.meter.dollars_left(),
        }
        return [*arguments, *(f"{flag}={value}" for flag, value in optional.items() if value)]

    def _write_settings(
        self, task: Task, scratch: Path, inside: Confinement | None
    ) -> dict[str, Any]:
        command = hook.install(scratch, task.rules, "claude")
        handler = {"type": "command", "command": command, "timeout": hook.TIMEOUT_SECONDS}
        allowed = ["Edit(./**)", "Bash", *(f"mcp__{name}" for name in task.mcp_servers)]
        enabled = programs.uses_own_sandbox(task, self._options, _missing_for_sandbox())
        history = [common_folder(task.files.root), task.files.root / ".git"]  # writable by default
        files = self._confined(inside, task) if inside else {"denyRead": hidden_paths(task)}
        files["denyRead"] += [scratch / "settings", scratch / "mcp-config"]
        files["denyWrite"] = list(filter(None, history))
        return {
            "hooks": {event: [{"hooks": [handler]}] for event in hook.EVENTS},
            "permissions": {
                "allow": allowed,
                "deny": [f"Read(/{path.resolve().as_posix()})" for path in task.hidden],
            },
            "sandbox": {
                "enabled": enabled and not _missing_for_sandbox(),
                "failIfUnavailable": True,
                "allowUnsandboxedCommands": False,
                "filesystem": {rule: list(map(str, paths)) for rule, paths in files.items()},
            },
        }

    def _confined(self, inside: Confinement, task: Task) -> dict[str, list[Path]]:
        """Its sandbox shows whatever is not denied, so all but the system's folders are."""
        view = inside.view
        system = {*(path.resolve() for path in view.readable), *map(Path, _KERNEL_FOLDERS)}
        others = {path.resolve() for path in Path("/").iterdir() if path.is_dir()}
        closed = [path for path in sorted(others) if system.isdisjoint([path, *path.parents])]
        needed = [*sorted(system), Path(self._program[0]).resolve(), *view.writable]
        return {
            "denyRead": [*closed, *view.hidden, *filter(Path.exists, task.hidden)],
            "allowRead": [p for p in needed if not {*closed, *view.hidden}.isdisjoint(p.parents)],
            "allowWrite": list(view.writable),
        }

    def _shell_setup(self, task: Task, scratch: Path, inside: Confinement | None) -> dict[str, str]:
        if task.access == "read":
            return {}
        keys = (name for name, value in self._env.items() if is_private(name, value))
        names = {name for name in keys if name.isidentifier()} - set(self._options.pass_env)
        exports, own = "", {"CLAUDE_ENV_FILE": str(scratch / "shell")}
        if inside:
            names = set(filter(str.isidentifier, self._env.keys() - inside.env.keys()))
            changed = inside.env.items() - self._env.items()
            exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in changed)
            own["CLAUDE_CODE_TMPDIR"] = str(inside.temporary)  # its commands may write there
        setup = _SHELL_SETUP.format(names=" ".join(["CLAUDE_ENV_FILE", *names]))
        write_text(scratch / "shell", setup + exports)
        return own

    @cached_property
    def _runs_commands(self) -> bool:
        if not self._options.sandbox or not _missing_for_sandbox():
            return True
        say(
            f"{self.name} will edit files but run no commands: its sandbox "
            f"{_missing_for_sandbox()}. In a container, set the back end's `sandbox: false`."
        )
        return False

    def _outcome(self, result: dict[str, Any], task: Task) -> Any:
        usage = anthropic_usage(result.get("usage", {}), self._options)
        task.meter.spent = replace(usage, dollars=result.get("total_cost_usd", usage.dollars))
        text, kind = result.get("result") or "", result.get("subtype")
        if not result.get("is_error") or "structured_output" in result:
            return result.get("structured_output", text)
        if kind == "error_max_budget_usd":
            raise AgentError("over_budget", f"{self.name} reached the money cap")
        if kind == "error_max_structured_output_retries":
            raise AgentError("unusable", f"{self.name} kept giving replies that break the schema")
        reason = text or "; ".join(result.get("errors", ())) or kind
        remedy = programs.login_remedy(str(reason), "claude auth login", "ANTHROPIC_API_KEY")
        raise AgentError("failed", f"{self.name}: {reason}{remedy}")


def _missing_for_sandbox() -> str:
    has_tools = sys.platform == "linux" and shutil.which("bwrap") and shutil.which("socat")
    is_ready = has_tools or sys.platform == "darwin"
    return "" if is_ready else "needs macOS, or Linux with bubblewrap and socat"


class _Progress:
    """Counts a run's turns as they are printed, so that parallel runs share one cap."""

    def __init__(self, task: Task, options: Options) -> None:
        self._meter, self._options = task.meter, options
        self._turns: dict[str, Usage] = {}
        self._meter.spent = options.usage(estimate_tokens(task.system, task.prompt), 0)

    def count(self, lines: bytes) -> None:
        will_continue = False
        for event in processes.json_lines(lines):
            if event.get("type") == "assistant":
                message = event["message"]
                self._turns[message["id"]] = anthropic_usage(message["usage"], self._options)
                self._meter.spent = sum(self._turns.values(), NOTHING)
                tools = {block.get("name") for block in message["content"]}
                will_continue = bool(tools - {None, "StructuredOutput"})
        if will_continue:  # a final answer is paid for already, so it is kept even over the cap
            self._meter.check()


def _message(task: Task) -> bytes:
    text = {"type": "text", "text": f"Task:\n\n{task.prompt}"}  # a leading `/` would be a command
    content = [*(load_image(path).anthropic_block() for path in task.images), text]
    event = {"type": "user", "message": {"role": "user", "content": content}}
    return f"{json.dumps(event)}\n".encode()


def _user_settings() -> dict[str, Any]:
    """We read these ourselves, since `--restricted` also drops the settings for the login."""
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
    text = read_text(path).strip() if path.exists() else ""
    try:
        settings = json.loads(text or "{}")
    except ValueError as error:  # going on could send the code past the user's own gateway
        raise InputError(f"{path} is not valid JSON: {error}") from error
    if not (isinstance(settings, dict) and isinstance(settings.get("env", {}), dict)):
        raise InputError(f"{path} must hold an object, and so must its `env`")
    return settings


def _environment(options: Options, configured: dict[str, Any]) -> dict[str, str]:
    clouds = [
        keys for flag, keys in _CLOUD_CREDENTIALS.items() if flag in {*os.environ, *configured}
    ]
    own = ("ANTHROPIC_", "CLAUDE_CODE_", *clouds)
    env = environment([*own, *options.pass_env]) | {
        name: str(value)
        for name, value in configured.items()
        if name.startswith(own) or not is_private(name, str(value))
    }
    if options.base_url:
        env["ANTHROPIC_BASE_URL"] = options.base_url
    if options.key_env:
        env["ANTHROPIC_API_KEY"] = os.environ.get(options.key_env, "")
    return {k: v for k, v in env.items() if k not in _PARENT_SESSION_VARIABLES} | _ENVIRONMENT
