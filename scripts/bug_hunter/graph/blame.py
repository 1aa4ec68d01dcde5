"""Which commits changed which functions of a file.

Like `git log -L`, it carries each function's lines back through the patches, but for all the
functions at once. Only a version that no patch leads to, such as one side of a merge, is parsed.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import git
from bug_hunter.graph.commits import OFFLINE
from bug_hunter.graph.records import facts_of

MAX_COMMITS_PER_FILE = 60
MAX_PARSED_VERSIONS = 8
_LANDMARK = re.compile(
    rb"\n(?:(?P<commit>[0-9a-f]{40,64})(?=\n)"
    rb"|index (?P<old>\w+)\.\.(?P<new>\w+)"
    rb"|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)"
)


class _Hunk(NamedTuple):
    """Line ranges that leave out their ends."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class _Patch(NamedTuple):
    commit: str
    old_blob: str
    new_blob: str
    hunks: list[_Hunk]


class _Span(NamedTuple):
    name: str
    start: int
    end: int


def commits_by_function(root: Path, paths: list[str], commits: list[str]) -> dict[str, list[str]]:
    """`paths` are the file's name and its former names. `commits` come newest first."""
    changed: dict[str, list[str]] = {}
    versions: dict[str, list[_Span]] = {}
    parses_left = MAX_PARSED_VERSIONS
    for patch in _patches(root, paths, commits[:MAX_COMMITS_PER_FILE]):
        if patch.new_blob not in versions and parses_left:
            parses_left -= 1
            versions[patch.new_blob] = _parsed(root, paths[0], patch.new_blob)
        if (spans := versions.get(patch.new_blob)) is None:
            continue
        for name in {span.name for span in spans if _touches(patch.hunks, span)}:
            changed.setdefault(name, []).append(patch.commit)
        earlier = (_before(patch.hunks, span) for span in spans)
        versions.setdefault(patch.old_blob, [span for span in earlier if span.start <= span.end])
    return changed


def _patches(root: Path, paths: list[str], commits: list[str]) -> Iterator[_Patch]:
    options = ("--stdin", "--root", "-r", "-M", "-U0", "--full-index", "--no-ext-diff")
    request = "".join(f"{commit}\n" for commit in commits).encode()
    output = git.git(root, "diff-tree", *options, "--", *paths, stdin=request, env=OFFLINE)
    patches: list[_Patch] = []
    commit = ""
    for found in _LANDMARK.finditer(b"\n" + output):
        if found["commit"]:
            commit = found["commit"].decode()
        elif found["old"]:
            patches.append(_Patch(commit, found["old"].decode(), found["new"].decode(), []))
        else:
            patches[-1].hunks.append(
                _Hunk(*_range(*found.group(4, 5)), *_range(*found.group(6, 7)))
            )
    return (patch for patch in patches if patch.new_blob.strip("0"))


def _range(start: bytes, length: bytes | None) -> tuple[int, int]:
    count = 1 if length is None else int(length)
    first = int(start) + (count == 0)  # git names the line before an empty range
    return first, first + count


def _parsed(root: Path, path: str, blob: str) -> list[_Span]:
    source = git.read_blobs(root, [blob], env=OFFLINE).get(blob, b"")
    return [_Span(s.name, s.start, s.end) for s in facts_of(path, source).symbols if s.name]


def _touches(hunks: list[_Hunk], span: _Span) -> bool:
    hunk = _last_starting_by(hunks, span.end)
    return hunk.new_end > span.start


def _before(hunks: list[_Hunk], span: _Span) -> _Span:
    first, last = _last_starting_by(hunks, span.start), _last_starting_by(hunks, span.end)
    start = first.old_start
    if first.new_end <= span.start:
        start = span.start + first.old_end - first.new_end
    end = span.end + last.old_end - last.new_end if last.new_end <= span.end else last.old_end - 1
    return _Span(span.name, start, end)


def _last_starting_by(hunks: list[_Hunk], line: int) -> _Hunk:
    count = bisect_right(hunks, line, key=lambda hunk: hunk.new_start)
    return hunks[count - 1] if count else _Hunk(0, 0, 0, 0)
