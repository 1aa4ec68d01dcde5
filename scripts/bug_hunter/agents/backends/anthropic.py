"""`anthropic`: the Messages API."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from bug_hunter.agents.backends.model_api import (
    LAST_TURN,
    Endpoint,
    ModelTurn,
    ToolCall,
    converse,
    strict,
)
from bug_hunter.agents.options import Options, anthropic_usage, identity
from bug_hunter.agents.protocol import AgentError, Rule, Task, load_image
from bug_hunter.agents.replies import schema_request
from bug_hunter.agents.tools import Tool, Toolbox

DEFAULT_URL = "https://api.anthropic.com"
DEFAULT_MODEL = "claude-sonnet-5-6"
_MAX_OUTPUT_TOKENS = 16_000
_CONVENTIONS = re.compile(r"[^<]*<(conventions-\w+)>.*?</\1>", re.DOTALL)
_FAULTS = {
    "max_tokens": "the reply was cut off; raise `max_output_tokens`",
    "model_context_window_exceeded": "the conversation outgrew the model's context",
    "refusal": "the model refused to answer",
}


class Anthropic:
    enforces: frozenset[Rule] = frozenset(("limits", "result_limits", "requires"))

    def __init__(self, options: Options) -> None:
        self._options, self.name, self.cost = options, options.name, options.cost
        self._usual_url = _api_root(os.environ.get("ANTHROPIC_BASE_URL") or DEFAULT_URL)
        self._url = _api_root(options.base_url or self._usual_url)
        self._model = options.model or os.environ.get("ANTHROPIC_MODEL") or DEFAULT_MODEL
        self.identity = identity("anthropic", self._url, self._model, options.max_turns)

    def answer(self, task: Task) -> str:
        key, headers = self._credentials()
        headers["anthropic-version"] = "2023-06-01"
        toolbox = Toolbox(task)
        with closing(Endpoint(self.name, self._url, key, headers, task)) as endpoint:
            dialogue = _Messages(endpoint, self._model, self._options, task, toolbox.tools)
            return converse(dialogue, toolbox, task, self._options)

    def _credentials(self) -> tuple[str, dict[str, str]]:
        if self._url != self._usual_url and not self._options.key_env:
            return "", {}  # the default key must not be sent to another server
        variable = self._options.key_env or "ANTHROPIC_API_KEY"
        if key := os.environ.get(variable, "").strip():
            return key, {"x-api-key": key}
        if not self._options.key_env and (
            key := os.environ.get("ANTHROPIC_AUTH_TOKEN", "").strip()
        ):
            return key, {"authorization": f"Bearer {key}"}
        if self._url == DEFAULT_URL or self._options.key_env:
            raise AgentError("failed", f"{self.name} needs an API key: set {variable}")
        return "", {}


def _api_root(url: str) -> str:
    return url.strip().rstrip("/").removesuffix("/v1")


def _cached(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def _prompt_blocks(prompt: str) -> list[dict[str, Any]]:
    """The project's conventions come first, and are the same in many prompts."""
    if shared := _CONVENTIONS.match(prompt):
        return [_cached(shared[0]), {"type": "text", "text": prompt[shared.end() :]}]
    return [{"type": "text", "text": prompt}]


class _Messages:
    def __init__(
        self, endpoint: Endpoint, model: str, options: Options, task: Task, tools: Sequence[Tool]
    ) -> None:
        self._endpoint, self._options = endpoint, options
        images = [load_image(path).anthropic_block() for path in task.images]
        self._messages: list[dict[str, Any]] = [
            {"role": "user", "content": [*images, *_prompt_blocks(task.prompt)]}
        ]
        self._request: dict[str, Any] = {
            "model": model,
            "max_tokens": options.max_output_tokens or _MAX_OUTPUT_TOKENS,
            "system": [_cached(f"{task.system}\n\n{schema_request(task)}")],
            "messages": self._messages,
            "cache_control": {"type": "ephemeral"},  # each turn sends the earlier ones again
            "tools": [
                {"name": name, "description": description, "input_schema": parameters}
                for name, description, parameters in tools
            ],
        }
        if schema := strict(task.schema, all_required=False):
            self._request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}

    def next(self, *, last: bool) -> ModelTurn:
        if last:
            self._messages[-1]["content"].append({"type": "text", "text": LAST_TURN})
            self._request["tool_choice"] = {"type": "none"}
        reply = self._endpoint.post("/v1/messages", self._request)
        blocks = reply["content"]
        self._messages.append({"role": "assistant", "content": blocks})  # thinking goes back too
        return ModelTurn(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            [ToolCall(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"],
            anthropic_usage(reply["usage"], self._options),
            _FAULTS.get(reply["stop_reason"], ""),
        )

    def add_results(self, results: Sequence[tuple[ToolCall, str]]) -> None:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": text}
            for call, text in results
        ]
        self._messages.append({"role": "user", "content": blocks})
