"""`openai`: OpenAI's Responses API, or chat completions from a server that copies them."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from bug_hunter.agents.backends.model_api import (
    LAST_TURN,
    BadRequestError,
    Endpoint,
    ModelTurn,
    ToolCall,
    converse,
)
from bug_hunter.agents.backends.openai_responses import FAULTS, Responses, image_urls, reply_format
from bug_hunter.agents.options import Options, identity
from bug_hunter.agents.protocol import AgentError, Rule, Task, Usage, estimate_tokens
from bug_hunter.agents.replies import schema_request
from bug_hunter.agents.tools import Tool, Toolbox
from bug_hunter.core.terminal import say

DEFAULT_URL = "https://api.openai.com/v1"
_LOCAL_OUTPUT_TOKENS = 8192  # a small model can repeat itself for ever
_UNNAMED_MODEL = "default"  # a server with one model ignores the name
# Request fields that a server may not support, and the words by which its error names each.
_OPTIONAL_FIELDS = {
    "response_format": re.compile(r"response.format|json.schema|grammar|structured", re.I),
    "tools": re.compile(r"tool|function|jinja", re.I),
    "max_tokens": re.compile(r"max.(?:completion.)?tokens", re.I),
}
_OPENAIS_OWN = re.compile(r"https://(?:[\w-]+\.)?api\.openai\.com/")
_NEEDS_RESPONSES = re.compile(r"/responses\b|responses api", re.I)  # as a gateway to it relays
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class OpenAI:
    enforces: frozenset[Rule] = frozenset(("limits", "result_limits", "requires"))

    def __init__(self, options: Options) -> None:
        self._options, self.name, self.cost = options, options.name, options.cost
        usual = _api_root(os.environ.get("OPENAI_BASE_URL") or DEFAULT_URL)
        self._url = _api_root(options.base_url or usual)
        # The default key must not be sent to another server that the config names.
        self._key_env = options.key_env or ("OPENAI_API_KEY" if self._url == usual else "")
        self._model = options.model or os.environ.get("OPENAI_MODEL", "")
        self._unsupported: set[str] = set()  # learned from refusals, and shared by later calls
        self._is_hosted = self._uses_responses = bool(_OPENAIS_OWN.match(self._url))
        self.identity = identity("openai", self._url, self._model, options.max_turns)

    def answer(self, task: Task) -> str:
        key, hosted = os.environ.get(self._key_env, "").strip(), self._is_hosted
        if not key and (hosted or self._options.key_env):
            remedy = f"set {self._key_env or 'key_env'}, or OPENAI_BASE_URL for a local server"
            raise AgentError("failed", f"{self.name} needs an API key: {remedy}")
        if hosted and not self._model:
            raise AgentError("failed", "name a model: write `openai:MODEL`, or set OPENAI_MODEL")
        headers, toolbox = {"authorization": f"Bearer {key}"} if key else {}, Toolbox(task)
        model, options = self._model or _UNNAMED_MODEL, self._options
        with closing(Endpoint(self.name, self._url, key, headers, task)) as endpoint:
            if not self._uses_responses:
                limit = options.max_output_tokens or _LOCAL_OUTPUT_TOKENS
                request = {"model": model, "max_tokens": limit}
                request |= _optional_fields(task, toolbox.tools)
                chat = _Chat(endpoint, request, self._unsupported, options, task)
                try:
                    return converse(chat, toolbox, task, options)
                except BadRequestError as error:
                    if not _NEEDS_RESPONSES.search(error.reason):
                        raise
                self._uses_responses = True
            dialogue = Responses(endpoint, model, options, task, toolbox.tools)
            return converse(dialogue, toolbox, task, options)


class _Chat:
    def __init__(
        self,
        endpoint: Endpoint,
        request: dict[str, Any],
        unsupported: set[str],
        options: Options,
        task: Task,
    ) -> None:
        self._endpoint, self._request, self._unsupported = endpoint, request, unsupported
        self._options, self._needs_tools, self._meter = options, task.access == "write", task.meter
        self._messages: list[dict[str, Any]] = [
            {"role": "system", "content": f"{task.system}\n\n{schema_request(task)}"},
            {"role": "user", "content": _content(task)},
        ]

    def next(self, *, last: bool) -> ModelTurn:
        if last and len(self._messages) > 2:
            self._messages.append({"role": "user", "content": LAST_TURN})
        reply = self._post(last)
        choice = reply["choices"][0]
        message, usage = choice["message"], self._usage(reply)
        self._messages.append({key: value for key, value in message.items() if value is not None})
        return ModelTurn(
            _THINKING.sub("", message.get("content") or ""),
            [
                ToolCall.of(
                    call.get("id", ""), call["function"]["name"], call["function"].get("arguments")
                )
                for call in message.get("tool_calls") or ()
            ],
            usage,
            message.get("refusal") or FAULTS.get(choice.get("finish_reason"), ""),
        )

    def add_results(self, results: Sequence[tuple[ToolCall, str]]) -> None:
        self._messages += [
            {"role": "tool", "tool_call_id": call.id, "content": text} for call, text in results
        ]

    def _post(self, last: bool) -> Any:
        while True:
            request = self._supported_request(last)
            try:
                return self._endpoint.post("/chat/completions", request)
            except BadRequestError as error:
                message = error.reason.removeprefix(self._options.name)
                field = next(
                    (
                        e
                        for e in _OPTIONAL_FIELDS
                        if e in request and _OPTIONAL_FIELDS[e].search(message)
                    ),
                    "",
                )
                is_vital = field == "tools" and self._needs_tools
                if not field or is_vital or _NEEDS_RESPONSES.search(message):
                    raise
                if field == "tools" and field not in self._unsupported:
                    say(f"{self._options.name} takes no tools, so it sees only the prompt")
                self._unsupported.add(field)

    def _supported_request(self, last: bool) -> dict[str, Any]:
        left_out = self._unsupported - {"tools"} if self._needs_tools else set(self._unsupported)
        self._meter.is_blind = "tools" in left_out
        if last:
            left_out.add("tools")
        elif "tools" not in left_out:
            # Many servers turn the schema into a grammar, under which no tool can be called.
            left_out.add("response_format")
        request = {key: value for key, value in self._request.items() if key not in left_out}
        return request | {"messages": self._messages}

    def _usage(self, reply: dict[str, Any]) -> Usage:
        """A server that counts nothing must not switch the budget off."""
        reported = reply.get("usage") or {}
        return self._options.usage(
            reported.get("prompt_tokens") or estimate_tokens(str(self._messages)),
            reported.get("completion_tokens") or estimate_tokens(str(reply["choices"])),
            reported.get("prompt_tokens_details"),
        )


def _api_root(url: str) -> str:
    """People paste the bare address that a server prints, or the whole endpoint."""
    url = url.strip().rstrip("/").removesuffix("/chat/completions")
    return f"{url}/v1" if url.count("/") == 2 else url


def _optional_fields(task: Task, tools: Sequence[Tool]) -> dict[str, Any]:
    extras: dict[str, Any] = {
        "tools": [{"type": "function", "function": t._asdict()} for t in tools]
    }
    if described := reply_format(task):
        extras["response_format"] = {"type": "json_schema", "json_schema": described}
    return extras


def _content(task: Task) -> str | list[dict[str, Any]]:
    images = [{"type": "image_url", "image_url": {"url": url}} for url in image_urls(task)]
    return [{"type": "text", "text": task.prompt}, *images] if images else task.prompt
