"""Moved to core.processes."""

from bug_hunter.core.processes import interruptible

__all__ = ["interruptible"]
