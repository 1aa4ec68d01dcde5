"""The change under review: its range of commits, its files, and their text before and after."""

from bug_hunter.change.collect import change_from_diff, collect_change
from bug_hunter.change.file import ChangedFile
from bug_hunter.change.model import Change

__all__ = ["Change", "ChangedFile", "change_from_diff", "collect_change"]
