"""What the back ends that call an HTTP API share: the connection, and the loop of tool calls."""

import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, Protocol

import httpx

from bug_hunter.agents.options import Options
from bug_hunter.agents.protocol import (
    EXPECTED_OUTPUT_TOKENS,
    AgentError,
    Task,
    Usage,
    estimate_tokens,
)
from bug_hunter.agents.tools import Toolbox
from bug_hunter.core import json_text
from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.http import Limits, Remote
from bug_hunter.redaction.scrub import SHORTEST_CREDENTIAL, scrubbed

_POLL_SECONDS = 0.1
_THROTTLED_WAIT_SECONDS = 5.0


class BadRequestError(AgentError):
    """The server refused the request's content. It may accept one with fewer options."""


class Endpoint:
    """A connection to a model's API. A request ends at the task's deadline, or on Ctrl-C."""

    def __init__(
        self, name: str, base_url: str, key: str, headers: Mapping[str, str], task: Task
    ) -> None:
        self._name, self._key, self._task = name, key, task
        self._deadline = time.monotonic() + task.timeout
        limits = Limits(
            silence_seconds=task.timeout + 1,
            transfer_seconds=task.timeout + 1,
            throttled_wait_seconds=_THROTTLED_WAIT_SECONDS,
        )
        try:
            self._remote = Remote(
                base_url, headers, headers={"content-type": "application/json"}, limits=limits
            )
        except (InputError, UnicodeError) as error:
            if "proxy" in str(error):
                raise AgentError("failed", f"{name}: {error}") from error
            raise AgentError("failed", f"the base URL or the key of {name} is malformed") from error

    def close(self) -> None:
        self._remote.close()

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        response = self._wait_for(path, json_text.dumps(body))
        if response.is_success:
            try:
                return json_text.loads(response.content)
            except json_text.JsonError as error:
                reason = f"{self._name} did not answer with JSON; check its base URL"
                raise AgentError("failed", reason) from error
        status = response.status_code
        remedy = _REMEDIES.get(status, "")
        reason = self._masked(f"{self._name}: HTTP {status}: {_error_message(response)} {remedy}")
        raise (BadRequestError if status in (400, 422, 500, 501) else AgentError)("failed", reason)

    def _wait_for(self, path: str, content: bytes) -> httpx.Response:
        """A blocked read cannot be interrupted, so a thread that we can abandon does it."""
        pending: Future[httpx.Response] = Future()

        def send() -> None:
            try:
                pending.set_result(self._send(path, content))
            except (BugHunterError, RuntimeError) as error:  # the latter: closed meanwhile
                pending.set_exception(error)

        self._task.require_time_left(self._name, self._deadline)
        threading.Thread(target=send, daemon=True).start()
        while not wait([pending], _POLL_SECONDS).done:
            self._task.require_time_left(self._name, self._deadline)
        if error := pending.exception():
            raise AgentError("failed", self._masked(f"{self._name}: {error}")) from error
        return pending.result()

    def _send(self, path: str, content: bytes) -> httpx.Response:
        time_left = self._deadline - time.monotonic()
        self._remote.limits = self._remote.limits._replace(longest_wait_seconds=time_left)
        return self._remote.send("POST", path, content=content)

    def _masked(self, text: str) -> str:
        """Servers quote the key that they refuse. A short one is a dummy, and maybe a word."""
        is_real = len(self._key) >= SHORTEST_CREDENTIAL
        return scrubbed(text, credentials=[self._key] if is_real else [])


_REMEDIES = {
    401: "Check the API key; with a `base_url`, name its variable in `key_env`.",
    404: "Check the model's name and the base URL.",
    429: "The rate limit did not lift; run fewer calls at once.",
}


def _error_message(response: httpx.Response) -> str:
    try:
        return str(json_text.loads(response.content)["error"]["message"])
    except (json_text.JsonError, KeyError, TypeError):
        return response.text


_KEPT = ("type", "enum", "const", "description")
_MOVED_TO_DESCRIPTION = (
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "pattern",
)


class _InexpressibleError(Exception):
    """A free-form value, which a closed schema would forbid."""


def strict(schema: Mapping[str, Any], *, all_required: bool) -> dict[str, Any] | None:
    """Closed objects with no bounds, or None. With `all_required`, null stands for "left out"."""
    try:
        return _strict(schema, all_required)
    except _InexpressibleError:
        return None


def _strict(schema: Any, all_required: bool) -> dict[str, Any]:
    if not isinstance(schema, Mapping):
        raise _InexpressibleError
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return {"anyOf": [_strict(choice, all_required) for choice in choices]}
    node = {key: schema[key] for key in _KEPT if key in schema}
    if "type" not in node:
        if not all(isinstance(choice, str) for choice in node.get("enum", [node.get("const")])):
            raise _InexpressibleError
        node["type"] = "string"
    if bounds := ", ".join(
        f"{key} {schema[key]}" for key in _MOVED_TO_DESCRIPTION if key in schema
    ):
        node["description"] = f"{node.get('description', '')} ({bounds})".strip()
    if "array" in node["type"]:
        node["items"] = _strict(schema.get("items"), all_required)
    return node | _closed(schema, all_required) if "object" in node["type"] else node


def _closed(schema: Mapping[str, Any], all_required: bool) -> dict[str, Any]:
    if not schema.get("properties"):
        raise _InexpressibleError
    fields = {key: _strict(field, all_required) for key, field in schema["properties"].items()}
    required = list(schema.get("required", ()))
    if all_required:
        for key in fields.keys() - required:
            fields[key] = {"anyOf": [fields[key], {"type": "null"}]}
        required = list(fields)
    return {"properties": fields, "required": required, "additionalProperties": False}


DEFAULT_TURNS = {"read": 20, "write": 60}
LAST_TURN = "You have used all your tool calls. Give your answer now."


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Any

    @classmethod
    def of(cls, key: str, name: str, arguments: Any) -> "ToolCall":
        """Arguments may come as JSON text. If that is broken, the toolbox tells the model."""
        try:
            parsed = json_text.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        except json_text.JsonError:
            return cls(key, name, None)
        return cls(key, name, parsed or {})


class ModelTurn(NamedTuple):
    text: str
    calls: Sequence[ToolCall]
    usage: Usage
    failure: str = ""  # why the text is no answer, such as being cut off


class Dialogue(Protocol):
    """One conversation, in one vendor's format."""

    def next(self, *, last: bool) -> ModelTurn: ...

    def add_results(self, results: Sequence[tuple[ToolCall, str]]) -> None: ...


def converse(dialogue: Dialogue, toolbox: Toolbox, task: Task, options: Options) -> str:
    """Run the model's tool calls until it answers, and return the answer."""
    turns = 1 if task.repairing else options.max_turns or DEFAULT_TURNS[task.access]
    for turn in range(1, turns + 1):
        try:
            reply = dialogue.next(last=turn == turns)
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            reason = f"{options.name} answered in an unknown format ({error!r}); check its base URL"
            raise AgentError("failed", reason) from error
        task.meter.spent += reply.usage
        if reply.failure:
            raise AgentError("unusable", f"{options.name}: {reply.failure}")
        if not reply.calls:
            return reply.text
        if turn < turns:
            results = [(call, toolbox.call(call.name, call.arguments)) for call in reply.calls]
            dialogue.add_results(results)
            size = reply.usage.tokens + estimate_tokens(*(text for _, text in results))
            task.meter.before_turn(options.usage(size, EXPECTED_OUTPUT_TOKENS))
    raise AgentError("unusable", f"{options.name} gave no answer in {turns} turns")
