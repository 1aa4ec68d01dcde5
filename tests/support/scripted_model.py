"""A model on loopback that answers from a Python function. It proves plumbing, not quality.

It speaks Anthropic's messages (Claude Code, `anthropic`), OpenAI's responses (Codex) and chat
completions (`openai`), so one script serves every back end:

    def script(turn):
        if not turn.results:
            return turn.read("app.py")      # or write, run, mcp, Call(name, input), or a list
        return {"findings": []}             # the structured answer; a str is plain text

    with scripted(script) as model:         # os.environ.update(model.env) points clients at it
        ...
    assert "hunter2" not in model.received  # everything that was sent; also model.turns

A script is called once per request, from several threads. `turn.results` holds what the tools of
that conversation have answered so far, so `steps(a, b, c)` plays a fixed sequence.
`Refusal(status)` is an HTTP error and `CutOff(text)` a reply that ran out of tokens.
Real programs are run through real_clients.py.
"""

import itertools
import json
import re
import shlex
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from support.loopback import serve

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100  # of every turn
CURRENT, CHAT = "gpt-6", "/v1/chat/completions"  # as at OpenAI, that model has no tools there
_ids = itertools.count()


class Call(NamedTuple):
    name: str
    input: dict
    namespace: str = ""


class CutOff(NamedTuple):
    text: str


@dataclass
class Refusal:
    status: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)


class Turn:
    """One request: `system`, `prompt`, `results`, `tools`, `body`, `headers`, and all as `text`."""

    def __init__(self, request):
        self.body, self.headers = request.json, request.headers
        self.text = "\n".join(_strings(self.body))
        messages = self.body.get("messages") or self.body["input"]
        instructions = [self.body.get("system"), self.body.get("instructions")]
        instructions += [
            m["content"]
            for m in messages
            if m.get("role") in ("system", "developer") and "content" in m
        ]
        self.system = _text(instructions)
        self.prompt = _text([m["content"] for m in messages if m.get("role") == "user"])
        self.results = _results(messages)
        offered = [self.body.get("tools", []), *(m.get("tools", []) for m in messages)]
        self.tools = [name for tool in itertools.chain(*offered) for name in _names(tool)]

    def read(self, path):
        if "exec_command" in self.tools:
            return self.run(f"cat {shlex.quote(str(path))}")
        if "Read" in self.tools:
            return Call("Read", {"file_path": str(path)})
        return Call("read_file", {"path": str(path)})

    def write(self, path, content):
        """Claude Code wants a file that exists to be read first."""
        if "exec_command" in self.tools:
            path = shlex.quote(str(path))
            return self.run(
                f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(content)} >{path}'
            )
        if "Read" in self.tools:
            return Call("Write", {"file_path": str(path), "content": content})
        return Call("write_file", {"path": str(path), "content": content})

    def run(self, command):
        if "exec_command" in self.tools:
            return Call("exec_command", {"cmd": command, "login": False})
        return Call("Bash", {"command": command})

    def mcp(self, server, tool, **arguments):
        if "exec_command" in self.tools:
            return Call(tool, arguments, "mcp__" + re.sub(r"\W", "_", server))
        return Call(f"mcp__{server}__{tool}", arguments)


def steps(*answers):
    """One answer for each tool result so far. An answer may be a function of the turn."""

    def script(turn):
        answer = answers[min(len(turn.results), len(answers) - 1)]
        return answer(turn) if callable(answer) else answer

    return script


@dataclass
class Model:
    url: str = ""
    turns: list = field(default_factory=list)

    @property
    def received(self):
        return "\n".join(turn.text for turn in self.turns)

    @property
    def results(self):
        """Of the last conversation."""
        return self.turns[-1].results

    @property
    def env(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "dummy",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "dummy",
            "OPENAI_MODEL": "scripted",
        }


