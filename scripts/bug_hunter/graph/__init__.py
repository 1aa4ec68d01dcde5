"""Source and git history as a graph of functions. Building it runs none of the project's code.

A node is a function or method (`shop/cart.py::Cart.add`), or the rest of a file (`shop/cart.py`).
An edge leads to what a node calls or hands on, or a file imports. Names are followed to their
definitions and never matched by spelling, so `x.save()` gives no edge if `x` has no known type.

Not followed: elements of collections, what a metaclass or `getattr` makes, Go's implicit interface
implementations, Rust's `#[path]` and `Deref`, and bundlers' aliases.
"""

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
