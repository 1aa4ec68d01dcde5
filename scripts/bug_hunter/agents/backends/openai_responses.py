"""A conversation in OpenAI's Responses API, the only one in which its current models call tools."""

from collections.abc import Sequence
from typing import Any

from bug_hunter.agents.backends.model_api import LAST_TURN, Endpoint, ModelTurn, ToolCall, strict
from bug_hunter.agents.options import Options
from bug_hunter.agents.protocol import AgentError, Task, load_image
from bug_hunter.agents.replies import schema_request
from bug_hunter.agents.tools import Tool

FAULTS = {
    "length": "the reply was cut off; raise `max_output_tokens` or the server's context size",
    "content_filter": "the reply was withheld by a content filter",
}


def image_urls(task: Task) -> list[str]:
    return [f"data:{kind};base64,{data}" for kind, data in map(load_image, task.images)]


def reply_format(task: Task) -> dict[str, Any] | None:
    schema = strict(task.schema, all_required=True)
    return {"name": "reply", "strict": True, "schema": schema} if schema else None


class Responses:
    def __init__(
        self, endpoint: Endpoint, model: str, options: Options, task: Task, tools: Sequence[Tool]
    ) -> None:
        self._endpoint, self._options = endpoint, options
        images = ({"type": "input_image", "image_url": url} for url in image_urls(task))
        self._items: list[dict[str, Any]] = [
            {"role": "user", "content": [{"type": "input_text", "text": task.prompt}, *images]}
        ]
        self._request: dict[str, Any] = {
            "model": model,
            "instructions": f"{task.system}\n\n{schema_request(task)}",
            "input": self._items,
            "tools": [{"type": "function", "strict": False, **each._asdict()} for each in tools],
            # The code is not kept on the server, so the model's reasoning must travel with it.
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        if options.max_output_tokens:
            self._request["max_output_tokens"] = options.max_output_tokens
        if described := reply_format(task):
            self._request["text"] = {"format": {"type": "json_schema", **described}}

    def next(self, *, last: bool) -> ModelTurn:
        if last:
            self._items.append({"role": "user", "content": LAST_TURN})
            self._request["tool_choice"] = "none"
        reply = self._endpoint.post("/responses", self._request)
        if error := reply.get("error"):
            raise AgentError("failed", f"{self._options.name}: {error['message']}")
        self._items += (output := reply["output"])
        # Earlier messages are its remarks on the way.
        messages = [item["content"] for item in output if item["type"] == "message"]
        parts = messages[-1] if messages else []
        calls = (item for item in output if item["type"] == "function_call")
        usage = reply["usage"]
        return ModelTurn(
            "".join(part.get("text", "") for part in parts),
            [ToolCall.of(call["call_id"], call["name"], call["arguments"]) for call in calls],
            self._options.usage(
                usage["input_tokens"], usage["output_tokens"], usage.get("input_tokens_details")
            ),
            "".join(part.get("refusal", "") for part in parts) or _fault(reply),
        )

    def add_results(self, results: Sequence[tuple[ToolCall, str]]) -> None:
        self._items += [
            {"type": "function_call_output", "call_id": call.id, "output": text}
            for call, text in results
        ]


def _fault(reply: dict[str, Any]) -> str:
    if reply.get("status", "completed") == "completed":
        return ""
    reason = (reply.get("incomplete_details") or {}).get("reason") or reply["status"]
    cause = "length" if reason == "max_output_tokens" else reason
    return FAULTS.get(cause, f"the reply is unfinished ({reason})")
