"""Read findings, SARIF or rdjson leniently, and write findings in the contract's form.

A finding that cannot be understood is set aside; with --require-agent (strict mode) it is an error.

example:
  validate_findings.py raw_findings.json --diff-file redacted.diff -o raw_findings.validated.json
"""

from argparse import ArgumentParser
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from bug_hunter.core import git, schemas
from bug_hunter.core.contracts import Findings, RunContext
from bug_hunter.core.digests import digest
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.core.terminal import progress, say
from bug_hunter.findings.paths import PathResolver, is_absolute, tidy
from bug_hunter.findings.reading import RawFindings, stand_in_for_reviewers, understand
from bug_hunter.findings.style import is_style_remark
from bug_hunter.redaction.scrub import scrub
from bug_hunter.stages.arguments import (
    add_ci_mode,
    add_subject,
)
from bug_hunter.stages.review import Review

if TYPE_CHECKING:
    from bug_hunter.change.model import Change


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--require-agent",
        dest="strict",
        action="store_true",
        help="strict mode: exit 2 on any finding that is unreadable or names no agent",
    )
    add_subject(parser)
    add_ci_mode(parser)


def run(raw: RawFindings | Findings | None, review: Review) -> Findings:
    """`raw` is a file for the script, and the reviewers' own findings in the pipeline."""
    options, sources = review.options, list(review.given_findings)
    if isinstance(raw, RawFindings):
        sources.append(raw)
        _find_change(raw, review)
    elif raw:  # The other shards are not missing from this one's own verdict.
        sources.append(RawFindings("the reviewers", [{**raw, "shard": None}], []))
    change = review.change if review.has_change else None
    with progress("checking the findings"):
        findings = validate_findings(
            sources,
            strict=options.strict or options.ci_mode,
            change=change,
            root=change.root if change else options.subject.repo,
            secrets=review.request.secrets if change else (),
        )
    if change or options.ci_mode:
        findings["settings"] = review.settings({})
    return findings


def check(review: Review) -> None:
    for each in review.results["findings"].get("set_aside", []):
        say(f"set aside: {each['source']}: {'; '.join(each['problems'])}")
    if (raw := review.results["raw"]).problems:
        raise IncompleteError(f"{raw.name} could not be read in full")


def _find_change(raw: RawFindings, review: Review) -> None:
    """As in the pipeline, an agent's findings are about no change unless a flag names one."""
    summaries = [
        each["change"] for each in raw.documents if type(each) is dict and "change" in each
    ]
    described: RunContext = {"change": summaries[0]} if summaries else {}
    review.find_change({} if schemas.problems(described, "run_context") else described)
    if not (review.has_change or stand_in_for_reviewers([raw])) and git.top_level(Path.cwd()):
        review.collect_change()  # a scanner's report is about the current change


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
        summary, described = change.summary(), result.get("change")
        # A script finds the change again by its base commit, and so would word it differently.
        if not (described and {**described, "description": ""} == {**summary, "description": ""}):
            result["change"] = summary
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
    return digest("\n".join([str(about), *sorted(claims)]), 16)
