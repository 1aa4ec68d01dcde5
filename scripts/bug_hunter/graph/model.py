"""The nodes of the graph, their ids and their history."""

from typing import NamedTuple

ID_SEPARATOR = "::"


class Node(NamedTuple):
    """A function or method with all that is nested in it, or the rest of a file."""

    id: str  # "path::Class.method"; the path alone for a file
    file: str
    name: str  # "Class.method"; the base name for a file
    kind: str  # "function", "method" or "file"
    language: str
    start: int  # includes decorators
    end: int
    is_test: bool  # a test, or a helper that lives with tests
    body_hash: str  # ignores the node's own name, its position and comments


class History(NamedTuple):
    commits: int = 0
    fix_commits: int = 0
    last_fix_hash: str | None = None


def node_id(file: str, name: str) -> str:
    return f"{file}{ID_SEPARATOR}{name}" if name else file


def file_of(identifier: str) -> str:
    return identifier.partition(ID_SEPARATOR)[0]
