"""Remembering the answers of a search that can run in circles."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

MAX_DEPTH = 60  # of aliases, return types and base classes that lead on to each other
MAX_STEPS = 500_000  # for one file
_Answer = TypeVar("_Answer")
_PENDING = object()


class LimitError(Exception):
    """One file takes too much work. The message says how."""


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
        self._work_left = math.inf

    @contextmanager
    def bounded(self) -> Iterator[None]:
        """Around the work for one file. Raises `LimitError` if there is too much of it."""
        self._work_left = MAX_STEPS
        try:
            yield
        except RecursionError:
            raise LimitError("its references lead through too many others") from None
        finally:
            self._work_left = math.inf

    def spend(self, steps: int) -> None:
        self._work_left -= steps
        if self._work_left < 0:
            raise LimitError("its references take too many steps to follow")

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
        self.spend(1)
        doubts, self._provisional[question] = self._doubts, fallback
        self._depth += 1
        try:
            found = self._provisional[question] = work(*question)
        finally:
            self._depth -= 1
            if not self._depth:
                self._provisional.clear()
        if self._doubts == doubts:
            self._settled[question] = found
        return found
