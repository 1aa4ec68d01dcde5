"""Caps on tokens, money and time, shared by calls that run at once."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bug_hunter.agents.protocol import NOTHING, AgentError, Meter, Usage


class Budget:
    """None is no cap. The clock starts when the budget is made."""

    def __init__(
        self, tokens: int | None = None, dollars: float | None = None, seconds: float | None = None
    ) -> None:
        self.tokens, self.dollars, self.seconds = tokens, dollars, seconds
        self.calls = 0
        self._began = time.monotonic()
        self._charged = NOTHING
        self._held: dict[Meter, Usage] = {}
        self._waiting: set[Meter] = set()
        self._changed = threading.Condition()
        self._cancelled = threading.Event()

    @property
    def spent(self) -> Usage:
        """What the finished calls have used. Its `seconds` are the time since the start."""
        return replace(self._charged, seconds=time.monotonic() - self._began)

    @property
    def seconds_left(self) -> float:
        return math.inf if self.seconds is None else self.seconds - self.spent.seconds

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        """For Ctrl-C: running calls end at once with an AgentError, and no other starts."""
        self._cancelled.set()
        with self._changed:
            self._changed.notify_all()

    @contextmanager
    def reserve(self, estimate: Usage) -> Iterator[Meter]:
        """Hold `estimate` for one call, which is charged its meter's `spent` when it ends."""
        meter = _BudgetMeter(self, self._cancelled)
        try:
            self.hold(meter, estimate)
            with self._changed:
                self.calls += 1
            yield meter
        finally:
            with self._changed:
                self._held.pop(meter, None)
                self._charged += meter.spent
                self._changed.notify_all()

    def hold(self, meter: Meter, upcoming: Usage) -> None:
        """Reserve one more turn. If it does not fit, wait: other calls may use less than held."""
        with self._changed:
            self._held[meter] = meter.spent
            self._changed.notify_all()
            self._waiting.add(meter)
            try:
                while refusal := self._refusal(sum(self._held.values(), upcoming)):
                    if self.stop_reason or self._held.keys() <= self._waiting:
                        raise self._error(refusal)
                    self._changed.wait(min(self.seconds_left, threading.TIMEOUT_MAX))
            finally:
                self._waiting.discard(meter)
            self._held[meter] += upcoming

    def check(self, meter: Meter) -> None:
        with self._changed:
            self._held[meter] = max(self._held[meter], meter.spent, key=lambda use: use.tokens)
            if refusal := self._refusal(sum((each.spent for each in self._held), NOTHING)):
                raise self._error(refusal)

    def dollars_for(self, meter: Meter) -> float | None:
        """The money that is neither spent nor reserved by another call."""
        if self.dollars is None:
            return None
        with self._changed:
            others = (held for each, held in self._held.items() if each is not meter)
            return self.dollars - (sum(others, self._charged).dollars or 0.0)

    def _error(self, refusal: str) -> AgentError:
        return AgentError("failed" if self.cancelled else "over_budget", refusal)

    @property
    def stop_reason(self) -> str:
        """Why no call may go on, whatever it costs; empty if they may."""
        if self.cancelled:
            return "interrupted"
        return f"the time cap of {self.seconds:g} s is used up" if self.seconds_left <= 0 else ""

    def _refusal(self, held: Usage) -> str:
        total = self._charged + held
        if stopped := self.stop_reason:
            return stopped
        if self.tokens is not None and total.tokens > self.tokens:
            return (
                f"going on would take about {total.tokens:,} tokens; the cap is {self.tokens:,}, "
                "and --max-tokens raises it"
            )
        if self.dollars is None:
            return ""
        if total.dollars is None:
            return "a call's price is unknown, so the money cap cannot be kept"
        if total.dollars > self.dollars:
            return (
                f"going on would cost about ${total.dollars:.2f}; the cap is ${self.dollars:g}, "
                "and --max-cost raises it"
            )
        return ""


class _BudgetMeter(Meter):
    def __init__(self, budget: Budget, cancelled: threading.Event) -> None:
        super().__init__()
        self._budget, self.cancelled = budget, cancelled

    def dollars_left(self) -> float | None:
        return self._budget.dollars_for(self)

    def before_turn(self, upcoming: Usage) -> None:
        self._budget.hold(self, upcoming)

    def check(self) -> None:
        self._budget.check(self)
