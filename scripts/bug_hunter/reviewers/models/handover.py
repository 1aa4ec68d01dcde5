"""A pull request's open findings, kept between reading its comments and reviewing its head."""

from collections.abc import Sequence
from pathlib import Path

from bug_hunter.core import artifacts, git
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.reviewers.models.open_finding import OpenFinding

FILE_NAME = "open_findings.json"


def keep_open_findings(root: Path, findings: Sequence[OpenFinding]) -> None:
    path = state_dir(root) / FILE_NAME
    if findings:
        rows = [each._asdict() for each in findings]
        artifacts.save(path, {"head": git.commit_of(root, "HEAD"), "findings": rows})
    else:
        path.unlink(missing_ok=True)


def kept_open_findings(root: Path) -> list[OpenFinding]:
    if not (path := state_path(root) / FILE_NAME).exists():
        return []
    kept = artifacts.load(path, "open_findings")
    is_current = kept["head"] == git.commit_of(root, "HEAD")
    return [OpenFinding(**row) for row in kept["findings"]] if is_current else []
