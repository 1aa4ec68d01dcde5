"""What a file header says: names, status and kind."""

import os
import re
from typing import Literal

from bug_hunter.core.diffs.model import Status

_FIELD = re.compile(
    rb"^(diff --git|---|\+\+\+|(?:rename|copy) (?:from|to)|(?:new|deleted) file mode) ([^\r\n]*)",
    re.MULTILINE,
)
_MODE = re.compile(rb"^(?:index \S+|new mode|(?:new|deleted) file mode) (1[26])0000", re.MULTILINE)
_BINARY_NAMES = re.compile(rb"Binary files (.+) and (.+) differ")
_USUAL_PREFIX = re.compile(r"^[abciow12]/")
# An escape that git writes. Any other backslash stands for itself.
_ESCAPE = rb'(\\(?:[abfnrtv"\\]|[0-3][0-7]{2}))|\\'
_NO_FILE = "/dev/null"
_LONGEST_PATH = 4096


def names_and_status(header: bytes) -> tuple[str, str, Status]:
    """The old path, the new path and what happened. A missing side has the other's path."""
    fields = dict(_FIELD.findall(header))
    for verb, status in ((b"rename", "renamed"), (b"copy", "copied")):
        if verb + b" from" in fields and verb + b" to" in fields:
            return _name(fields[verb + b" from"]), _name(fields[verb + b" to"]), status  # type: ignore[return-value]
    if binary := _BINARY_NAMES.search(header):
        fields[b"---"], fields[b"+++"] = binary.groups()
    old, new = (_name(fields.get(side, b"")) for side in (b"---", b"+++"))
    path = _git_path(fields.get(b"diff --git", b"")) or _plain_path(old, new)
    if b"new file mode" in fields or old == _NO_FILE:
        return path, path, "added"
    if b"deleted file mode" in fields or new == _NO_FILE:
        return path, path, "deleted"
    return path, path, "modified"


def kind_of(header: bytes) -> Literal["text", "binary", "symlink", "submodule"]:
    if mode := _MODE.search(header):
        return "symlink" if mode[1] == b"12" else "submodule"
    last_line = header.rstrip().rpartition(b"\n")[2]
    return "binary" if last_line.startswith((b"GIT binary patch", b"Binary files ")) else "text"


def quoted(path: str) -> str:
    """A name as it can stand in a header."""
    name = os.fsencode(path)
    escaped = re.sub(rb'[^!-~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], name).decode()
    return path if escaped == path else f'"{escaped}"'


def _name(field: bytes) -> str:
    name = field.partition(b"\t")[0]
    if name.startswith(b'"') and name.endswith(b'"'):  # git quotes as C does
        escaped = re.sub(_ESCAPE, lambda found: found[1] or rb"\\", name[1:-1])
        name = escaped.decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def _git_path(both: bytes) -> str | None:
    """`diff --git` gives one path twice, so with spaces in it only one split can be right."""
    for space in re.finditer(b" ", both[:_LONGEST_PATH]):
        if path := _common_path(_name(both[: space.start()]), _name(both[space.end() :])):
            return path
    return None


def _common_path(old: str, new: str) -> str | None:
    if old == new:
        return old
    tail = new.partition("/")[2]
    return tail if tail and old.partition("/")[2] == tail else None


def _plain_path(old: str, new: str) -> str:
    old, new = old.rstrip(), new.rstrip()
    name = _common_path(old, new) or _USUAL_PREFIX.sub("", old if new == _NO_FILE else new)
    return name.removeprefix("./")
