"""Source and git history as a graph of functions. references/GRAPH.md is its manual.

This package imports only the standard library, orjson and, lazily, tree-sitter: it runs inside
projects that may shadow any other name.
"""

from bug_hunter.graph.graph import Graph, load_graph
from bug_hunter.graph.model import History, Node

__all__ = ["Graph", "History", "Node", "load_graph"]
