"""Source and git history as a graph of functions. references/GRAPH.md is its manual."""

from importlib import import_module
from typing import TYPE_CHECKING

from bug_hunter.graph.model import History, Node

if TYPE_CHECKING:
    from bug_hunter.graph.graph import Graph, load_graph

__all__ = ["Graph", "History", "Node", "load_graph"]


def __getattr__(name: str) -> object:
    """The worker process starts in half the time without the rest of the package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.graph"), name)
