"""Starting the recorder in a test command, and reading what it sent."""

import os
import shlex
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.processes import scratch_folder
from bug_hunter.testing.injected.bug_hunter_recorder import channel, settings
from bug_hunter.testing.recorded_run import assemble
from bug_hunter.testing.results import TestRun

SECONDS_VARIABLE = "BUG_HUNTER_TRACE_SECONDS"
MAX_SECONDS = 86_400
_STDERR = 2


class Recorder:
    """Receives events in a private folder. It can serve several commands."""

    def __init__(self, root: Path, folder: Path, options: Mapping[str, int]) -> None:
        self._folder, self._started, self._key = folder, time.time(), os.urandom(16).hex()
        self._settings = {"root": str(root), "folder": str(folder), "key": self._key, **options}

    def inject(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The environment in which pytest loads the recorder."""
        return settings.inject(environment, self._settings)

    @property
    def event_files(self) -> list[Path]:
        """One for each pytest process that loaded it."""
        return sorted(self._folder.glob(f"*{channel.SUFFIX}"))

    def read(self, status: int) -> TestRun:
        sessions = [list(channel.read(file, self._key)) for file in self.event_files]
        return assemble(sessions, self._started, status)


@contextmanager
def start_recorder(root: Path, **options: int) -> Iterator[Recorder]:
    with scratch_folder() as folder:
        yield Recorder(root.absolute(), folder, options)


def record(root: Path, command: Sequence[str]) -> TestRun:
    """Run `command`, which starts pytest, with its output on stderr.

    After a failure, tests are run again with tracing.
    """
    if not command:
        raise InputError("no test command was given", remedy="Try: scan -- python -m pytest")
    with start_recorder(root, **_budget()) as recorder:
        status = _run(root, command, recorder.inject(os.environ))
        if recorder.event_files:
            return recorder.read(status)
    raise IncompleteError(
        f"nothing was recorded: `{shlex.join(command[:3])}` exited with status {status}"
        " before a pytest session started with the recorder in it",
        remedy="Read its output above. The command must run pytest and pass on PYTHONPATH,"
        f" PYTEST_PLUGINS and {settings.VARIABLE}. For other test runners, use --junit FILE.",
    )


def _budget() -> dict[str, int]:
    """The user's own limit for the second run, if any."""
    text = os.environ.get(SECONDS_VARIABLE, "").strip()
    if text and not (text.isdecimal() and float(text) <= MAX_SECONDS):
        raise InputError(f"{SECONDS_VARIABLE} must be a whole number from 0 to {MAX_SECONDS}")
    return {"seconds": int(text)} if text else {}


def _run(root: Path, command: Sequence[str], environment: Mapping[str, str]) -> int:
    # `env PYTHONPATH=src pytest` would put the recorder out of reach.
    words = [
        f"{word}{os.pathsep}{settings.FOLDER}" if word.startswith("PYTHONPATH=") else word
        for word in command
    ]
    folder = None if Path.cwd().is_relative_to(root.resolve()) else root
    try:  # Not `processes.run`: the command keeps the terminal, for its output and a debugger.
        return subprocess.call(words, cwd=folder, env=environment, stdout=_STDERR)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from error
