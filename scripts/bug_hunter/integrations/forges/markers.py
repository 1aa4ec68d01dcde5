"""The hidden marker in each of our comments, which stores its findings on the pull request."""

import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

from bug_hunter.core import artifacts, json_text, schemas
from bug_hunter.feedback.resolution import FileState
from bug_hunter.findings.identity import FindingRecord
from bug_hunter.reviewers.models.open_findings import Claim

Kind = Literal["finding", "summary"]

_MARKER = re.compile(r"<!-- bug-hunter:([A-Za-z0-9+/=]+) -->\s*")
_MOST_UNPACKED_BYTES = 4 << 20


class Fixed(TypedDict):
    commit: str
    timestamp: str


class Post(TypedDict):
    """A finding on a pull request. schemas/comment_marker.json describes it."""

    id: str
    finding: FindingRecord
    file: FileState
    claim: NotRequired[Claim]
    dismissed: NotRequired[bool]  # when last published, so that a deleted answer is noticed
    fixed: NotRequired[Fixed]


def marked(kind: Kind, posts: Sequence[Post], text: str) -> str:
    data = {"schema_version": artifacts.SCHEMA_VERSION, "kind": kind, "posts": posts}
    packed = b64encode(zlib.compress(json_text.dumps(data, sort_keys=True)))
    return f"<!-- bug-hunter:{packed.decode()} -->\n\n{text.strip()}"


def posts_in(body: str, kind: Kind) -> list[Post] | None:
    """A marker counts only at the very start, where a finding's text cannot forge one."""
    if not (found := _MARKER.match(body)):
        return None
    try:
        packed = b64decode(found[1])
        data = json_text.loads(zlib.decompressobj().decompress(packed, _MOST_UNPACKED_BYTES))
    except (ValueError, zlib.error):  # somebody edited it, so it is no longer ours
        return None
    artifacts.check_version(data, "a comment on the pull request")
    if schemas.problems(data, "comment_marker") or data["kind"] != kind:
        return None
    posts: list[Post] = data["posts"]
    return posts


def is_marked(body: str) -> bool:
    return _MARKER.match(body) is not None


def unmarked(body: str) -> str:
    return _MARKER.sub("", body, count=1)
