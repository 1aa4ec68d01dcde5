"""issues/tech_debt.json: what a fix left undone."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from bug_hunter.core import artifacts
from bug_hunter.core.locks import locked
from bug_hunter.core.redaction import redact_text
from bug_hunter.core.state import state_dir
from bug_hunter.fix.places import debt_ledger

Kind = Literal["tactical_fix", "skipped_validation", "noted"]


def record_debt(root: Path, issue_id: str, kind: Kind, description: str) -> Path:
    """Recording the same debt again adds nothing."""
    entry = {"issue_id": issue_id, "kind": kind, "description": redact_text(description)}
    with locked(state_dir(root) / "fix" / "debt.lock"):
        path = debt_ledger(root)
        ledger = artifacts.load(path, "fix_tech_debt") if path.exists() else {"entries": []}
        if not any(entry.items() <= known.items() for known in ledger["entries"]):
            now = datetime.now(UTC).isoformat(timespec="seconds")
            ledger["entries"].append(entry | {"recorded_at": now})
            artifacts.save(path, ledger)
    return path
