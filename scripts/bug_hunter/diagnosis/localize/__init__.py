"""Naming the functions that most likely cause a run's failures."""

from bug_hunter.diagnosis.localize.ranking import localize
from bug_hunter.diagnosis.localize.shared_words import node_of_test
from bug_hunter.diagnosis.localize.spectrum import Suspect

__all__ = ["Suspect", "localize", "node_of_test"]
