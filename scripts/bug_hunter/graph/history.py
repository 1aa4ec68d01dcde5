"""What git's log says about each file and each function.

Like `git log -L`, it carries each function's lines back through the patches, but for all the
functions at once. Only a version that no patch leads to, such as one side of a merge, is parsed.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.core import git, json_text
from bug_hunter.core.errors import InputError
from bug_hunter.graph import cache
from bug_hunter.graph.model import History
from bug_hunter.graph.records import facts_of
from bug_hunter.redaction import masked_paths

MAX_COMMITS = 1000
OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}  # partial clones would fetch
_COMMITS_CACHE = "commits"
_FIX = re.compile(
    r"\b(fix(e[sd]|ing)?|bug(fix)?|hotfix|regression|crash(es)?|revert)\b|修复|修正", re.IGNORECASE
)
_COSMETIC = re.compile(
    r"^(docs?|style|chore|ci|build|tests?|feat|refactor)[(:!]"
    r"|\b(typos?|spelling|lint(er|ing)?|formatting|docs?|docstrings?|comments?|changelog|typing)\b",
    re.IGNORECASE,
)

MAX_COMMITS_PER_FILE = 60
MAX_PARSED_VERSIONS = 8
_COMMIT_LINE = re.compile(rb"(?m)^([0-9a-f]{40,64})\n")
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")

_FUNCTIONS_CACHE = "functions"


class Commit(NamedTuple):
    """Its subject is not kept, because it may hold a secret."""

    hash: str
    is_fix: bool
    is_first: bool  # it has no parent, or a shallow clone ends here: it seems to add everything


def is_fix(subject: str) -> bool:
    return bool(_FIX.search(subject)) and not _COSMETIC.search(subject)


def summarise(commits: list[Commit]) -> History:
    fixes = [commit for commit in commits if commit.is_fix]
    if not fixes:
        return History(len(commits))
    return History(len(commits), len(fixes), fixes[0].hash)


class Log:
    """The newest commits, with every file under the name that it has now."""

    def __init__(self, root: Path) -> None:
        self.root = root
        stored = _load(root)
        self.commits = [Commit(*commit) for commit in stored["commits"]]
        self.touched: dict[str, list[int]] = stored["touched"]  # indexes of commits, newest first
        self.renames: dict[str, str] = stored["renames"]

    def commits_of(self, file: str) -> list[Commit]:
        return [self.commits[index] for index in self.touched.get(file, ())]


def _load(root: Path) -> dict[str, Any]:
    # Deepening a shallow clone changes its history but not its head.
    where = git.ask(root, "rev-parse", "HEAD", "--show-prefix", "--git-path", "shallow")
    if where is None:
        return _parse(b"")
    shallow = root / where.rpartition("\n")[2]
    key = os.fsencode(f"{where} {shallow.exists() and shallow.stat().st_mtime_ns}\0")
    stored = cache.load(root, _COMMITS_CACHE)
    if stored and stored.startswith(key):
        return dict(json_text.loads(stored[len(key) :]))
    log = _parse(_run_log(root))
    cache.save(root, _COMMITS_CACHE, key + json_text.dumps(log))
    return log


def _run_log(root: Path) -> bytes:
    command = ["log", f"-n{MAX_COMMITS}", "--no-merges", "--relative", "--name-status", "-z"]
    command += ["--root", "--encoding=UTF-8", "--format=%x01%H %P%x02%s"]
    for renames in ("--find-renames", "--no-renames"):  # a partial clone has no blobs to compare
        with suppress(git.GitError):
            return git.git(root, *command, renames, "HEAD", "--", env=OFFLINE)
    return b""


def _parse(output: bytes) -> dict[str, Any]:
    commits: list[tuple[str, bool, bool]] = []
    touched: dict[str, list[int]] = {}
    renames: dict[str, str] = {}
    words = output.decode(errors="replace").split("\0")
    masked = masked_paths({word for word in words if not word.startswith("\x01")})
    fields: Iterator[str] = (masked.get(word, word) for word in words)
    for field in filter(None, fields):
        if field.startswith("\x01"):
            hashes, _, subject = field[1:].partition("\x02")
            commit, *parents = hashes.split()
            commits.append((commit, bool(parents) and is_fix(subject), not parents))
            continue
        old = next(fields)
        path = next(fields) if field.lstrip().startswith("R") else old
        current = renames.get(path, path)
        touched.setdefault(current, []).append(len(commits) - 1)
        if old != path:
            renames[old] = current
    return {"commits": commits, "touched": touched, "renames": renames}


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
    from bug_hunter.change.diff import NEW, OLD, parse_diff  # a warm scan reads no patch

    options = ("--stdin", "--root", "-r", "-M", "-U0", "--full-index", "--no-ext-diff")
    request = "".join(f"{commit}\n" for commit in commits).encode()
    output = git.git(root, "diff-tree", *options, "--", *paths, stdin=request, env=OFFLINE)
    parts = _COMMIT_LINE.split(output)
    for commit, diff in zip(parts[1::2], parts[2::2], strict=True):
        for file in parse_diff(diff).files:
            blobs = _BLOBS.search(file.header)  # a plain move has none
            if blobs and file.status != "deleted":
                hunks = [_Hunk(*hunk.span(OLD), *hunk.span(NEW)) for hunk in file.hunks]
                yield _Patch(commit.decode(), blobs[1].decode(), blobs[2].decode(), hunks)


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


class FunctionLog:
    def __init__(self, log: Log) -> None:
        self.log = log

    def commits_of(self, file: str, name: str) -> list[Commit]:
        commits = self.log.commits_of(file)
        if all(commit.is_first for commit in commits):
            return commits
        try:
            own = self._by_function(file, [commit.hash for commit in commits]).get(name, ())
        except InputError:  # a partial clone lacks the patches, or one is unreadable
            return commits
        return [commit for commit in commits if commit.hash in own]

    def _by_function(self, file: str, hashes: list[str]) -> dict[str, list[str]]:
        key = f"{hashes[0]} {len(hashes)}"
        if self._known.get(file, ("",))[0] != key:
            former = [old for old, new in self.log.renames.items() if new == file]
            self._known[file] = key, commits_by_function(self.log.root, [file, *former], hashes)
            cache.save(self.log.root, _FUNCTIONS_CACHE, json_text.dumps(self._known))
        return self._known[file][1]

    @cached_property
    def _known(self) -> dict[str, tuple[str, dict[str, list[str]]]]:
        return dict(json_text.loads(cache.load(self.log.root, _FUNCTIONS_CACHE) or b"{}"))
