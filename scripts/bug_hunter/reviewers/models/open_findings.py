"""What is kept of a model's finding from one review to the next, also on a pull request."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict, TypeGuard, cast

from bug_hunter.core import artifacts, git, schemas
from bug_hunter.core.contracts import SEVERITIES, Debate, Finding, VerdictItem
from bug_hunter.core.state import state_dir, state_path

_KEPT_FIELDS = frozenset(
    ("file", "line", "end_line", "type", "severity", "description", "confidence", "agent")
) | {"pass_id", "quote", "fix_code", "fix_replaces_lines", "basis", "title", "contradicts"}
_LONGEST_TEXT = 2000  # a pull request's comment must hold several
_LONGEST_PHRASE = 200


class Claim(TypedDict):
    """Enough to put a finding into a later verdict. schemas/claim.json describes it."""

    findings: list[Finding]  # the most severe one of each model
    is_accepted: bool
    debate: NotRequired[Debate]


class OpenFinding(NamedTuple):
    file: str
    line: int
    description: str
    claim: Claim | None  # None if an earlier release recorded it
    was_fixed: bool = False  # then it matters only if its code comes back


def claim_of(item: VerdictItem) -> Claim | None:
    """None unless a back end or a prepared prompt gave the finding."""
    worst_first = sorted(
        (finding for finding in item["findings"] if "basis" in finding and have_a_basis([finding])),
        key=lambda f: (SEVERITIES.index(f["severity"]), -f["confidence"], not f.get("fix_code")),
    )
    by_agent: dict[str, Finding] = {}
    for finding in worst_first:
        by_agent.setdefault(finding["agent"], finding)
    if not by_agent:
        return None
    findings = list(map(_shortened, by_agent.values()))
    claim = Claim(findings=findings, is_accepted=item["outcome"] == "accepted")
    if (debate := item.get("debate")) and debate["ruling"] in ("confirmed", "undecided"):
        claim["debate"] = debate
    return claim


def have_a_basis(findings: object) -> TypeGuard[list[Finding]]:
    """Whether these are valid findings that each have a basis."""
    return not schemas.problems({"findings": findings, "is_accepted": False}, "claim")


def _shortened(finding: Finding) -> Finding:
    kept = cast(Finding, {key: value for key, value in finding.items() if key in _KEPT_FIELDS})
    kept["description"] = kept["description"][:_LONGEST_TEXT]
    if "title" in kept:
        kept["title"] = kept["title"][:_LONGEST_PHRASE]
    if "contradicts" in kept:
        kept["contradicts"] = kept["contradicts"][:_LONGEST_PHRASE]
    if max(len(kept.get("quote", "")), len(fix := kept.get("fix_code", ""))) > _LONGEST_TEXT:
        kept.pop("quote", None)
        kept.pop("fix_replaces_lines", None)
        if fix:  # a finding with a fix scores higher in the vote
            kept["fix_code"] = f"{fix[:_LONGEST_TEXT]}\n..."
    return kept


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
