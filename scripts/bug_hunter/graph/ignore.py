"""`.gitignore` for folders that are no git repository."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple


class _Rule(NamedTuple):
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
        return _fits(self.segments, path.removeprefix(self.folder).split("/"))


def _fits(segments: list[str], names: list[str]) -> bool:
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
