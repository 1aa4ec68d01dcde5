"""Settle what is under review: a repository's current change, or a diff."""

from collections.abc import Collection
from pathlib import Path

from bug_hunter.change import change_from_diff, collect_change
from bug_hunter.change.base import require_request_checked_out
from bug_hunter.change.collect import collect_range, collect_whole_files, require_repository
from bug_hunter.change.diff import read_diff
from bug_hunter.change.model import Change
from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import source_name
from bug_hunter.core.subject import Subject


def collect_diff(
    subject: Subject, *, distrust: bool = False, leave_out: Collection[Path] = ()
) -> Change:
    """The result is unredacted."""
    folder = subject.repo or Path.cwd().resolve()
    if subject.diff_file is None:
        root = require_repository(folder)
        if subject.whole_files:
            return collect_whole_files(root, subject.whole_files, distrust=distrust)
        if subject.base and subject.head:
            return collect_range(root, subject.base, subject.head, distrust=distrust)
        if not subject.staged:
            require_request_checked_out(root)
        return collect_change(
            root, base=subject.base, staged=subject.staged, distrust=distrust, leave_out=leave_out
        )
    if subject.base is not None or subject.staged:
        raise InputError("--diff-file is the whole change, so it cannot go with --base or --staged")
    source = None if subject.diff_file == Path("-") else subject.diff_file
    checkout = git.checkout_at(folder)
    return change_from_diff(read_diff(source), source_name(source), checkout, distrust=distrust)
