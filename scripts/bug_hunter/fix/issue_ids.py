"""An issue's id is untrusted. This is the only form in which it reaches a path or a branch."""

import re
from hashlib import sha256

from bug_hunter.core.errors import InputError

BRANCH_PREFIX = "bugfix/"
MAX_ID_LENGTH = 1000
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*(?:\.[A-Za-z0-9_-]+)*")
_RESERVED = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?|.*\.lock")  # Windows, git
_LONGEST = 60
_DIGEST_LENGTH = 8


def checked_id(typed: str) -> str:
    issue_id = re.sub(r"^#(?=\d+$)", "", typed.strip())
    if not issue_id or len(issue_id) > MAX_ID_LENGTH or not issue_id.isprintable():
        raise InputError(
            f"{typed[:_LONGEST]!r} is not an issue id",
            remedy=f"An id is one line of up to {MAX_ID_LENGTH:,} characters.",
        )
    return issue_id


def slug(name: str) -> str:
    """A plain name as it is. Any other gets a digest, so that two never share a slug."""
    if len(name) <= _LONGEST and _PLAIN.fullmatch(name) and not _RESERVED.fullmatch(name):
        return name
    words = re.sub(r"[^A-Za-z0-9_]+", "-", name)[-_LONGEST:].strip("-_")
    digest = sha256(name.encode(errors="surrogatepass")).hexdigest()[:_DIGEST_LENGTH]
    return f"{words or 'issue'}-{digest}"
