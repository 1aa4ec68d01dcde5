"""Which tests are failing in this checkout, and which of them are flaky."""

from dataclasses import dataclass

from bug_hunter.memory import snapshots
from bug_hunter.memory.checkouts import Checkout
from bug_hunter.memory.events import DAY, Event
from bug_hunter.memory.project_memory import Memory
from bug_hunter.memory.store import Store

_MOST_OPEN_FAILURES = 20_000
_PASSES_READ, _PASSING_RUNS_READ = 2_000, 20
_OUTCOMES_READ = 100  # of one test, in search of those of this checkout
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
        for event in failing_in(memory)
        if not event.data["file"] or event.data["file"] in files
    ]


def failing_in(memory: Memory, checkout: Checkout | None = None) -> list[Event]:
    """The last failure of each test that is failing in a checkout, by default in this one."""
    store = memory.store
    latest, passes = store.open_failures(_MOST_OPEN_FAILURES), _recent_passes(store)
    if not (latest or passes):
        return []
    here = checkout or memory.checkout
    found = {event.subject: event for event in latest if here.includes(event)}
    to_check = {event.subject for event in latest}
    to_check |= {e.subject for e in passes if not _is_on_this_branch(memory, here, e)}
    others = (_last_failure(memory, here, test) for test in sorted(to_check - found.keys()))
    return sorted([*found.values(), *filter(None, others)], key=lambda event: -event.time)


def _recent_passes(store: Store) -> list[Event]:
    """An older pass is taken to have reached every branch."""
    passes = [each for each in store.on_node("pass", "", limit=_PASSES_READ) if "head" in each.data]
    runs = set(sorted({each.time for each in passes})[-_PASSING_RUNS_READ:])
    return [each for each in passes if each.time in runs]


def _is_on_this_branch(memory: Memory, here: Checkout, passed: Event) -> bool:
    """A quick check without git for the usual case: the fix is still on its branch."""
    is_same_branch = passed.data.get("branch") == here.origin.branch
    return is_same_branch and _has_change(memory, passed)


def _has_change(memory: Memory, passed: Event) -> bool:
    if not passed.data.get("anchor"):
        return False
    node = memory.graph.node(memory.lines.current_id(passed.data["anchor"], passed.time))
    return bool((node.body_hash if node else "") == passed.data.get("body"))


def _last_failure(memory: Memory, here: Checkout, test: str) -> Event | None:
    store = memory.store
    failures = store.about("failure", test, limit=_OUTCOMES_READ)
    if failure := next(filter(here.includes, failures), None):
        passes = (each for each in store.about("pass", test) if each.time >= failure.time)
        if not any(_applies_here(memory, each, failure) or here.includes(each) for each in passes):
            return failure
    return None


def _applies_here(memory: Memory, passed: Event, failure: Event) -> bool:
    """Whether a pass elsewhere counts here: its change was copied, or it needed none."""
    if not (node := passed.data.get("anchor")):
        return bool(passed.data.get("run") == failure.data["run"])
    then = snapshots.body_in(memory.store, failure.data["snapshot"], node)
    return then != passed.data.get("body") and _has_change(memory, passed)
