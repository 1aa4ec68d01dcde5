"""What surrounds every call: redaction, the budget, and one repair of a malformed reply."""

import time
from dataclasses import replace
from pathlib import Path

from bug_hunter.agents.budget import Budget
from bug_hunter.agents.protocol import (
    EXPECTED_OUTPUT_TOKENS,
    Adapter,
    AgentError,
    Reply,
    Task,
    Usage,
    estimate_tokens,
)
from bug_hunter.agents.replies import read_reply
from bug_hunter.agents.snapshots import snapshot
from bug_hunter.core.errors import InputError
from bug_hunter.redaction import redact_text

_LONGEST_QUOTED_REPLY = 20_000
_REPAIR = """{prompt}

You have answered this once already, and any work that it asks for is done. Your answer was:

{answer}

It cannot be used:
{problems}

Give the same answer again as one JSON object that follows the schema. Drop nothing from it."""


class GuardedBackend:
    """A Backend whose replies hold data that passed the task's check."""

    def __init__(self, adapter: Adapter, budget: Budget) -> None:
        if budget.dollars is not None and adapter.cost(0, 0) is None:
            raise InputError(
                f"a money cap is set, but the price of {adapter.name} is not known",
                remedy="Give the back end a `price` (references/MODELS.md), or cap tokens.",
            )
        self._adapter, self.budget = adapter, budget
        self.name, self.identity, self.enforces = adapter.name, adapter.identity, adapter.enforces

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._adapter.cost(input_tokens, output_tokens)

    def ask(self, task: Task) -> Reply:
        first = self._call(task)
        data, problems = read_reply(first.data, task)
        if not problems:
            return replace(first, data=data)
        try:
            second = self._call(_repair(task, first, problems))
        except AgentError as error:
            raise AgentError(error.status, error.reason, first.usage + error.usage) from error
        data, problems = read_reply(second.data, task)
        usage = first.usage + second.usage
        if problems:
            reason = f"{self.name} twice gave a reply that cannot be used: {'; '.join(problems)}"
            raise AgentError("unusable", reason, usage)
        return Reply(data, usage, first.is_blind)

    def _call(self, task: Task) -> Reply:
        if task.access == "read" and isinstance(task.workspace, Path):
            with snapshot(task.workspace) as files:
                return self._call(replace(task, workspace=files))
        task = replace(task, system=_sendable(task.system), prompt=_sendable(task.prompt))
        tokens = estimate_tokens(task.system, task.prompt), EXPECTED_OUTPUT_TOKENS
        with self.budget.reserve(Usage(*tokens, self.cost(*tokens))) as meter:
            began = time.monotonic()
            timeout = min(task.timeout, self.budget.seconds_left)
            try:
                answer = self._adapter.answer(replace(task, timeout=timeout, meter=meter))
            except AgentError as error:
                meter.spent += Usage(seconds=time.monotonic() - began)
                raise self._with_cause(error, meter.spent) from error
            meter.spent += Usage(seconds=time.monotonic() - began)
            return Reply(answer, meter.spent, meter.is_blind)

    def _with_cause(self, error: AgentError, spent: Usage) -> AgentError:
        """A back end cannot tell its own time-out or crash from one that the budget caused."""
        if self.budget.cancelled:
            return AgentError("failed", self.budget.stop_reason, spent)
        if error.status == "timeout" and self.budget.seconds_left <= 0:
            return AgentError("over_budget", self.budget.stop_reason, spent)
        return AgentError(error.status, error.reason, spent)


def _sendable(text: str) -> str:
    """A file name that is not UTF-8 leaves surrogates, which JSON cannot carry."""
    return redact_text(text.encode(errors="replace").decode())


def _repair(task: Task, reply: Reply, problems: list[str]) -> Task:
    """A repair task. Without the question, a refusal would become "nothing found"."""
    prompt = _REPAIR.format(
        prompt=task.prompt,
        answer=_sendable(str(reply.data))[-_LONGEST_QUOTED_REPLY:],
        problems="\n".join(f"- {problem}" for problem in problems),
    )
    return replace(task, prompt=prompt, access="read", mcp_servers={}, repairing=True)
