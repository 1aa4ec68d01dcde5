"""Naming the functions that most likely cause a run's failures."""

from bug_hunter.memory.localize.ranking import localize
from bug_hunter.memory.localize.suspect import Suspect
from bug_hunter.memory.localize.words import node_of_test

__all__ = ["Suspect", "localize", "node_of_test"]
