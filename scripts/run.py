#!/usr/bin/env python3
"""The `bug-hunter` command for a copied skill or the plugin. Its first use sets up `.venv`.

Any Python from 3.9 can start it. It writes only to standard error, which an MCP server needs.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import NoReturn

from bug_hunter.cli.launcher import OLDEST_PYTHON, VENV, VENV_PYTHON, is_in_venv, restart_with
from bug_hunter.core.errors import BugHunterError, ExitCode
from bug_hunter.core.installing import PIP, install_arguments
from bug_hunter.core.resources import BUNDLE

STAMP = VENV / ".agent"
NEWER_PYTHONS = [f"python3.{minor}" for minor in (15, 14, 13, 12, 11)]
SET_UP = "--set-up"


def main(words: list[str]) -> int:
    if sys.version_info[:2] < OLDEST_PYTHON:
        restart_with(newer_python())
    if words == [SET_UP]:
        return set_up()
    if not is_installed_here(needs_mcp=words[:1] == ["mcp"]):
        if not is_set_up() or is_in_venv():
            wait_for_set_up()
        if not is_in_venv():
            restart_with(str(VENV_PYTHON))
    from bug_hunter.cli.main import main as run

    return run(words)


def is_installed_here(*, needs_mcp: bool) -> bool:
    has_package = any(True for _ in distributions(name="bug-hunter"))
    return has_package and not (needs_mcp and find_spec("mcp") is None)


def is_set_up() -> bool:
    return VENV_PYTHON.exists() and STAMP.is_file() and STAMP.read_bytes() == setup_stamp()


def setup_stamp() -> bytes:
    """A copy that was moved or updated is set up again."""
    return os.fsencode(BUNDLE) + (BUNDLE / "pyproject.toml").read_bytes()


def wait_for_set_up() -> None:
    """In a process of its own, which finishes even if an agent tires of waiting and ends this."""
    done = subprocess.run(
        [sys.executable, __file__, SET_UP],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        start_new_session=True,
        check=False,
    )
    if done.returncode:
        fail(
            f"could not set up {VENV}.\n"
            "It needs the package index and the right to write there. If damaged, delete it."
        )


def set_up() -> int:
    from bug_hunter.core.locks import locked

    try:
        with locked(VENV / ".lock"):
            if not is_set_up():
                print(f"bug-hunter: setting up {VENV} (once)", file=sys.stderr)
                for step in set_up_steps():
                    run_step(step)
                STAMP.write_bytes(setup_stamp())
    except (BugHunterError, OSError) as error:
        fail(str(error))
    return 0


def run_step(command: list[str]) -> None:
    """Its output is held back: if nobody reads ours any more, a broken pipe would end it."""
    done = subprocess.run(command, cwd=BUNDLE, capture_output=True, check=False)
    if done.returncode:
        fail((done.stdout + done.stderr).decode(errors="replace").strip())


def set_up_steps() -> list[list[str]]:
    """uv, where there is one, is done well within the time that an agent waits for a server."""
    python, uv = str(VENV_PYTHON), shutil.which("uv")
    tool = [uv, "pip", "install", "--python", python] if uv else [python, *PIP]
    install = [[*tool, *words] for words in install_arguments("mcp")]
    create = [sys.executable, "-m", "venv", str(VENV)]
    return install if VENV_PYTHON.exists() and STAMP.exists() else [create, *install]


def newer_python() -> str:
    found = next(filter(None, map(shutil.which, [str(VENV_PYTHON), *NEWER_PYTHONS])), None)
    return found or fail("Python 3.11 or later is needed, and none is on PATH.")


def fail(message: str) -> NoReturn:
    print(f"bug-hunter: {message}", file=sys.stderr)
    sys.exit(ExitCode.BAD_INPUT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
