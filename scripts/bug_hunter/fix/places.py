"""Where `fix` writes its reports. Git ignores them, and they never replace a user's file."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from bug_hunter.core import artifacts, git
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import write_bytes
from bug_hunter.core.state import state_dir
from bug_hunter.fix.state import PHASES, Case, case_folder
from bug_hunter.redaction.paths import read_inside

_IGNORE = ".gitignore"
_HEADING = b"# Written by bug-hunter fix.\n"
_DEBT_NAME = "tech_debt.json"
SCREENSHOTS = "screenshots"
_REPORTS = (*(f"{phase}.{suffix}" for phase in PHASES for suffix in ("json", "md")), SCREENSHOTS)


def reports_folder(root: Path, case: Case) -> Path:
    usual = root / "issues" / "reports" / case.slug
    if _reserve(root, usual, _REPORTS, lambda: _is_artifact(usual / "extract.json", "fix_extract")):
        return usual
    return case_folder(root, case.issue_id) / "reports"


def debt_file(root: Path) -> Path:
    usual = root / "issues" / _DEBT_NAME
    if _reserve(root, usual.parent, [_DEBT_NAME], lambda: _is_artifact(usual, "fix_tech_debt")):
        return usual
    return state_dir(root) / "fix" / _DEBT_NAME


def _reserve(root: Path, folder: Path, names: Sequence[str], is_ours: Callable[[], bool]) -> bool:
    """Have git ignore these names and no others. Return False if one is the user's file."""
    paths = [folder / name for name in (_IGNORE, *names)]
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir() or any(path.resolve() != path for path in paths):
        return False
    if git.ask(root, "ls-files", "--", *map(str, paths)):
        return False
    if paths[0].exists():
        return (read_inside(folder, _IGNORE) or b"").startswith(_HEADING)
    if any(path.exists() for path in paths) and not is_ours():
        return False
    write_bytes(paths[0], _HEADING + "".join(f"/{path.name}\n" for path in paths).encode())
    return True


def _is_artifact(path: Path, schema: str) -> bool:
    try:
        return "schema_version" in artifacts.load(path, schema)
    except InputError:
        return False
