"""Keeping the files that `begin` creates out of `git status`, commits and reviews."""

import re
from collections.abc import Iterable
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.integrations.begin.parts import TAG, File
from bug_hunter.integrations.begin.plan import Plan


def hide_created(plan: Plan) -> None:
    names = [plan.name_of(each.path) for each in plan.changes if each.action == "created"]
    if names and (path := _exclude_file(plan)):
        plan.add(path, lambda file: "".join(map(_entry, names)) + _without(file, names))
        # First, since a second run would not know what one that was cut short had created.
        plan.changes.sort(key=lambda change: change.path != path)


def show_again(plan: Plan, names: Iterable[str]) -> None:
    if path := _exclude_file(plan):
        plan.remove(path, lambda file: _without(file, names))


def _entry(name: str) -> str:
    """A comment cannot share a pattern's line."""
    return f"{TAG}\n/{name}\n"


def _without(file: File, names: Iterable[str]) -> str:
    ours = "|".join(re.escape(_entry(name)) for name in names)
    return re.sub(ours, "", file.text)


def _exclude_file(plan: Plan) -> Path | None:
    """This clone's own ignore rules. One that is a link may serve other repositories too."""
    found = git.ask(plan.root, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
    return Path(found) if found and not plan.link_in(Path(found)) else None