@contextmanager
def scripted(script):
    model = Model()
    wires = {"/v1/messages": _messages, "/v1/responses": _responses, CHAT: _chat}

    def answer(request):
        if request.path not in wires:
            return 404, {"error": {"message": "no such path"}}
        if request.json["model"] == CURRENT and request.path == CHAT and "tools" in request.json:
            refusal = (
                f"Function tools are not supported in {CHAT}. Please use /v1/responses instead."
            )
            return 400, {"error": {"message": refusal}}
        model.turns.append(turn := Turn(request))
        said = script(turn)
        if isinstance(said, Refusal):
            error = {"type": "error", "error": {"type": "error", "message": said.message}}
            return said.status, error, said.headers
        if isinstance(said, dict) and "StructuredOutput" in turn.tools:
            said = Call("StructuredOutput", said)
        calls = [said] if isinstance(said, Call) else said if isinstance(said, list) else []
        cut = isinstance(said, CutOff)
        text = said.text if cut else said if isinstance(said, str) else json.dumps(said)
        return wires[request.path](turn, text, {f"call_{next(_ids)}": c for c in calls}, cut)

    with serve(answer) as server:
        model.url = server.url
        yield model


def _messages(turn, text, calls, cut):
    blocks = [
        {"type": "tool_use", "id": key, "name": call.name, "input": call.input}
        for key, call in calls.items()
    ] or [{"type": "text", "text": text}]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    stop = {"stop_reason": "tool_use" if calls else "max_tokens" if cut else "end_turn"}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "usage": usage}
    message["model"] = turn.body["model"]
    if not turn.body.get("stream"):
        return 200, {**message, **stop, "content": blocks}
    events = [("message_start", {"message": {**message, "content": []}})]
    for index, block in enumerate(blocks):
        if calls:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": text}
        events += [
            ("content_block_start", {"index": index, "content_block": empty}),
            ("content_block_delta", {"index": index, "delta": delta}),
            ("content_block_stop", {"index": index}),
        ]
    return _stream(
        [*events, ("message_delta", {"delta": stop, "usage": usage}), ("message_stop", {})]
    )


def _responses(turn, text, calls, cut):
    content = [{"type": "output_text", "text": text}]
    items = [
        {"type": "function_call", "call_id": key, **_function(call)}
        | ({"namespace": call.namespace} if call.namespace else {})
        for key, call in calls.items()
    ] or [{"type": "message", "role": "assistant", "content": content}]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    response = {"id": f"resp_{next(_ids)}"}
    if not turn.body.get("stream"):
        thought = {"type": "reasoning", "encrypted_content": "sealed", "summary": []}
        ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        usage["input_tokens_details"] = {"cached_tokens": INPUT_TOKENS // 2}
        assert all({"name", "parameters", "strict"} <= each.keys() for each in turn.body["tools"])
        return 200, {"output": [thought, *items], "usage": usage, **(ending if cut else {})}
    return _stream(
        [
            ("response.created", {"response": response}),
            *(("response.output_item.done", {"item": item}) for item in items),
            ("response.completed", {"response": {**response, "usage": usage}}),
        ]
    )


def _chat(turn, text, calls, cut):
    message = {"role": "assistant", "content": None if calls else text}
    if calls:
        message["tool_calls"] = [
            {"id": key, "type": "function", "function": _function(call)}
            for key, call in calls.items()
        ]
    finish = "tool_calls" if calls else "length" if cut else "stop"
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return 200, {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def _function(call):
    return {"name": call.name, "arguments": json.dumps(call.input)}


def _stream(events):
    lines = (
        f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in events
    )
    return 200, "".join(lines).encode(), {"content-type": "text/event-stream"}


def _results(messages):
    """In the order of the calls, which results need not come in."""
    found = {}
    for message in messages:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        for item in [message, *blocks]:
            key = item.get("tool_use_id") or item.get("tool_call_id") or item.get("call_id")
            if key and item.get("type") != "function_call":
                found[int(key.removeprefix("call_"))] = _text(
                    item.get("content") or item.get("output")
                )
    return [found[key] for key in sorted(found)]


def _names(tool):
    return [
        tool.get("function", tool).get("name"),
        *(each["name"] for each in tool.get("tools", ())),
    ]


def _text(content):
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    return content.get("text", "") if isinstance(content, dict) else content or ""


def _strings(node):
    if isinstance(node, dict | list):
        for value in node.values() if isinstance(node, dict) else node:
            yield from _strings(value)
    elif isinstance(node, str):
        yield node
