"""The environment of a project's own commands, which run code that an agent has changed."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from bug_hunter.agents.programs import environment

_SCRIPTS = "Scripts" if os.name == "nt" else "bin"
_VIRTUAL_ENVIRONMENTS = (".venv", "venv")
# Run once and do not watch; print no colours; leave no files in the worktree.
_UNATTENDED = {"CI": "true", "NO_COLOR": "1", "BROWSER": "none", "PYTHONDONTWRITEBYTECODE": "1"}


def project_environment(
    root: Path,
    folder: Path,
    workspace: str = "",
    pass_env: Sequence[str] = (),
    secret_names: Sequence[str] = (),
) -> dict[str, str]:
    """For a command in `folder`, a worktree of the checkout `root`. It holds no credentials."""
    withheld = {"FORCE_COLOR", *secret_names} - set(pass_env)
    env = {name: value for name, value in environment(pass_env).items() if name not in withheld}
    # An editable install points at the checkout, and the worktree's code must win.
    code = [place / "src" for place in (folder / workspace, folder) if (place / "src").is_dir()]
    imports = [*map(str, [*code, folder / workspace]), *filter(None, [env.get("PYTHONPATH")])]
    paths = {"PATH": search_path(root, folder, workspace), "PYTHONPATH": os.pathsep.join(imports)}
    return env | _UNATTENDED | paths


def search_path(root: Path, folder: Path, workspace: str) -> str:
    """The project's own tools, then the user's, then those installed with bug-hunter."""
    places = dict.fromkeys((folder / workspace, folder, root / workspace, root))
    tools = [place / "node_modules" / ".bin" for place in places]
    tools += [place / name / _SCRIPTS for place in places for name in _VIRTUAL_ENVIRONMENTS]
    entries = [*filter(Path.is_dir, tools), *map(Path, os.get_exec_path())]
    return os.pathsep.join(str(each.absolute()) for each in [*entries, Path(sys.executable).parent])
