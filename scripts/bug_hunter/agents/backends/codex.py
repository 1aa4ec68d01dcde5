"""`codex`: OpenAI's Codex, with the user's login but without user or project customisations."""

import json
import os
import re
import shutil
import tomllib
from pathlib import Path
from typing import Any, get_args

from bug_hunter.agents import hook, programs
from bug_hunter.agents.backends.model_api import strict
from bug_hunter.agents.options import Options, identity
from bug_hunter.agents.permissions import hidden_paths
from bug_hunter.agents.protocol import (
    AgentError,
    McpServer,
    Rule,
    Task,
    estimate_tokens,
    load_image,
)
from bug_hunter.agents.replies import schema_request
from bug_hunter.core import processes
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, write_text
from bug_hunter.redaction.environment import environment, is_private
from bug_hunter.testing.sandbox.platforms import Confinement

_USER_SETTINGS_KEPT = (
    "analytics", "chatgpt_base_url", "cli_auth_credentials_store", "forced_chatgpt_workspace_id",
    "forced_login_method", "model", "model_context_window", "model_provider",
    "model_reasoning_effort", "openai_base_url", "service_tier",
)  # fmt: skip


def _account_settings(options: Options) -> tuple[dict[str, Any], dict[str, str]]:
    """Config values and the environment. The former go on the command line, so hold no key."""
    user = _user_config()
    config = {key: user[key] for key in _USER_SETTINGS_KEPT if key in user}
    chosen = {"model": options.model, "openai_base_url": options.base_url}
    config |= {key: value for key, value in chosen.items() if value}
    provider = dict(user.get("model_providers", {}).get(config.get("model_provider"), {}))
    named = [provider.get("env_key", ""), *provider.get("env_http_headers", {}).values()]
    cloud = ["AWS_"] if "bedrock" in config.get("model_provider", "") else []
    own = ["OPENAI_", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", *named, *cloud]
    env = environment([*own, *options.pass_env])
    if options.key_env:
        env["CODEX_API_KEY"] = os.environ.get(options.key_env, "")
    if provider:
        env |= _move_keys_out(provider)
        config["model_providers"] = {config["model_provider"]: provider}
    return config, env


def _user_config() -> dict[str, Any]:
    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        return tomllib.loads(read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def _move_keys_out(provider: dict[str, Any]) -> dict[str, str]:
    env = {}
    if token := provider.pop("experimental_bearer_token", None):
        env[provider.setdefault("env_key", "CODEX_PROVIDER_KEY")] = token
    for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
        env[name := f"CODEX_HEADER_KEY_{number}"] = value
        provider.setdefault("env_http_headers", {})[header] = name
    return env


_MCP_STARTUP_SECONDS = 60


def tool_config(
    task: Task, options: Options, scratch: Path, env: dict[str, str], inside: Confinement | None
) -> dict[str, Any]:
    keys = {name for name, value in env.items() if is_private(name, value)}
    servers = task.mcp_servers.items()
    config = {
        "shell_environment_policy.exclude": sorted(keys - set(options.pass_env)),
        "mcp_servers": {name: _server(each, task.timeout) for name, each in servers},
        "features.hooks": task.access == "write",
    }
    return config | (
        _writing(task, options, scratch, inside)
        if task.access == "write"
        else _reading(task, options)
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


def _writing(
    task: Task, options: Options, scratch: Path, inside: Confinement | None
) -> dict[str, Any]:
    config = _hooks(hook.install(scratch, task.rules, "codex"))
    if inside:
        config["shell_environment_policy.inherit"] = "none"
        config["shell_environment_policy.set"] = inside.env
    if not programs.uses_own_sandbox(task, options):
        return config | {"sandbox_mode": "danger-full-access"}
    if inside:
        return config | _permissions(_confined(inside, task, options))
    (temporary := scratch / "tmp").mkdir()
    config["shell_environment_policy.set"] = {"TMPDIR": str(temporary)}
    folder = task.files.folder
    access = {":root": "read", str(folder): "write", str(temporary): "write"}
    access[str(folder / ".git")] = "read"
    return config | _permissions(access | dict.fromkeys(map(str, hidden_paths(task)), "deny"))


def _confined(inside: Confinement, task: Task, options: Options) -> dict[str, str]:
    view = inside.view
    readable = {path.resolve() for path in (*view.readable, inside.copy / ".git")}
    return (
        dict.fromkeys([":minimal", *_installation(options), *map(str, sorted(readable))], "read")
        | dict.fromkeys(map(str, view.writable), "write")
        | dict.fromkeys(map(str, [*view.hidden, *filter(Path.exists, task.hidden)]), "deny")
    )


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
    """A server's credentials. They go in the environment, since a command line is public."""
    return {name: value for name, value in server.env.items() if is_private(name, value)}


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
        trusted[f"{source}:{name}:0:0"] = {"trusted_hash": f"sha256:{digest(text)}"}
    return {"hooks.state": trusted} | {f"hooks.{e}": [{"hooks": [handler]}] for e in hook.EVENTS}


# Without the user's config no project is trusted, so none of a repository's config loads.
_ISOLATION = (
    "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config",
    "--ignore-rules",
)  # fmt: skip
_FEATURES_OFF = (
    "apps", "browser_use", "computer_use", "goals", "image_generation", "memories", "multi_agent",
    "plugins", "shell_snapshot", "skill_mcp_dependency_install", "tool_suggest",
    "unbounded_connection_retries",
)  # fmt: skip
_CONFIG = {
    "approval_policy": "never",
    "project_doc_max_bytes": 0,
    "web_search": "disabled",
    "allow_login_shell": False,  # a profile would bring the credentials back
    "check_for_update_on_startup": False,
    "agents.enabled": False,
    "skills.include_instructions": False,
    **{f"features.{name}": False for name in _FEATURES_OFF},
}
_MENTION = re.compile(r"\$([\w:-]+)", re.ASCII)
_LINKED_MENTION = re.compile(r"(\[[$@][\w:-]+\])(?=\s*\()")
_MOST_MENTIONS = 400  # they go on the command line
_WORD_JOINER = "\u2060"


class Codex:
    enforces: frozenset[Rule] = frozenset(get_args(Rule))

    def __init__(self, options: Options) -> None:
        self._options, self._program = options, _without_cmd(options.words("codex"))
        self._account, self._env = _account_settings(options)
        self.name, self.cost = options.name, options.cost
        self.identity = identity("codex", self._account)

    def answer(self, task: Task) -> str:
        programs.require(self._program[0], "Install it with `npm install -g @openai/codex`.")
        prompt, skills = _without_skills(task.prompt)
        env = self._env | {
            k: v for each in task.mcp_servers.values() for k, v in server_keys(each).items()
        }
        with processes.scratch_folder() as scratch, programs.confinement(task) as inside:
            tools = tool_config(task, self._options, scratch, env, inside)
            config = {**_CONFIG, **self._account, **tools}
            write_text(instructions := scratch / "instructions.md", task.system)
            config |= {"model_instructions_file": str(instructions), "skills.config": skills}
            command = [*self._program, *_ISOLATION, *_image_arguments(task)]
            command += [f"--config={key}={_toml(value)}" for key, value in config.items()]
            if schema := strict(task.schema, all_required=True):
                write_text(scratch / "schema.json", json.dumps(schema))
                command.append(f"--output-schema={scratch / 'schema.json'}")
            else:
                prompt += f"\n\n{schema_request(task)}"
            task.meter.spent = self._options.usage(estimate_tokens(task.system, prompt), 0)
            output = programs.run(self.name, [*command, "-"], task, env=env, stdin=prompt.encode())
            return self._outcome(output, task, hooked=bool(hook.calls(scratch, "asked")))

    def _outcome(self, output: processes.Finished, task: Task, *, hooked: bool) -> str:
        events = processes.json_lines(output.stdout)
        last = {event.get("type"): event for event in events}
        if "turn.completed" not in last:
            failure = last.get("turn.failed", {}).get("error") or last.get("error", {})
            reason = failure.get("message") or programs.exit_message(output)
            remedy = programs.login_remedy(reason, "codex login", "CODEX_API_KEY")
            raise AgentError("failed", f"{self.name}: {reason}{remedy}")
        usage = last["turn.completed"].get("usage", {})
        tokens = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
        cache = {"cached_tokens": usage.get("cached_input_tokens")}
        task.meter.is_blind = task.access == "read" and not self._options.sandbox
        task.meter.spent = self._options.usage(*tokens, cache)
        items = [event["item"] for event in events if event.get("type") == "item.completed"]
        acted = any(item["type"] in ("command_execution", "mcp_tool_call") for item in items)
        if task.access == "write" and acted and not hooked:
            raise AgentError(
                "failed", "this version of Codex skipped the hook that applies the rules"
            )
        if failure := _sandbox_failure(items):
            raise AgentError(
                "failed", f"Codex's sandbox does not start here (see `sandbox`): {failure}"
            )
        return next((i["text"] for i in reversed(items) if i["type"] == "agent_message"), "")


def _without_cmd(words: list[str]) -> list[str]:
    """On Windows npm installs a batch file, which would cut and mangle our arguments."""
    launcher = Path(words[0])
    script = launcher.parent / "node_modules/@openai/codex/bin/codex.js"
    if launcher.suffix.lower() == ".cmd" and script.is_file():
        return [shutil.which("node") or "node", str(script), *words[1:]]
    return words


def _sandbox_failure(items: list[dict[str, Any]]) -> str:
    """The error, if the sandbox failed every command. The model still says "nothing found"."""
    outputs = [i.get("aggregated_output", "") for i in items if i["type"] == "command_execution"]
    return outputs[0] if outputs and all(each.startswith("bwrap: ") for each in outputs) else ""


def _without_skills(prompt: str) -> tuple[str, list[dict[str, Any]]]:
    """`$name` inlines a skill. Switching those names off leaves shell and PHP code as it is."""
    names = dict.fromkeys(list(dict.fromkeys(_MENTION.findall(prompt)))[:_MOST_MENTIONS])
    prompt = _LINKED_MENTION.sub(rf"\1{_WORD_JOINER}", prompt)
    prompt = _MENTION.sub(lambda m: m[0] if m[1] in names else f"${_WORD_JOINER}{m[1]}", prompt)
    return prompt, [{"name": name, "enabled": False} for name in names]


def _image_arguments(task: Task) -> list[str]:
    for path in task.images:
        load_image(path)  # Codex would go on without one that it cannot read
    return [f"--image={path.resolve()}" for path in task.images]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
