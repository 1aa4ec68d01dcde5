"""Tests as people name them: a file, or `file::name`."""

import re
from pathlib import Path
from typing import NamedTuple

from bug_hunter.languages import language_of
from bug_hunter.languages.syntax import ancestors, descendants, field, parse_tree, text_of
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.results import TestResult, title_of

_SEPARATOR = re.compile(r"::| [>›] |[./\s]+")
_FUNCTIONS = ("function_definition", "function_item")
_GROUPS = ("class_definition", "mod_item")


class Choice(NamedTuple):
    file: str
    name: str = ""  # empty for all the tests of the file

    @classmethod
    def parse(cls, test: str) -> "Choice":
        file, _, name = test.strip().partition("::")
        return cls(file.removeprefix("./"), name)

    def __str__(self) -> str:
        return f"{self.file}::{self.name}" if self.name else self.file


def is_named(result: TestResult, test: str) -> bool:
    """Whether `test` means this result: its file, its name, or a group or table that it is in.

    A name may leave out the classes, suites or modules around the test.
    """
    file, name = Choice.parse(test)
    place, _, title = title_of(result.id).partition("::")
    if result.id == test or (not name and file in (place, result.file)):
        return True
    if name and result.file and file not in (place, result.file):
        return False
    return _holds(title, name or file)


def name_to_run(result: TestResult) -> str:
    """The name that chooses this test. It is empty if the runner does not say where the test is."""
    if not result.file:
        return ""
    title = title_of(result.id)
    is_own = title.startswith(result.file)
    return title if is_own else f"{result.file}::{title.partition('::')[2] or title}"


def _holds(title: str, name: str) -> bool:
    """Runners join the parts of a name in their own ways, and Go turns spaces into `_`."""
    parts = "(?:::| > |[./_ ])+".join(map(re.escape, _SEPARATOR.split(name)))
    return re.search(rf"(?:^|::| > |/){parts}(?:$|::| > |[/\[]| \()", title) is not None


def qualified(folder: Path, choice: Choice) -> list[Choice]:
    """A bare function of Python or Rust, with the classes or modules around each of that name."""
    name, bracket, parameters = choice.name.partition("[")
    language, source = language_of(choice.file), read_inside(folder, choice.file)
    if not (language and source and name.isidentifier()):
        return [choice]
    paths = [
        [text_of(field(up, "name")) for up in ancestors(node) if up.type in _GROUPS][::-1]
        for node in descendants(parse_tree(language, source), stop_at=_FUNCTIONS)
        if node.type in _FUNCTIONS and text_of(field(node, "name")) == name
    ]
    names = ["::".join([*path, name]) + bracket + parameters for path in paths]
    return [choice._replace(name=each) for each in ([] if [] in paths else names)] or [choice]
