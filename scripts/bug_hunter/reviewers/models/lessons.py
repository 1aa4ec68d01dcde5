"""What the world lines of some functions should tell their reviewer."""

from collections.abc import Iterable, Iterator
from itertools import islice

from bug_hunter.core.errors import BugHunterError
from bug_hunter.core.terminal import printable
from bug_hunter.graph import Graph, Node
from bug_hunter.memory.advice import advice_for
from bug_hunter.memory.decided import Decisions
from bug_hunter.memory.project import Memory, open_memory

_MOST_LESSONS = 20
_MOST_DECISIONS = 5  # of one function
_LONGEST_LESSON = 1200


def lessons_for(nodes: Iterable[Node], graph: Graph) -> list[str]:
    try:
        with open_memory(graph) as memory:
            lessons = (f"{node.id}: {text}" for node in nodes for text in _of(node.id, memory))
            return [printable(text)[:_LONGEST_LESSON] for text in islice(lessons, _MOST_LESSONS)]
    except BugHunterError:  # the world line stage meets the same error, and reports it
        return []


def _of(node: str, memory: Memory) -> Iterator[str]:
    decisions = reversed(Decisions(memory).on(node))
    last_words = {each.data["fingerprint"]: each.data for each in decisions}
    for word in list(last_words.values())[-_MOST_DECISIONS:]:
        verb = "dismissed" if word["status"] == "rejected" else "confirmed"
        reason = f" (reason: {word['reason']})" if word["reason"] else ""
        yield f"the maintainers {verb} this finding{reason}: {word['finding']['descriptions'][0]}"
    if fix := memory.lines.latest("fix", node):
        told = f"{fix.data['tests'][0]} once failed ({fix.data['message']}), and this fixed it:"
        yield "\n".join([told, *fix.data["diff"]])
    failure = memory.lines.latest("failure", node)
    if failure and memory.store.is_failing(failure.subject):
        yield f"{failure.subject} fails here: {failure.data['message']}"
    yield from (each["text"] for each in advice_for(memory, node) if each["rule"] != "show_fix")
