"""Breadth-first walks over the graph."""

from collections.abc import Callable, Iterable, Mapping

STEPS = 4


def walk(
    starts: Iterable[str], neighbours: Callable[[str], Iterable[str]], steps: int = STEPS
) -> dict[str, str]:
    """The nodes within reach, nearest first, each with the node before it ("" for a start)."""
    came_from = dict.fromkeys(starts, "")
    frontier = list(came_from)
    for _ in range(steps):
        reached = {
            new: node for node in frontier for new in neighbours(node) if new not in came_from
        }
        came_from |= reached
        frontier = list(reached)
    return came_from


def path_to(node: str, came_from: Mapping[str, str]) -> list[str]:
    """From a start of the walk to `node`. Empty if the walk did not reach it."""
    path = []
    while node in came_from:
        path.append(node)
        node = came_from[node]
    return path[::-1]
