"""What git's log says about each file."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from bug_hunter.core import git
from bug_hunter.core.redaction import masked_paths
from bug_hunter.graph import cache
from bug_hunter.graph.model import History

MAX_COMMITS = 1000
MAX_CO_CHANGED_FILES = 30  # a larger commit is a sweep, which says nothing about coupling
OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}  # partial clones would fetch
_CACHE = "commits"
_FIX = re.compile(
    r"\b(fix(e[sd]|ing)?|bug(fix)?|hotfix|regression|crash(es)?|revert)\b|修复|修正", re.IGNORECASE
)
_COSMETIC = re.compile(
    r"^(docs?|style|chore|ci|build|tests?|feat|refactor)[(:!]"
    r"|\b(typos?|spelling|lint(er|ing)?|formatting|docs?|docstrings?|comments?|changelog|typing)\b",
    re.IGNORECASE,
)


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

    def co_changed(self, file: str) -> dict[str, int]:
        together = (self._files[index] for index in self.touched.get(file, ()))
        counts = Counter(
            f for files in together if len(files) <= MAX_CO_CHANGED_FILES for f in files
        )
        del counts[file]
        return dict(counts.most_common())

    @cached_property
    def _files(self) -> list[list[str]]:
        files: list[list[str]] = [[] for _ in self.commits]
        for file, indexes in self.touched.items():
            for index in indexes:
                files[index].append(file)
        return files


def _load(root: Path) -> dict[str, Any]:
    # Deepening a shallow clone changes its history but not its head.
    where = git.ask(root, "rev-parse", "HEAD", "--show-prefix", "--git-path", "shallow")
    if where is None:
        return _parse(b"")
    shallow = root / where.rpartition("\n")[2]
    key = os.fsencode(f"{where} {shallow.exists() and shallow.stat().st_mtime_ns}\0")
    stored = cache.load(root, _CACHE)
    if stored and stored.startswith(key):
        return dict(orjson.loads(stored[len(key) :]))
    log = _parse(_run_log(root))
    cache.save(root, _CACHE, key + orjson.dumps(log))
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
