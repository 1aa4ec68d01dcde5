"""Writing the briefing: a summary of open failures that hooks read faster than the memory."""

import json
from collections.abc import Iterable

from bug_hunter.core.files import write_text
from bug_hunter.diagnosis.briefing_format import (
    FILE_NAME,
    FORMAT,
    Briefing,
    Lead,
    Span,
    hash_of,
    seal_of,
)
from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.node_report import Describer
from bug_hunter.diagnosis.parameters import MEDIUM
from bug_hunter.graph import Node
from bug_hunter.memory.failures import OpenFailure
from bug_hunter.memory.project_memory import Memory

_MOST_LEADS = 3
_MOST_RUNNERS_UP = 2
_MOST_FAILURES = 20  # for each lead


def write_briefing(memory: Memory) -> None:
    state, curvatures = memory.store.path.parent, CurvatureMap(memory)
    leads = [_lead(memory, curvatures, group) for group in _suspects_by_failure(memory, curvatures)]
    briefing: Briefing = {"format": FORMAT, "seal": seal_of(state), "leads": leads}
    write_text(state / FILE_NAME, json.dumps(briefing))


def _suspects_by_failure(memory: Memory, curvatures: CurvatureMap) -> list[list[Node]]:
    """Each group starts with the best suspect for tests that no earlier group explains."""
    perhaps_fixed = _perhaps_fixed(memory, curvatures)
    groups: list[list[Node]] = []
    group_of: dict[str, list[Node]] = {}
    for node in curvatures.suspects():
        if curvatures.curvature(node) < MEDIUM:
            break
        tests = {each.test for each in _steady_failures(curvatures, node)} - perhaps_fixed
        if not tests:
            continue
        if explained := tests & group_of.keys():
            group_of[min(explained)].append(node)
        else:
            groups.append([node])
            group_of |= dict.fromkeys(tests, groups[-1])
    return groups[:_MOST_LEADS]


def _perhaps_fixed(memory: Memory, curvatures: CurvatureMap) -> set[str]:
    """The tests with a suspect that was edited or removed after they last ran."""
    tests: set[str] = set()
    for identifier, pressures in curvatures.pressures.items():
        node = memory.graph.node(identifier)
        for pressure in pressures:
            if node is None or pressure.event.data["body"] != node.body_hash:
                tests.update(failure.test for failure in pressure.failures)
    return tests


def _steady_failures(curvatures: CurvatureMap, node: Node) -> list[OpenFailure]:
    """The failures through a node, without the flaky ones."""
    return [failure for failure in curvatures.failing_through(node.id) if not failure.is_flaky]


def _lead(memory: Memory, curvatures: CurvatureMap, suspects: list[Node]) -> Lead:
    cause, *others = suspects
    report, failures = (
        Describer(memory, curvatures).describe(cause),
        _steady_failures(curvatures, cause),
    )
    evidence, first = report["evidence"], failures[0].event
    surfaced = _nodes(memory, [*evidence["path"], *_places(failures[:_MOST_FAILURES])])
    symptoms = [node for node in surfaced if curvatures.curvature(node) < report["curvature"]]
    suspect_line = evidence["suspect_line"] or {"line": cause.start, "text": ""}
    files = {node.file for node in (*suspects, *surfaced)}
    return {
        "cause": cause.id,
        "confidence": report["confidence"],
        "line": suspect_line["line"],
        "code": suspect_line["text"],
        "reasons": evidence["reasons"],
        "runners_up": [node.id for node in others[:_MOST_RUNNERS_UP]],
        "tests": [failure.test for failure in failures[:_MOST_FAILURES]],
        "test_count": len(failures),
        "message": first.data["message"],
        "failed_at": first.time,
        "passed_at": first.data["last_pass"]["time"] if first.data["last_pass"] else 0,
        "rules": [advice["rule"] for advice in report["advice"]],
        "symptoms": [_span(node) for node in symptoms] if report["is_singularity"] else [],
        "files": {file: hash_of(memory.graph.root / file) for file in sorted(files)},
    }


def _places(failures: list[OpenFailure]) -> list[str]:
    return [place for each in failures for place in (each.node, each.event.data["test_node"])]


def _nodes(memory: Memory, identifiers: Iterable[str]) -> list[Node]:
    return list(filter(None, map(memory.graph.node, dict.fromkeys(identifiers))))


def _span(node: Node) -> Span:
    return {"node": node.id, "file": node.file, "start": node.start, "end": node.end}
