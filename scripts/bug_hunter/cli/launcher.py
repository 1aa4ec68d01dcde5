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

_OLDEST = (3, 11)
_LIBRARIES = ("ahocorasick_rs", "jsonschema_rs", "orjson", "unidiff")


def launch(command: str) -> NoReturn:
    script = Path(sys.argv[0]).name
    if sys.version_info[:2] >= _OLDEST and all(map(find_spec, _LIBRARIES)):
        from bug_hunter.cli.main import run_command

        sys.exit(run_command(command, script, sys.argv[1:]))
    venv = BUNDLE / ".venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if python.exists() and Path(sys.prefix).resolve() != venv.resolve():
        if os.name != "nt":  # so that Ctrl-C and other signals reach the stage alone
            os.execv(python, [str(python), *sys.argv])
        import subprocess

        sys.exit(subprocess.call([python, *sys.argv]))
    print(f"{script}: bug-hunter's libraries are not installed.", file=sys.stderr)
    print(f"Run `make setup` in {BUNDLE}.", file=sys.stderr)
    sys.exit(ExitCode.BAD_INPUT)
