"""Running the user's test command with the recorder in it."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.testing.injected.bug_hunter_recorder import channel, settings
from bug_hunter.testing.recorded_run import assemble
from bug_hunter.testing.results import TestRun

SECONDS_VARIABLE = "BUG_HUNTER_TRACE_SECONDS"
MAX_SECONDS = 86_400
_STDERR = 2


def record(root: Path, command: Sequence[str]) -> TestRun:
    """Run `command`, which starts pytest, with its output on stderr.

    After a failure, tests are run again with tracing.
    """
    if not command:
        raise InputError("no test command was given", remedy="Try: scan -- python -m pytest")
    started, key = time.time(), os.urandom(16).hex()
    with tempfile.TemporaryDirectory(prefix="bug-hunter-", ignore_cleanup_errors=True) as folder:
        options = {"root": str(root.absolute()), "folder": folder, "key": key}
        status = _run(root, command, settings.inject(os.environ, {**options, **_budget()}))
        files = sorted(Path(folder).glob(f"*{channel.SUFFIX}"))
        sessions = [list(channel.read(file, key)) for file in files]
    if not sessions:
        raise IncompleteError(
            f"nothing was recorded: `{shlex.join(command[:3])}` exited with status {status}"
            " before a pytest session started with the recorder in it",
            remedy="Read its output above. The command must run pytest and pass on PYTHONPATH,"
            f" PYTEST_PLUGINS and {settings.VARIABLE}. For other test runners, use --junit FILE.",
        )
    return assemble(sessions, started, status)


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
    try:
        return subprocess.call(words, cwd=folder, env=environment, stdout=_STDERR)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from error
