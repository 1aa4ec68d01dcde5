"""From what the user, or the pre-commit framework, asks for to the change itself."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from bug_hunter.change.base import require_request_checked_out
from bug_hunter.change.collect import (
    change_from_diff,
    collect_change,
    collect_range,
    collect_whole_files,
    require_repository,
)
from bug_hunter.change.diff import Diff, parse_diff, read_diff
from bug_hunter.change.model import Change
from bug_hunter.change.skipping import configure
from bug_hunter.core import git
from bug_hunter.core.config import Config
from bug_hunter.core.contracts import RunContext
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import source_name
from bug_hunter.core.subject import Subject
from bug_hunter.redaction import redact_diff


def change_of(
    subject: Subject, *, distrust: bool = False, leave_out: Collection[Path] = ()
) -> Change:
    """The result is unredacted."""
    folder = subject.repo or Path.cwd().resolve()
    if subject.whole_files and (subject.base is not None or subject.staged or subject.diff_file):
        raise InputError(
            "--audit reads no diff, so it cannot go with --base, --staged or --diff-file"
        )
    if subject.diff_file is None:
        root = require_repository(folder)
        if subject.whole_files:
            paths = [path_in(root, folder, each) for each in subject.whole_files]
            return collect_whole_files(root, paths, distrust=distrust, leave_out=leave_out)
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


def path_in(root: Path, folder: Path, typed: str) -> str:
    """A path from the top of the project. It is looked for in `folder`, and then from here."""
    for start in (folder, Path.cwd()):
        path = Path(os.path.normpath(start / Path(typed).expanduser()))
        if os.path.lexists(path) and (path := path.parent.resolve() / path.name).is_relative_to(
            root
        ):
            return path.relative_to(root).as_posix()
    raise InputError(f"there is no {typed} in {root}")


def with_config(change: Change) -> tuple[Change, Config]:
    """Reading the config also marks the change's skipped files, and shows moved code as new."""
    return change, configure(change)


def find_change(
    subject: Subject, given: RunContext | Diff, *, distrust: bool
) -> tuple[Change, Config] | None:
    """The change that a stage's input is about: a redacted diff, or an artifact.

    Flags that name a change win. Otherwise it is looked for in the checkout, because git knows its
    base and its unredacted text.
    """
    if isinstance(given, Diff):
        return _change_of_diff(subject, given, distrust)
    summary, named = given.get("change"), None
    if subject != Subject(subject.repo):
        named = with_config(change_of(subject, distrust=distrust))
        # The diff file may only be the redacted copy of the change that the artifact describes.
        if not (subject.diff_file and summary and {*summary["files"]} == {*named[0].by_path}):
            return named
    if summary is None:
        return next(_in_checkout([subject], None, distrust), None) if subject.repo else None
    size = summary["added"], summary["removed"]
    ranges = [Subject(subject.repo, summary.get("base"), staged) for staged in (False, True)]
    if summary.get("audit"):
        top = git.checkout_at(subject.repo or Path.cwd())
        ranges = [Subject(top, whole_files=tuple(summary["files"]))]
    for change, config in _in_checkout(
        ranges if summary.get("head") else [], summary["files"], distrust
    ):
        if ((again := change.summary())["added"], again["removed"]) == size:
            return change, config
    if distrust and not named:
        raise InputError(
            "CI mode must know what the change touches, and this checkout does not show it",
            remedy="Name the change with --repo and --base, or with --diff-file.",
        )
    return named


def _change_of_diff(subject: Subject, redacted: Diff, distrust: bool) -> tuple[Change, Config]:
    root = git.checkout_at(subject.repo or Path.cwd())
    shown = Change(redacted, "the diff in the passes", root, distrust=distrust)
    if subject != Subject(subject.repo):
        change, config = with_config(change_of(subject, distrust=distrust))
        return _narrowed(change, shown.by_path), config
    for change, config in _in_checkout([subject], shown.by_path, distrust):
        if _hunks(parse_diff(redact_diff(change.diff.data))) == _hunks(redacted):
            return change, config
    return with_config(shown)


def _in_checkout(
    subjects: Sequence[Subject], paths: Collection[str] | None, distrust: bool
) -> Iterator[tuple[Change, Config]]:
    """The changes that touch all the paths. Their other files, such as outputs, are left out."""
    for subject in subjects:
        try:
            change = change_of(subject, distrust=distrust)
        except InputError:  # no repository, or another one
            return
        config = configure(change)
        if paths is None or change.by_path.keys() >= {*paths}:
            yield change if paths is None else _narrowed(change, {*paths}), config


def _narrowed(change: Change, paths: Collection[str]) -> Change:
    if len(files := [file for file in change.files if file.path in paths]) < len(change.files):
        chunks = (chunk for file in files for part in file.parts for chunk in part.chunks())
        change.diff = parse_diff(b"".join(chunks))
        change.set_files(files)
    return change


def _hunks(diff: Diff) -> set[tuple[str, bytes]]:
    return {(file.path, bytes(hunk.raw)) for file in diff.files for hunk in file.hunks}


def pre_commit_subject(repo: Path | None, files: Sequence[str]) -> Subject:
    """pre-commit names a range in the environment, but `--all-files` shows only in the files."""
    start, end = map(os.environ.get, ("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF"))
    if start and end:
        return Subject(repo, base=start, head=end)
    if set(files) <= _being_committed(require_repository(repo or Path.cwd())):
        return Subject(repo, staged=True)
    return Subject(repo, whole_files=tuple(files))


def _being_committed(root: Path) -> set[str]:
    """The files that pre-commit may pass for a commit, for which it puts unstaged edits away."""
    # In a hook of `git commit -a`, what is being committed is in an index of its own.
    env = {name: os.environ[name] for name in os.environ.keys() & {"GIT_INDEX_FILE"}}
    names = ("diff", "--name-only", "--no-renames", "--no-relative", "-z")
    staged = set(git.paths(root, *names, "--cached", env=env))
    if git.commit_of(root, "MERGE_HEAD"):  # also a conflict that was settled for our side
        staged.update(git.paths(root, *names, "--cached", "MERGE_HEAD", "--", env=env))
    return staged if env else staged - set(git.paths(root, *names))
