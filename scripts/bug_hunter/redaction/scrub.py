"""Keeping secrets out of findings."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from bug_hunter.redaction import MASK, find_secrets, masked_paths, redact_many

if TYPE_CHECKING:
    from bug_hunter.change.diff import Diff

# Names that other tools match on, and fields whose values the schema fixes.
_LEFT_ALONE = frozenset(
    ["type", "severity", "agent", "name", "rule", "id", "fingerprint", "snippet"]
)
_PATHS = frozenset(["file", "files", "missed"])
_SHORTEST_SECRET = 4
_LONGEST_WORD = 12

Slots = list[tuple[Any, Any]]


def secrets_in(diff: "Diff", redacted: "Diff") -> set[str]:
    """What redaction took out. A reviewer may quote it with nothing around it to give it away."""
    values: set[str] = set()
    for file, clean in zip(diff.files, redacted.files, strict=True):
        for hunk, clean_hunk in zip(file.hunks, clean.hunks, strict=True):
            if bytes(hunk.raw) != bytes(clean_hunk.raw):
                text = b"".join(line.text for line in hunk.lines()).decode(errors="replace")
                values.update(secret.value for secret in find_secrets(text, file.path))
    return {value for value in values if len(value) >= _SHORTEST_SECRET}


def scrub(records: list[Any], secrets: Collection[str] = ()) -> None:
    """Redact every text in the records, unknown fields too, in place."""
    slots, paths = _text_slots(records)
    if masked := masked_paths({holder[key] for holder, key in paths}):
        for holder, key in paths:
            holder[key] = masked.get(holder[key], holder[key])
    texts = [holder[key] for holder, key in slots]
    for (holder, key), text in zip(slots, redact_many(without(secrets, texts)), strict=True):
        holder[key] = text


def without(secrets: Collection[str], texts: list[str]) -> list[str]:
    """The texts with MASK for each of these known secrets."""
    everything = "\n".join(texts) if secrets else ""
    if quoted := [secret for secret in secrets if secret in everything]:
        pattern = re.compile("|".join(map(_pattern, sorted(quoted, key=len, reverse=True))))
        return [pattern.sub(MASK, text) for text in texts]
    return texts


def _pattern(secret: str) -> str:
    """A password that is also a word, such as `postgres`, is the password only in quotes."""
    is_word = secret.isalpha() and secret.islower() and len(secret) <= _LONGEST_WORD
    return f"(?<=['\"`]){re.escape(secret)}(?=['\"`])" if is_word else re.escape(secret)


def _text_slots(top: list[Any]) -> tuple[Slots, Slots]:
    """Where the texts are: prose, and paths."""
    prose: Slots = []
    paths: Slots = []
    pending: list[tuple[Any, Slots]] = [(top, prose)]
    for holder, usual in pending:
        for key, value in holder.items() if type(holder) is dict else enumerate(holder):
            if key in _LEFT_ALONE:
                continue
            slots = paths if key in _PATHS else usual
            if type(value) is str:
                slots.append((holder, key))
            elif type(value) in (dict, list):
                pending.append((value, slots if type(value) is list else prose))
    return prose, paths
