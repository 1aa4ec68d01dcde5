"""Masking the secrets in texts and JSON data, both by their look and by their known value."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from bug_hunter.redaction import MASK, masked_paths, redact_many, redact_text

SHORTEST_CREDENTIAL = 8  # masking `admin` or `test` everywhere would garble the text
_LONGEST_WORD = 12
# The fields of a finding that other tools match on, or whose values the schema fixes.
_FIXED_FIELDS = frozenset(
    ["type", "severity", "agent", "name", "rule", "id", "fingerprint", "snippet"]
)
_PATH_FIELDS = frozenset(["file", "files", "missed"])

_Value = TypeVar("_Value")
_Slots = list[tuple[Any, Any]]  # a list or a dict, and the index or key of a text in it


def credentials_in(variables: Iterable[str]) -> list[str]:
    """The values of these environment variables, without those that are too short to mask."""
    values = (os.environ.get(name, "").strip() for name in variables)
    return [value for value in values if len(value) >= SHORTEST_CREDENTIAL]


def scrubbed(
    value: _Value, known: Collection[str] = (), *, credentials: Collection[str] = (), path: str = ""
) -> _Value:
    """A copy of a text or of JSON data, with MASK for each secret. It can be encoded as UTF-8.

    `known` are secrets that were found in files. `credentials` are ours, and are masked even inside
    a word or a URL. `path` names the file that a text came from.
    """

    def clean(text: str) -> str:
        (text,) = without(known, [text], credentials)
        return redact_text(text.encode(errors="replace").decode(), path)

    return map_texts(value, clean)


def map_texts(value: _Value, change: Callable[[str], str], keep: Collection[str] = ()) -> _Value:
    """A copy of JSON data with each text changed, except the texts of the fields in `keep`."""
    top = [value]
    for holder, key in _text_slots(top, copy=True)[0]:
        if key not in keep:
            holder[key] = change(holder[key])
    return top[0]


def scrub(records: list[Any], secrets: Collection[str] = ()) -> None:
    """Mask the secrets in findings and records like them, in place, with one search through all."""
    prose, paths = _text_slots(records, skipped=_FIXED_FIELDS, path_fields=_PATH_FIELDS)
    if masked := masked_paths({holder[key] for holder, key in paths}):
        for holder, key in paths:
            holder[key] = masked.get(holder[key], holder[key])
    texts = [holder[key] for holder, key in prose]
    for (holder, key), text in zip(prose, redact_many(without(secrets, texts)), strict=True):
        holder[key] = text


def without(
    known: Collection[str], texts: list[str], credentials: Collection[str] = ()
) -> list[str]:
    """The texts with MASK for the given values only. See `scrubbed` for the two kinds."""
    everything = "\n".join(texts) if known or credentials else ""
    patterns = {secret: _pattern(secret) for secret in known if secret in everything}
    for secret in filter(None, credentials):
        forms = secret, quote(os.fsencode(secret), safe=""), quote_plus(os.fsencode(secret))
        patterns |= {form: re.escape(form) for form in forms if form in everything}
    if not patterns:
        return texts
    longest_first = sorted(patterns, key=len, reverse=True)
    pattern = re.compile("|".join(patterns[secret] for secret in longest_first))
    return [pattern.sub(MASK, text) for text in texts]


def _pattern(secret: str) -> str:
    """A password that is also a word, such as `postgres`, is masked only in quotes."""
    is_word = secret.isalpha() and secret.islower() and len(secret) <= _LONGEST_WORD
    return f"(?<=['\"`]){re.escape(secret)}(?=['\"`])" if is_word else re.escape(secret)


def _text_slots(
    top: list[Any],
    *,
    skipped: Collection[str] = (),
    path_fields: Collection[str] = (),
    copy: bool = False,
) -> tuple[_Slots, _Slots]:
    """Where the prose and the paths are. With `copy`, all that `top` holds is copied on the way."""
    prose: _Slots = []
    paths: _Slots = []
    pending: list[tuple[Any, _Slots]] = [(top, prose)]
    for holder, inherited in pending:
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if key in skipped:
                continue
            slots = paths if key in path_fields else inherited
            if isinstance(value, str):
                slots.append((holder, key))
            elif isinstance(value, dict):
                holder[key] = value = dict(value) if copy else value
                pending.append((value, prose))
            elif isinstance(value, list) or (copy and isinstance(value, tuple)):
                holder[key] = value = list(value) if copy else value
                pending.append((value, slots))
    return prose, paths
