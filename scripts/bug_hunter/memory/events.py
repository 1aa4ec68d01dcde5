"""The events that the memory stores. An event never changes, and its id is a hash of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Literal

from bug_hunter.core import json_text

# kind       node                     subject      meaning
# snapshot   -                        its key      the code was in this state
# move       the old id               the new id   a function was renamed or moved
# run        -                        run id       tests ran
# failure    innermost project frame  test id      a test failed
# pressure   a suspect                run id       the failures of a run made it a suspect
# relief     a suspect                run id       passing tests of a later run executed it
# pass       -                        test id      a failing test stopped failing: how, and where
# flake      -                        test id      a test gave both outcomes on the same code
# fix        what changed, and -      run id       tests that failed pass after this change
# review     -                        review id    a change was reviewed
# finding    the code it is about     fingerprint  a review reported it
# decision   the finding's node       its origin   the user accepted or dismissed a finding
# tally      -                        the branch   what a review cost, blocked and left open
Kind = Literal[
    "snapshot",
    "move",
    "run",
    "failure",
    "pressure",
    "relief",
    "pass",
    "flake",
    "fix",
    "review",
    "finding",
    "decision",
    "tally",
]
NODE_KINDS: tuple[Kind, ...] = ("failure", "pressure", "fix", "finding", "decision")  # a world line
Row = tuple[Kind, float, str, str, str, int]  # an event as it is stored
DAY = 86_400.0
_DIGEST_BYTES = 12


@dataclass(frozen=True, slots=True)
class Event:
    kind: Kind
    time: float  # seconds since the epoch
    node: str = ""
    subject: str = ""
    data: Mapping[str, Any] = field(default_factory=dict)
    count: int = 1  # how many tests it stands for

    def row(self) -> Row:
        text = encode(self.data).decode()
        return self.kind, float(self.time), self.node, self.subject, text, self.count


def identity(row: Row) -> bytes:
    """An event's id, which is also its checksum."""
    return blake2b("\0".join(map(str, row)).encode(), digest_size=_DIGEST_BYTES).digest()


def encode(value: object) -> bytes:
    return json_text.dumps(value, sort_keys=True)


def digest(value: object) -> bytes:
    return blake2b(encode(value), digest_size=_DIGEST_BYTES).digest()


def safe_ids(ids: Sequence[str]) -> dict[str, str]:
    """Each id as it may be stored. A short hash keeps redacted ids apart."""
    from bug_hunter.redaction import redact_many  # reading the memory needs no redaction

    return {
        test: text if text == test else f"{text} {digest(test).hex()[:4]}"
        for test, text in zip(ids, redact_many(list(ids)), strict=True)
    }
