"""Which test files a change can matter to."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from bug_hunter.core.change import Change, ChangedFile
from bug_hunter.graph import Graph
from bug_hunter.graph.model import file_of
from bug_hunter.memory.walks import walk

_PROSE = (".md", ".rst")
_TEST_FILES = ("test_*.py", "*_test.py")
_ANY_DISTANCE = 100
_REMOVED_DEFINITION = re.compile(rb"^-(?:\w|[ \t]+(?:async def|def|class) )", re.MULTILINE)


def affected_test_files(change: Change, graph: Graph) -> list[str]:
    """Those that call or import the changed code. Empty means all: the graph cannot tell."""
    files = [file for file in change.files if not file.path.endswith(_PROSE)]
    if not all(map(_graph_can_follow, files)):
        return []
    starts = [node.id for file in files for node in graph.nodes_in(file.path)]
    reached = {file_of(node) for node in walk(starts, graph.callers, _ANY_DISTANCE)}
    names = {path: PurePosixPath(path).name for path in reached}
    if "conftest.py" in names.values():  # its fixtures reach tests by name
        return []
    return sorted(
        path for path, name in names.items() if any(fnmatchcase(name, each) for each in _TEST_FILES)
    )


def _graph_can_follow(file: ChangedFile) -> bool:
    """The graph is of the code as it is now, so it has no edge to a name that is gone."""
    hunks = (hunk.raw for part in file.parts for hunk in part.hunks)
    is_python = file.path.endswith(".py") and file.status in ("added", "modified")
    return is_python and not any(map(_REMOVED_DEFINITION.search, hunks))
