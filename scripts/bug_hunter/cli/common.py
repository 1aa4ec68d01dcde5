"""What several commands share: finding the project, and printing a result."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from bug_hunter.core import artifacts, git
from bug_hunter.core.files import write_text
from bug_hunter.core.state import STATE_FOLDER
from bug_hunter.core.terminal import Terminal
from bug_hunter.stages.arguments import folder

Result = TypeVar("Result", bound=Mapping[str, object])
_PROJECT_FILES = (
    *(STATE_FOLDER, "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini"),
    *("package.json", "go.mod", "Cargo.toml", "pom.xml"),
)
_INNER_FOLDERS = ("src", "test", "tests")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_last_review(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo", type=folder, metavar="DIR", help="the project (default: the one last reviewed)")
    add("--out-dir", type=Path, metavar="DIR", help="the review's artifacts (default: the last)")


def project_of(args: Namespace) -> Path:
    if args.repo:
        return git.checkout_at(args.repo)
    return git.top_level(Path.cwd()) or _project_around(Path.cwd().resolve())


def _project_around(here: Path) -> Path:
    """Without git, a package or a folder of tests belongs to the project that holds it."""
    for each in (here, *here.parents):
        if any((each / name).exists() for name in _PROJECT_FILES):
            return each
        parts = {each.name, each.parent.name}
        if parts.isdisjoint(_INNER_FOLDERS) and not (each / "__init__.py").exists():
            break
    return here


def show(args: Namespace, result: Result, render: Callable[[Result, Terminal], str]) -> None:
    if args.json:
        artifacts.save(None, result)
    else:
        write_text(None, render(result, Terminal(sys.stdout)))
