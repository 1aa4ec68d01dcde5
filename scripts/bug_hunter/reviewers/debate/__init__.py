"""Settling doubtful findings, and checking suggested fixes. See references/MODELS.md."""
