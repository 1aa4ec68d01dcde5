"""Starting a stage from its script in `scripts/`, with whichever Python the user typed."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from bug_hunter.cli.main import run_command
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.resources import BUNDLE
from bug_hunter.core.terminal import say

_LIBRARIES = ("ahocorasick_rs", "jsonschema_rs", "orjson", "unidiff")


def launch(command: str) -> NoReturn:
    script = Path(sys.argv[0]).name
    if all(map(find_spec, _LIBRARIES)):
        sys.exit(run_command(command, script, sys.argv[1:]))
    venv = BUNDLE / ".venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if python.exists() and Path(sys.prefix).resolve() != venv.resolve():
        import subprocess

        sys.exit(subprocess.call([python, *sys.argv]))
    say(f"{script}: bug-hunter's libraries are not installed.\nRun `make setup` in {BUNDLE}.")
    sys.exit(ExitCode.BAD_INPUT)
