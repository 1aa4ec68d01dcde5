"""The code that a reader needs beside some lines: their functions, the callers and the callees."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from bug_hunter.graph import Graph, Node
from bug_hunter.reviewers.models.code import Code
from bug_hunter.reviewers.models.passages import Passage, numbered, one_line

LinesByPath = Mapping[str, Collection[int]]

_WHOLE_FUNCTION_LINES = 150
_WHOLE_NEIGHBOUR_LINES = 40
_AROUND_A_LINE = 25
_AROUND_A_CALL = 8
_HEAD_OF_FILE = 30
_MOST_CALLERS = 4
_MOST_CALLEES = 8
_NOT_CODE = re.compile(r"\s*(?:$|//|#(?:[ !#]|$)|/?\*)")  # such as a licence


class Excerpt(NamedTuple):
    path: str
    lines: range
    why: str


def nodes_at(places: LinesByPath, code: Code) -> dict[Node, list[int]]:
    """The functions that hold the lines, or else their files, each with its lines."""
    found = defaultdict(list)
    for path, lines in sorted(places.items()):
        if code.graph and code.is_mapped(path):
            for line in sorted(lines):
                if node := code.graph.node_at(path, line):
                    found[node].append(line)
    return found


def excerpts_for(
    places: LinesByPath, passages: Iterable[Passage], code: Code, limit: int
) -> tuple[list[tuple[str, str]], int]:
    """Headings and rows, the most useful first, and how many more did not fit in `limit`."""
    seen = {(passage.path, line) for passage in passages for line in passage.shown}
    chosen, left_out = [], 0
    for path, span, why in _wanted(places, code):
        lines = code.lines(path)
        numbers = [number for number in span if number in lines]
        if all((path, number) in seen or not lines[number].strip() for number in numbers):
            continue
        if len(rows := numbered(lines, numbers)) > limit:
            left_out += 1
            continue
        limit -= len(rows)
        seen.update((path, number) for number in numbers)
        chosen.append((one_line(f"{path}: {why}"), rows))
    return chosen, left_out


def _wanted(places: LinesByPath, code: Code) -> Iterator[Excerpt]:
    functions = {n: lines for n, lines in nodes_at(places, code).items() if n.kind != "file"}
    whole = {node for node in functions if node.end - node.start < _WHOLE_FUNCTION_LINES}
    yield from (Excerpt(n.file, _span(n), f"all of {n.name}") for n in functions if n in whole)
    covered = {(node.file, line) for node in whole for line in functions[node]}
    for path, lines in sorted(places.items()):
        rest = sorted(line for line in lines if (path, line) not in covered)
        yield from (Excerpt(path, span, "nearby lines") for span in _around(rest, _AROUND_A_LINE))
    if graph := code.graph:
        # In turns, so that one much-used function does not take all the room.
        callers = [_callers(node, graph, code) for node in functions]
        callees = [_callees(node, lines, graph, code) for node, lines in functions.items()]
        yield from filter(None, chain.from_iterable(zip_longest(*callers, *callees)))
    for path in sorted({node.file for node in functions}):
        lines = code.lines(path)
        start = next((n for n, text in lines.items() if not _NOT_CODE.match(text)), 1)
        yield Excerpt(path, range(start, start + _HEAD_OF_FILE), "the top of the file")


def _callers(node: Node, graph: Graph, code: Code) -> Iterator[Excerpt]:
    callers = _nodes(graph.callers(node.id), graph, code)
    callers.sort(key=lambda caller: (caller.is_test, caller.file == node.file))
    why = f"one of {len(callers)} known callers" if len(callers) > 1 else "the one known caller"
    for caller in callers[:_MOST_CALLERS]:
        spans = [_span(caller)]
        if len(spans[0]) > _WHOLE_NEIGHBOUR_LINES:
            spans = _around(_mentions(node, caller.file, spans[0], code), _AROUND_A_CALL)[:1]
        yield from (Excerpt(caller.file, s, f"{caller.name}, {why} of {node.name}") for s in spans)


def _callees(node: Node, changed: list[int], graph: Graph, code: Code) -> Iterator[Excerpt]:
    """Those that the changed lines name come first."""
    callees = [each for each in _nodes(graph.callees(node.id), graph, code) if each.kind != "file"]
    callees = [each for each in callees if node.is_test or not each.is_test]  # no test doubles
    callees.sort(key=lambda callee: not _mentions(callee, node.file, changed, code))
    for callee in callees[:_MOST_CALLEES]:
        span = _span(callee)
        what = callee.name if len(span) <= _WHOLE_NEIGHBOUR_LINES else f"the start of {callee.name}"
        yield Excerpt(
            callee.file, span[:_WHOLE_NEIGHBOUR_LINES], f"{what}, which {node.name} calls"
        )


def _nodes(identifiers: Iterable[str], graph: Graph, code: Code) -> list[Node]:
    nodes = filter(None, map(graph.node, sorted(identifiers)))
    return [node for node in nodes if code.is_mapped(node.file)]


def _mentions(node: Node, path: str, numbers: Iterable[int], code: Code) -> list[int]:
    """A constructor is called by the name of its class."""
    *owners, name = node.name.split(".")
    if owners and name in ("__init__", "constructor"):
        name = owners[-1]
    word, lines = re.compile(rf"\b{re.escape(name)}\b"), code.lines(path)
    return [number for number in numbers if word.search(lines.get(number, ""))]


def _span(node: Node) -> range:
    return range(node.start, node.end + 1)


def _around(lines: Sequence[int], reach: int) -> list[range]:
    """Windows around sorted lines. Those that touch are joined, up to a function's length."""
    spans: list[range] = []
    for line in lines:
        start, stop = max(1, line - reach), line + reach + 1
        if spans and start <= spans[-1].stop:
            start = spans.pop().start if len(spans[-1]) < _WHOLE_FUNCTION_LINES else spans[-1].stop
        spans.append(range(start, stop))
    return spans
