"""Starting the recorder in a test command, and reading what it sent."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.processes import scratch_folder
from bug_hunter.testing.injected.bug_hunter_recorder import channel, settings
from bug_hunter.testing.recorded_run import Event, assemble
from bug_hunter.testing.results import TestRun

SECONDS_VARIABLE = "BUG_HUNTER_TRACE_SECONDS"
MAX_SECONDS = 86_400
_STDERR = 2
_SHIMMED = ("go", "cargo")
_SHIM = (
    f"import sys; sys.path.append({settings.FOLDER!a}); "
    "from bug_hunter_recorder.shim import main; main(*sys.argv[1:])"
)


class Recorder:
    """Receives events in a private folder. It can serve several commands."""

    def __init__(self, root: Path, folder: Path, options: Mapping[str, int]) -> None:
        self.folder, self._started, self._key = folder, time.time(), os.urandom(16).hex()
        self._settings = {"root": str(root), "folder": str(folder), "key": self._key, **options}

    def inject(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The environment in which Python's and Node's test runners load the recorder."""
        return settings.inject(environment, self._settings)

    @property
    def event_files(self) -> list[Path]:
        """One for each process that loaded it."""
        return sorted(self.folder.glob(f"*{channel.SUFFIX}"))

    def sessions(self) -> list[list[Event]]:
        return [list(channel.read(file, self._key)) for file in self.event_files]

    def read(self, status: int) -> TestRun:
        """What pytest and unittest sent. Other runners leave reports, which `record` reads."""
        return assemble(self.sessions(), self._started, status)


@contextmanager
def start_recorder(root: Path, **options: int) -> Iterator[Recorder]:
    with scratch_folder() as folder:
        yield Recorder(root.absolute(), folder, options)


def record(root: Path, command: Sequence[str]) -> TestRun:
    """Run `command` with its output on stderr, and record every test runner that it starts.

    After a failure, some tests are run again with tracing.
    """
    if not command:
        raise InputError("no test command was given", remedy="Try: scan -- python -m pytest")
    budget, started = _budget(), time.time()
    with start_recorder(root, **budget) as recorder:
        status = _run(root, command, _with_shims(recorder.inject(os.environ), recorder.folder))
        sessions = recorder.sessions()
        if any(event["kind"] == "launch" for session in sessions for event in session):
            from bug_hunter.testing.tracing.launches import read_and_trace

            return read_and_trace(root, sessions, started, status, trace=budget.get("seconds") != 0)
        if sessions:
            return assemble(sessions, started, status)
    raise IncompleteError(
        f"nothing was recorded: `{shlex.join(command[:3])}` exited with status {status},"
        " and started no test runner that we can record",
        remedy="Read its output above. The command must start pytest, unittest, Django's tests,"
        " vitest, jest, `node --test`, `go test` or `cargo test` on this machine, and pass on its"
        " environment. For other test runners, use --junit FILE.",
    )


def _shim(folder: str, program: str) -> list[str]:
    return [sys.executable, "-I", "-S", "-c", _SHIM, folder, program]


def _with_shims(environment: dict[str, str], folder: Path) -> dict[str, str]:
    """Puts our stand-ins first on PATH, where a script or a makefile finds them."""
    shims = folder / "shims"
    shims.mkdir()
    for program in filter(shutil.which, _SHIMMED):
        (shims / program).write_text(
            f'#!/bin/sh\nexec {shlex.join(_shim(str(shims), program))} "$@"\n'
        )
        (shims / program).chmod(0o700)
    return {**environment, "PATH": os.pathsep.join([str(shims), *os.get_exec_path(environment)])}


def _budget() -> dict[str, int]:
    """The user's own limit for the second run, if any."""
    text = os.environ.get(SECONDS_VARIABLE, "").strip()
    if text and not (text.isdecimal() and float(text) <= MAX_SECONDS):
        raise InputError(f"{SECONDS_VARIABLE} must be a whole number from 0 to {MAX_SECONDS}")
    return {"seconds": int(text)} if text else {}


def _run(root: Path, command: Sequence[str], environment: Mapping[str, str]) -> int:
    # `env PYTHONPATH=src pytest` would put the recorder out of reach.
    words = [
        f"PYTHONPATH={settings.python_path(word.partition('=')[2])}"
        if word.startswith("PYTHONPATH=")
        else word
        for word in command
    ]
    if Path(words[0]).stem in _SHIMMED and shutil.which(words[0]):  # by its path, or on Windows
        words[:1] = _shim(os.get_exec_path(environment)[0], words[0])
    folder = None if Path.cwd().is_relative_to(root.resolve()) else root
    try:  # Not `processes.run`: the command keeps the terminal, for its output and a debugger.
        return subprocess.call(words, cwd=folder, env=environment, stdout=_STDERR)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from error
