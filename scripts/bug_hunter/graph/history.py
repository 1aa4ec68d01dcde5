"""The history of functions, asked of git one file at a time and then remembered."""

from functools import cached_property

import orjson

from bug_hunter.core.git import GitError
from bug_hunter.graph import cache
from bug_hunter.graph.blame import commits_by_function
from bug_hunter.graph.commits import Commit, Log

_CACHE = "functions"


class FunctionLog:
    def __init__(self, log: Log) -> None:
        self.log = log

    def commits_of(self, file: str, name: str) -> list[Commit]:
        commits = self.log.commits_of(file)
        if all(commit.is_first for commit in commits):
            return commits
        try:
            own = self._by_function(file, [commit.hash for commit in commits]).get(name, ())
        except GitError:  # a partial clone lacks the patches
            return commits
        return [commit for commit in commits if commit.hash in own]

    def _by_function(self, file: str, hashes: list[str]) -> dict[str, list[str]]:
        key = f"{hashes[0]} {len(hashes)}"
        if self._known.get(file, ("",))[0] != key:
            former = [old for old, new in self.log.renames.items() if new == file]
            self._known[file] = key, commits_by_function(self.log.root, [file, *former], hashes)
            cache.save(self.log.root, _CACHE, orjson.dumps(self._known))
        return self._known[file][1]

    @cached_property
    def _known(self) -> dict[str, tuple[str, dict[str, list[str]]]]:
        return dict(orjson.loads(cache.load(self.log.root, _CACHE) or b"{}"))
