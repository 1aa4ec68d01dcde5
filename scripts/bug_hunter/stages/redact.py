"""The redaction stage: a diff in, the same diff without its secrets out."""

from bug_hunter.core.redaction import redact_diff


def redact(diff: bytes) -> bytes:
    return redact_diff(diff)
