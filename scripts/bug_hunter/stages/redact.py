"""Replace the secrets in a diff with [REDACTED], keeping every line, marker and hunk range.

example:
  git diff main | redact.py -o redacted.diff
"""

from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

from bug_hunter.change.diff import parse_diff
from bug_hunter.change.encryption import decrypted_in, without_text
from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.core.terminal import progress
from bug_hunter.redaction import redact_diff
from bug_hunter.stages.arguments import (
    add_repo,
)
from bug_hunter.stages.review import Review


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)


def run(diff: bytes, review: Review) -> bytes:
    with progress("redacting the change"):
        # A change that we collected has already lost the text of its encrypted files.
        return redact(
            diff, None if review.has_change else review.options.subject.repo or Path.cwd()
        )


def redact(diff: bytes, folder: Path | None = None) -> bytes:
    """`folder` is where the diff was made. There `git diff` shows encrypted files decrypted."""
    if folder and (root := git.top_level(folder)):
        with suppress(InputError):  # what is no valid diff is redacted all the same
            parsed = parse_diff(diff)
            diff = without_text(parsed, decrypted_in(parsed, root)).data
    return redact_diff(diff)
