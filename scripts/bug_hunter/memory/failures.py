"""Which tests are failing, and which of them are flaky."""

from dataclasses import dataclass

from bug_hunter.memory.events import DAY, Event
from bug_hunter.memory.project import Memory

MOST_OPEN_FAILURES = 20_000
_FLAKY_FOR = 30 * DAY
_BROKEN_STREAK = 3  # a flaky test that fails this often in a row is broken as well


@dataclass(frozen=True, slots=True)
class OpenFailure:
    """The last failure of a test that has not passed since."""

    event: Event
    node: str  # today's id of its innermost project frame, or ""
    is_flaky: bool

    @property
    def test(self) -> str:
        return self.event.subject


def flaky_tests(memory: Memory) -> set[str]:
    return memory.store.subjects("flake", since=memory.now - _FLAKY_FOR)


def is_flaky(failure: Event) -> bool:
    return bool(failure.data["may_be_flake"] and failure.data["streak"] < _BROKEN_STREAK)


def open_failures(memory: Memory) -> list[OpenFailure]:
    """Newest first. A test whose file was deleted is not failing."""
    files = memory.graph.file_hashes
    return [
        OpenFailure(event, memory.lines.current_id(event.node, event.time), is_flaky(event))
        for event in memory.store.open_failures(MOST_OPEN_FAILURES)
        if not event.data["file"] or event.data["file"] in files
    ]
