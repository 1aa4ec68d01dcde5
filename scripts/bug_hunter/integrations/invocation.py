"""Commands that start this very installation, which need not be on an agent's PATH."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

_HERE = Path(__file__).resolve().parent
HOOK_ENTRY = "bug_hunter/integrations/hooks/__main__.py"


def own_command() -> list[str]:
    launcher = _HERE.parent.parent / "run.py"
    if launcher.parent.name == "scripts" and launcher.is_file():
        return [sys.executable, str(launcher)]
    return [sys.executable, "-P", "-m", "bug_hunter"]


def hook_command() -> str:
    """Status 2 blocks an agent, and Python exits with it once the installation is gone."""
    words = [sys.executable, "-I", "-S", str(_HERE.parent.parent / HOOK_ENTRY)]
    return f"{shell_line(words)} || exit 0"


def shell_line(words: Sequence[str]) -> str:
    if os.name == "nt":  # in this form both cmd and Git Bash read it
        return " ".join(f'"{word}"'.replace("\\", "/") for word in words)
    return shlex.join(words)
