"""Findings: reading them, knowing them again, merging them, the vote and the gate."""
