"""issues/tech_debt.json: what a fix left undone."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from bug_hunter.core import artifacts
from bug_hunter.core.errors import InputError
from bug_hunter.core.locks import locked
from bug_hunter.core.redaction import redact_text
from bug_hunter.core.state import state_dir

Kind = Literal["tactical_fix", "skipped_validation", "noted"]


def issues_path(root: Path, *names: str) -> Path:
    """A place under `issues/`, the one folder of the user's checkout that we write to."""
    path = root.joinpath("issues", *names)
    if not path.resolve().is_relative_to(root / "issues"):
        raise InputError(f"{path} is reached through a symbolic link", remedy="Remove the link.")
    return path


def record_debt(root: Path, issue_id: str, kind: Kind, description: str) -> Path:
    """Recording the same debt again adds nothing."""
    path = issues_path(root, "tech_debt.json")
    entry = {"issue_id": issue_id, "kind": kind, "description": redact_text(description)}
    with locked(state_dir(root) / "fix" / "debt.lock"):
        ledger = artifacts.load(path, "fix_tech_debt") if path.exists() else {"entries": []}
        if not any(entry.items() <= known.items() for known in ledger["entries"]):
            now = datetime.now(UTC).isoformat(timespec="seconds")
            ledger["entries"].append(entry | {"recorded_at": now})
            artifacts.save(path, ledger)
    return path
