"""A test's parameters are in its id, and may be secrets."""

from collections.abc import Sequence

from bug_hunter.core.redaction import redact_many
from bug_hunter.memory.events import digest


def safe_ids(ids: Sequence[str]) -> dict[str, str]:
    """Each id as it may be stored. A short hash keeps redacted ids apart."""
    return {
        test: text if text == test else f"{text} {digest(test).hex()[:4]}"
        for test, text in zip(ids, redact_many(list(ids)), strict=True)
    }
