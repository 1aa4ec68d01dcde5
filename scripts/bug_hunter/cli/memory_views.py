"""What the commands that use the memory share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from bug_hunter.cli.arguments import add_input, add_output, add_repo
from bug_hunter.core import artifacts, git
from bug_hunter.core.files import write_text
from bug_hunter.core.state import STATE_FOLDER
from bug_hunter.core.terminal import Terminal

Result = TypeVar("Result", bound=Mapping[str, object])
_PROJECT_FILES = (
    *(STATE_FOLDER, "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini"),
    *("package.json", "go.mod", "Cargo.toml", "pom.xml"),
)
_INNER_FOLDERS = ("src", "test", "tests")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def configure_reranking(parser: ArgumentParser) -> None:
    add_input(parser, "a verdict")
    add_output(parser, "the re-ranked verdict")
    add_repo(parser)


def project_of(args: Namespace) -> Path:
    if args.repo:
        return git.checkout_at(args.repo)
    return git.top_level(Path.cwd()) or _project_around(Path.cwd().resolve())


def _project_around(here: Path) -> Path:
    """Without git, a package or a folder of tests belongs to the project that holds it."""
    for folder in (here, *here.parents):
        if any((folder / name).exists() for name in _PROJECT_FILES):
            return folder
        parts = {folder.name, folder.parent.name}
        if parts.isdisjoint(_INNER_FOLDERS) and not (folder / "__init__.py").exists():
            break
    return here


def show(args: Namespace, result: Result, render: Callable[[Result, Terminal], str]) -> None:
    if args.json:
        artifacts.save(None, result)
    else:
        write_text(None, render(result, Terminal(sys.stdout)))
