"""Moved to core.files."""

from bug_hunter.core.files import remove

__all__ = ["remove"]
