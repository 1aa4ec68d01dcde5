"""Remembering the answers of a search that can run in circles."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

MAX_DEPTH = 60  # of aliases, return types and base classes that lead on to each other
_Answer = TypeVar("_Answer")
_PENDING = object()


class Memo:
    """A question that comes up while it is being answered gets a fallback answer.

    What was concluded from such an answer holds only for the outermost question, and is forgotten
    after it. So no answer depends on the order in which the questions were asked.
    """

    def __init__(self) -> None:
        self._settled: dict[Hashable, Any] = {}
        self._provisional: dict[Hashable, Any] = {}
        self._depth = 0
        self._doubts = 0

    def ask(
        self, work: Callable[..., _Answer], question: tuple[Any, ...], fallback: _Answer
    ) -> _Answer:
        """`work(*question)`. No two kinds of work may be asked equal questions."""
        answer = self._settled.get(question, _PENDING)
        if answer is not _PENDING:
            return answer  # type: ignore[no-any-return]
        if question in self._provisional or self._depth > MAX_DEPTH:
            self._doubts += 1
            return self._provisional.get(question, fallback)  # type: ignore[no-any-return]
        doubts, self._provisional[question] = self._doubts, fallback
        self._depth += 1
        found = work(*question)
        self._depth -= 1
        if self._doubts == doubts:
            self._settled[question] = found
        self._provisional[question] = found
        if not self._depth:
            self._provisional.clear()
        return found
