"""Merging findings, voting on them, and learning whom to believe."""
