"""`codex`: OpenAI's Codex, with the user's login and none of anybody's customisations."""

import json
import re
from typing import Any, get_args

from bug_hunter.agents import hook, programs
from bug_hunter.agents.codex_account import account
from bug_hunter.agents.codex_tools import server_keys, tool_config
from bug_hunter.agents.images import load_image
from bug_hunter.agents.options import Options, identity
from bug_hunter.agents.protocol import AgentError, Rule, Task, estimate_tokens
from bug_hunter.agents.replies import schema_request
from bug_hunter.agents.strict_schemas import strict
from bug_hunter.core.files import write_text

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
        self._options, self._program = options, options.words("codex")
        self._account, self._env = account(options)
        self.name, self.cost = options.name, options.cost
        self.identity = identity("codex", self._account)

    def answer(self, task: Task) -> str:
        programs.require(self._program[0], "Install it with `npm install -g @openai/codex`.")
        prompt, skills = _without_skills(task.prompt)
        env = self._env | {
            k: v for each in task.mcp_servers.values() for k, v in server_keys(each).items()
        }
        with programs.scratch_folder() as scratch:
            config = {**_CONFIG, **self._account, **tool_config(task, self._options, scratch, env)}
            config |= {"developer_instructions": task.system, "skills.config": skills}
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

    def _outcome(self, output: programs.Output, task: Task, *, hooked: bool) -> str:
        events = programs.events(output.stdout)
        last = {event.get("type"): event for event in events}
        if "turn.completed" not in last:
            failure = last.get("turn.failed", {}).get("error") or last.get("error", {})
            reason = failure.get("message") or output.complaint
            remedy = programs.login_remedy(reason, "codex login", "CODEX_API_KEY")
            raise AgentError("failed", f"{self.name}: {reason}{remedy}")
        usage = last["turn.completed"].get("usage", {})
        tokens = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
        task.meter.spent = self._options.usage(*tokens)
        items = [event["item"] for event in events if event.get("type") == "item.completed"]
        acted = any(item["type"] in ("command_execution", "mcp_tool_call") for item in items)
        if task.access == "write" and acted and not hooked:
            raise AgentError(
                "failed", "this version of Codex skipped the hook that applies the rules"
            )
        if blind := _sandbox_fault(items):
            raise AgentError(
                "failed", f"Codex's sandbox does not start here (see `sandbox`): {blind}"
            )
        return next((i["text"] for i in reversed(items) if i["type"] == "agent_message"), "")


def _sandbox_fault(items: list[dict[str, Any]]) -> str:
    """A model that could open no file still answers, and its "nothing found" is worth nothing."""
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
