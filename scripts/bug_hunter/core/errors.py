"""Expected errors, and the exit status of every command."""

from collections.abc import Sequence
from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    CRASH = 1
    BAD_INPUT = 2
    GATE_FAILED = 3
    INCOMPLETE = 4
    INTERRUPTED = 130


class BugHunterError(Exception):
    """Something the user can act on. It is shown without a traceback."""

    exit_code = ExitCode.BAD_INPUT

    def __init__(self, message: str, *, problems: Sequence[str] = (), remedy: str = "") -> None:
        lines = [message, *(f"  - {problem}" for problem in problems), remedy]
        super().__init__("\n".join(filter(None, lines)))


class InputError(BugHunterError):
    """Bad input or usage. The message names the file and the place."""


class IncompleteError(BugHunterError):
    """Work that was asked for could not be done, such as a reviewer that crashed."""

    exit_code = ExitCode.INCOMPLETE
