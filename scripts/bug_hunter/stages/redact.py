"""The redaction stage: a diff in, the same diff without its secrets out."""

from contextlib import suppress
from pathlib import Path

from bug_hunter.change.diff import parse_diff
from bug_hunter.change.encryption import decrypted_in, without_text
from bug_hunter.core import git
from bug_hunter.core.errors import InputError
from bug_hunter.redaction import redact_diff


def redact(diff: bytes, folder: Path | None = None) -> bytes:
    """`folder` is where the diff was made. There `git diff` shows encrypted files decrypted."""
    if folder and (root := git.top_level(folder)):
        with suppress(InputError):  # what is no valid diff is redacted all the same
            parsed = parse_diff(diff)
            diff = without_text(parsed, decrypted_in(parsed, root)).data
    return redact_diff(diff)
