"""Talking to a model until it has looked enough and answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from bug_hunter.agents.options import Options
from bug_hunter.agents.protocol import (
    EXPECTED_OUTPUT_TOKENS,
    AgentError,
    Task,
    Usage,
    estimate_tokens,
)
from bug_hunter.agents.tools import Toolbox

DEFAULT_TURNS = {"read": 20, "write": 60}
LAST_TURN = "You have used all your tool calls. Give your answer now."


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Any


class Said(NamedTuple):
    text: str
    calls: Sequence[ToolCall]
    usage: Usage
    fault: str = ""  # why the text is no answer, such as being cut off


class Dialogue(Protocol):
    """One conversation, in one vendor's format."""

    def next(self, *, last: bool) -> Said: ...

    def add_results(self, results: Sequence[tuple[ToolCall, str]]) -> None: ...


def converse(dialogue: Dialogue, toolbox: Toolbox, task: Task, options: Options) -> str:
    turns = 1 if task.repairing else options.max_turns or DEFAULT_TURNS[task.access]
    for turn in range(1, turns + 1):
        try:
            said = dialogue.next(last=turn == turns)
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            reason = f"{options.name} answered in an unknown format ({error!r}); check its base URL"
            raise AgentError("failed", reason) from error
        task.meter.spent += said.usage
        if said.fault:
            raise AgentError("unusable", f"{options.name}: {said.fault}")
        if not said.calls:
            return said.text
        if turn < turns:
            results = [(call, toolbox.call(call.name, call.arguments)) for call in said.calls]
            dialogue.add_results(results)
            size = said.usage.tokens + estimate_tokens(*(text for _, text in results))
            task.meter.before_turn(options.usage(size, EXPECTED_OUTPUT_TOKENS))
    raise AgentError("unusable", f"{options.name} gave no answer in {turns} turns")
