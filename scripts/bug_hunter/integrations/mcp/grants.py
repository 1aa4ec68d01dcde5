"""What the user allowed when starting the server. No tool argument can add to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core.errors import InputError
from bug_hunter.stages.review import DEFAULT_TEST_SECONDS

NO_NUL = r"^[^\x00]*$"  # for an argument that reaches git or the file system


@dataclass(frozen=True)
class Grants:
    root: Path
    reviewers: Sequence[str] = ()
    test_command: str | None = None
    trust_config: bool = False
    prove: bool = False
    test_timeout: float = DEFAULT_TEST_SECONDS
    disposable_machine: bool = False

    def file(self, name: str) -> Path:
        """A file that a tool argument names. It must lie in the project."""
        path = self.root if "\0" in name else (self.root / name).resolve()
        if not (path.is_relative_to(self.root) and path.is_file()):
            raise InputError(f"{name!r} is not a file in {self.root}")
        return path


class Tool(NamedTuple):
    """The function's name, docstring, arguments and return type are what the agent sees."""

    function: Callable[..., object]
    read_only: bool = False
