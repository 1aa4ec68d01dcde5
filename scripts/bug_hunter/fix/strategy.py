"""Checking a plan and its edits against the chosen strategy.

A DIRECT fix changes the cause, in a few files that are not shared. A TACTICAL one guards a caller.
"""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename

from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.gates.doubts import symbols_in
from bug_hunter.fix.state import Json
from bug_hunter.graph import Graph
from bug_hunter.graph.graph import walk
from bug_hunter.graph.model import ID_SEPARATOR, file_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.testing.split import FileEdit

LEAST_CONFIDENCE = 0.5  # that the agent needs in its reproduction to go on
FAMILY_OF_MANIFEST = {
    name: family
    for family, names in {
        "python": "pyproject.toml setup.cfg requirements.txt uv.lock poetry.lock",
        "javascript": "package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock",
        "go": "go.mod go.sum",
        "rust": "Cargo.toml Cargo.lock",
    }.items()
    for name in names.split()
}
_LISTED = 20
_PROSE = re.compile(
    r"\.(?:mdx?|rst|adoc)$|(?:^|/)(?:CHANGE(?:S|LOG)|NEWS|HISTORY|AUTHORS|README)(?:\.txt)?$"
    r"|(?:^|/)(?:docs?|changes|changelog(?:\.d)?|news(?:fragments)?)/.*\.(?:txt|bugfix)$"
)


def is_prose(path: str) -> bool:
    """A changelog or a page of the manual. Any fix may change those, and need not plan to."""
    return _PROSE.search(path) is not None


def dependants_of(graph: Graph, node: str) -> list[str]:
    """Direct and indirect callers, nearest first."""
    return [each for each in walk([node], graph.callers) if each != node]


def impact_of(graph: Graph, node: str, config: FixConfig) -> Json:
    dependants = dependants_of(graph, node)
    code = [each for each in dependants if not is_test(file_of(each))]
    return {
        "dependants": code[:_LISTED],
        "dependant_count": len(code),
        "tests": [each for each in dependants if is_test(file_of(each))][:_LISTED],
        "is_shared": config.is_shared(file_of(node)),
    }


def only_caller(graph: Graph, node: str) -> list[str]:
    """The file that a TACTICAL fix must change, if all callers are in one."""
    files = {file for file in map(file_of, graph.callers(node)) if not is_test(file)}
    return list(files) if len(files) == 1 else []


def unsound_plan(analysis: Json, graph: Graph, config: FixConfig) -> Iterator[str]:
    cause, files = analysis["root_cause"], analysis["files"]
    for path in filter(config.is_shared, files):
        yield (
            f"{path} is shared: leave it alone, and guard its caller with a TACTICAL fix "
            "(a person can change `shared_paths` in bug-hunter.yaml)"
        )
    if analysis["strategy"] == "DIRECT":
        if cause["file"] not in files:
            yield f"a DIRECT fix is made at the cause, but `files` lacks {cause['file']}"
        return
    # The graph may miss a call through a value, but then it has the import.
    users = {*dependants_of(graph, cause["node"]), *dependants_of(graph, cause["file"])}
    callers = {file for file in map(file_of, users) if not is_test(file)}
    if not files:
        yield "a TACTICAL fix must list the caller's file in `files`"
    elif callers and callers.isdisjoint(files):
        known = ", ".join(sorted(callers)[:_LISTED])
        yield f"a TACTICAL fix guards a caller of the cause; these are in {known}"


def too_wide(analysis: Json, most: int | None) -> Iterator[str]:
    """Manifests and lock files do not count, or one new dependency would take up two places."""
    code = [p for p in analysis["files"] if not (is_prose(p) or basename(p) in FAMILY_OF_MANIFEST)]
    if analysis["strategy"] == "DIRECT" and most is not None and len(code) > most:
        yield f"a DIRECT fix changes at most {most} files, and this plan has {', '.join(code)}"


def strays(analysis: Json, edits: Sequence[FileEdit]) -> Iterator[str]:
    """How the edits depart from the plan. Edits of tests and prose are not passed in."""
    cause, strategy, planned = analysis["root_cause"], analysis["strategy"], analysis["files"]
    for edit in edits:
        if edit.path not in planned:
            yield f"{edit.path} is outside the {strategy} strategy, which is {', '.join(planned)}"
    at_cause = next((edit for edit in edits if edit.path == cause["file"]), None)
    if strategy == "DIRECT" and edits and at_cause is None:
        yield f"the DIRECT strategy mends the cause, but {cause['file']} is unchanged"
    if strategy == "TACTICAL" and at_cause and _changes(at_cause, cause["node"]):
        yield f"the TACTICAL strategy leaves the cause alone, but {cause['node']} is changed"


def _changes(edit: FileEdit, node: str) -> bool:
    name = node.partition(ID_SEPARATOR)[2]
    old, new = (
        [symbol.body_hash for symbol in symbols_in(edit.path, text) if symbol.name == name]
        for text in (edit.old, edit.new)
    )
    return old != new
