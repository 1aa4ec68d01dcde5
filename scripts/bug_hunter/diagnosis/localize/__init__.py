"""Naming the functions that most likely cause a run's failures. `ranking.localize` does it.

It names the function where a failure is decided. For a missing feature, that may be a neighbour of
the best place to add it.
"""
