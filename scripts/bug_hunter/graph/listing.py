"""Which files belong to a project."""

import os
import re
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.core import git
from bug_hunter.core.state import STATE_FOLDER
from bug_hunter.redaction import masked_paths

_ALWAYS_IGNORED = (
    ".git",
    ".hg",
    ".svn",
    STATE_FOLDER,
    "node_modules",
    "__pycache__",
    "site-packages",
)
# bug-hunter, installed in the project as an agent's skill
_OWN_COPIES = tuple(f".{a}/skills/bug-hunter/" for a in ("agents", "claude", "codex", "cursor"))
_ENVIRONMENT_MARKER = "pyvenv.cfg"
_UNDECODABLE = re.compile("[\ud800-\udfff]")
# A file this fresh could be edited again without its times changing. FAT ticks every 2 s.
SETTLING_NS = 2_000_000_000


class _Rule(NamedTuple):
    """A line of a .gitignore file. pathspec's regular expressions can take minutes on `*a*a*a…`."""

    folder: str
    segments: list[str]
    anchored: bool
    folders_only: bool
    negated: bool

    def matches(self, path: str, is_folder: bool) -> bool:
        if self.folders_only and not is_folder:
            return False
        if not self.anchored:
            return fnmatchcase(path.rpartition("/")[2], self.segments[0])
        return _segments_match(self.segments, path.removeprefix(self.folder).split("/"))


def _segments_match(segments: list[str], names: list[str]) -> bool:
    reached = {0}  # how many names the segments so far can account for
    for index, segment in enumerate(segments, 1):
        if segment == "**" and reached:
            reached = set(range(min(reached) + (index == len(segments)), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], segment)}
    return len(names) in reached


def _rule(folder: str, line: str) -> _Rule:
    pattern = line.removeprefix("!").removeprefix("\\").replace("[^", "[!").replace("\\ ", " ")
    segments = pattern.strip("/").split("/")
    return _Rule(folder, segments, "/" in pattern[:-1], pattern.endswith("/"), line[0] == "!")


@dataclass(frozen=True)
class IgnoreRules:
    rules: tuple[_Rule, ...] = ()  # the one that wins comes first

    def extended(self, folder: str, content: bytes) -> "IgnoreRules":
        lines = map(str.rstrip, content.decode("utf-8-sig", errors="replace").splitlines())
        own = [_rule(folder, line) for line in lines if line and not line.startswith("#")]
        return IgnoreRules((*reversed(own), *self.rules))

    def ignores(self, path: str, is_folder: bool) -> bool:
        for rule in self.rules:
            if rule.matches(path, is_folder):
                return not rule.negated
        return False


def stamps(root: Path) -> dict[str, str]:
    """Each regular file neither ignored nor encrypted, with a stamp that changes when it does.

    The stamp starts with the size. It is no more than that if the file is too fresh to tell.
    """
    settled = time.time_ns() - SETTLING_NS
    prefix, found = f"{root}/", {}
    paths = set(_from_git(root) or _walk(prefix)) - encrypted_files(root)
    masked = masked_paths(paths)
    for path in sorted(paths):
        try:
            info = os.lstat(prefix + path)
        except OSError:  # deleted, though git still lists it
            continue
        if path.startswith(_OWN_COPIES):
            continue
        if stat.S_ISREG(info.st_mode) and (path.isascii() or not _UNDECODABLE.search(path)):
            size, changed, written = info.st_size, info.st_ctime_ns, info.st_mtime_ns
            is_fresh = changed > settled or written > settled
            stamp = str(size) if is_fresh else f"{size} {changed} {written} {info.st_ino}"
            found[masked.get(path, path)] = stamp
    return found


def size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0])


def is_reliable(stamp: str) -> bool:
    """Whether an equal stamp proves equal content."""
    return " " in stamp


def _from_git(root: Path) -> list[str]:
    excluded = [f"--exclude={name}" for name in _ALWAYS_IGNORED]
    try:
        paths = git.paths(root, "ls-files", "-z", "-co", "--exclude-standard", *excluded)
    except git.GitError:
        return []
    marker = f"/{_ENVIRONMENT_MARKER}"
    environments = tuple(p.removesuffix(_ENVIRONMENT_MARKER) for p in paths if p.endswith(marker))
    return [path for path in paths if not path.startswith(environments)]


def _walk(prefix: str) -> Iterator[str]:
    pending = [("", IgnoreRules())]
    while pending:
        folder, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(prefix + folder)}
            if (own := entries.get(".gitignore")) and own.is_file(follow_symlinks=False):
                rules = rules.extended(folder, Path(own.path).read_bytes())
        except OSError:  # git, too, passes over a folder that it may not read
            continue
        if folder and _ENVIRONMENT_MARKER in entries:
            continue
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if name in _ALWAYS_IGNORED or rules.ignores(folder + name, is_folder):
                continue
            if is_folder:
                pending.append((f"{folder}{name}/", rules))
            else:
                yield folder + name
