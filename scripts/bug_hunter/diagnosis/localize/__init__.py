"""Naming the functions that most likely cause a run's failures. `ranking.localize` does it."""
