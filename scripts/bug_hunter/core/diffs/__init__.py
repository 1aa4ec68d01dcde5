"""Unified diffs as structure over the original bytes, which are never rewritten."""

from bug_hunter.core.diffs.model import Diff, FileDiff, Hunk, HunkLine
from bug_hunter.core.diffs.parse import parse_diff, read_diff

__all__ = ["Diff", "FileDiff", "Hunk", "HunkLine", "parse_diff", "read_diff"]
