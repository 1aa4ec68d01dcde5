"""Turn what reviewers wrote into findings that are well formed, located and free of secrets."""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from bug_hunter.core.contracts import Findings
from bug_hunter.core.errors import InputError
from bug_hunter.findings.paths import PathResolver, is_absolute, tidy
from bug_hunter.findings.reading import RawFindings, understand
from bug_hunter.findings.style import is_style_remark
from bug_hunter.redaction.scrub import scrub

if TYPE_CHECKING:
    from bug_hunter.change import Change


def validate_findings(
    sources: Iterable[RawFindings],
    *,
    strict: bool = False,
    change: "Change | None" = None,
    root: Path | None = None,
    secrets: Collection[str] = (),
) -> Findings:
    result = understand(sources, require_agent=strict, change=change, root=root)
    scrub([result["findings"], result.get("reviewers"), result.get("set_aside")], secrets)
    if strict and (set_aside := result.get("set_aside")):
        raise InputError(
            "these findings cannot be understood:",
            problems=[f"{each['source']}: {p}" for each in set_aside for p in each["problems"]],
            remedy="A finding's fields are listed in references/CONTRACTS.md.",
        )
    _resolve_paths(result, change, root)
    if change or root:
        _locate(result, change, root)
    for finding in filter(is_style_remark, result["findings"]):
        finding["style"] = True
    if change:
        result["change"] = change.summary()
    result["review_id"] = _review_id(result)
    return result


def _resolve_paths(result: Findings, change: "Change | None", root: Path | None) -> None:
    if change:
        known = set(change.by_path)
    else:  # other reviewers' relative paths are all there is to match an absolute one with
        tidied = map(tidy, {finding["file"] for finding in result["findings"]})
        known = {path for path in tidied if not (is_absolute(path) or path[:2] in ("a/", "b/"))}
    resolver = PathResolver(root or Path.cwd(), known)
    # A scanner reads more than the change, so its paths were matched with the whole checkout.
    placed = {each["name"] for each in result.get("reviewers", []) if root and each.get("scanner")}
    for finding in result["findings"]:
        if finding["agent"] not in placed:
            finding["file"] = resolver.resolve(finding["file"])
    for reviewer in result.get("reviewers", []):
        if "files" in reviewer:
            reviewer["files"] = list(map(resolver.resolve, reviewer["files"]))


def _locate(result: Findings, change: "Change | None", root: Path | None) -> None:
    from bug_hunter.findings.locating import Locator

    locator = Locator(change, root)
    for finding in result["findings"]:
        finding.pop("snippet", None)
        if snippet := locator.snippet(finding):
            finding["snippet"] = snippet
        if change and locator.exists(finding):
            finding.pop("unlocated", None)
        elif change:
            finding["unlocated"] = True


def _review_id(result: Findings) -> str:
    """The same findings on the same change are the same review, in whatever order they came."""
    claims = (
        f"{f['agent']} {f['file']}:{f['line']} {f['description']}" for f in result["findings"]
    )
    about = {**result.get("change", {}), "description": None}  # that names a path of the moment
    return hashlib.sha256("\n".join([str(about), *sorted(claims)]).encode()).hexdigest()[:16]
