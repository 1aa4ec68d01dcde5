"""Starting a stage from its script in `scripts/`, with whichever Python the user typed.

That may be as old as 3.9, so the package is imported only once it is known to run.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from bug_hunter.core.errors import ExitCode
from bug_hunter.core.resources import BUNDLE

OLDEST_PYTHON = (3, 11)
VENV = BUNDLE / ".venv"
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
_LIBRARIES = ("hyperscan", "jsonschema_rs", "msgspec", "unidiff")


def launch(command: str) -> NoReturn:
    script = Path(sys.argv[0]).name
    if sys.version_info[:2] >= OLDEST_PYTHON and all(map(find_spec, _LIBRARIES)):
        from bug_hunter.cli.main import run_command

        sys.exit(run_command(command, script, sys.argv[1:]))
    if VENV_PYTHON.exists() and not is_in_venv():
        restart_with(str(VENV_PYTHON))
    print(f"{script}: bug-hunter's libraries are not installed.", file=sys.stderr)
    print(f"Run `make setup` in {BUNDLE}.", file=sys.stderr)
    sys.exit(ExitCode.BAD_INPUT)


def is_in_venv() -> bool:
    return Path(sys.prefix).resolve() == VENV.resolve()


def restart_with(python: str) -> NoReturn:
    """Replace this process, so that Ctrl-C and other signals reach the new one alone."""
    command = [python, *sys.argv]
    if os.name == "nt":  # there, exec returns to the caller at once
        import subprocess

        sys.exit(subprocess.call(command))
    os.execv(python, command)
