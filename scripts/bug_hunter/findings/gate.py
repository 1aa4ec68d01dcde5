"""Deciding whether a review passes, fails or is incomplete."""

from collections.abc import Callable
from typing import NamedTuple, cast

from bug_hunter.core.contracts import (
    SEVERITIES,
    WAITING,
    ReviewerRecord,
    RunContext,
    Severity,
    Verdict,
    VerdictItem,
    all_items,
    is_proven,
)
from bug_hunter.core.errors import ExitCode, IncompleteError
from bug_hunter.core.terminal import plural

NOBODY_READ = "no reviewer read any of the changed source"
_UNREADABLE = ("binary", "encrypted")  # nobody chose to skip source for these reasons


class Gate(NamedTuple):
    fail_on_severity: str
    blocking: list[VerdictItem]
    incomplete: list[str]  # why this run cannot be called green

    @property
    def exit_code(self) -> ExitCode:
        if self.blocking:
            return ExitCode.GATE_FAILED
        return ExitCode.INCOMPLETE if self.incomplete else ExitCode.OK


class Coverage(NamedTuple):
    """The changed source files, by what became of them."""

    read: list[str]
    unread: list[str]
    skipped: list[str]  # on purpose: generated, vendored, or by the config


def judge(verdict: Verdict) -> Gate:
    incomplete = unfinished_reviewers(verdict) + failed_debates(verdict) + failed_proofs(verdict)
    if (level := verdict.get("fail_on_severity")) is None:
        return Gate("none", [], incomplete)
    return Gate(level, blocking(verdict), incomplete + _doubts(verdict))


def gate_level(chosen: str | None, configured: str, *, ci_mode: bool) -> str:
    """CI mode and the choice `config` always gate, on critical findings at least."""
    level = configured if chosen in (None, "config") else str(chosen)
    return "critical" if level == "none" and (ci_mode or chosen == "config") else level


def set_gate(verdict: Verdict, level: str) -> None:
    if level == "none":
        verdict.pop("fail_on_severity", None)
    else:
        verdict["fail_on_severity"] = cast(Severity, level)


def blocking(verdict: Verdict) -> list[VerdictItem]:
    gated = _up_to(verdict.get("fail_on_severity"))
    if_proven = _up_to(verdict.get("fail_on_proven")) if gated else ()
    return [
        item
        for item in verdict["accepted"]
        if item["severity"] in gated or (item["severity"] in if_proven and is_proven(item))
    ]


def _up_to(level: Severity | None) -> tuple[Severity, ...]:
    return SEVERITIES[: SEVERITIES.index(level) + 1] if level else ()


def failed_debates(verdict: Verdict) -> list[str]:
    def cause(item: VerdictItem) -> str | None:
        debate = item.get("debate")
        return debate["reason"] if debate and debate["ruling"] == "failed" else None

    return _by_cause(verdict, "the debate on {} failed", cause)


def failed_proofs(verdict: Verdict) -> list[str]:
    def no_patch(item: VerdictItem) -> str | None:
        fix = item["proof"].get("fix") if "proof" in item else None
        return fix["reason"] if fix and fix["status"] == "failed" else None

    return [
        *_by_cause(verdict, "{} could not be put to a test", lambda item: item.get("proof_error")),
        *_by_cause(verdict, "{} got no tested patch", no_patch),
    ]


def _by_cause(
    verdict: Verdict, heading: str, cause_of: Callable[[VerdictItem], str | None]
) -> list[str]:
    """One line for each cause, unless the user has dismissed the finding since."""
    buckets: dict[str, list[str]] = {}
    for item in all_items(verdict):
        if (cause := cause_of(item)) is not None and item["outcome"] != "dismissed":
            buckets.setdefault(cause, []).append(item["bucket_id"])
    return [
        f"{('not done with {}' if cause == WAITING else heading).format(', '.join(ids))}: {cause}"
        for cause, ids in buckets.items()
    ]


def has_finished(reviewer: ReviewerRecord) -> bool:
    return reviewer.get("status", "ok") == "ok"


def coverage_of(verdict: Verdict) -> Coverage:
    if (change := verdict.get("change")) is None:
        return Coverage([], [], [])
    source = change.get("source", [])
    skipped = {each["file"] for each in change["skipped"] if each["reason"] not in _UNREADABLE}
    due = [path for path in source if path not in skipped]
    read = _files_read(verdict, due)
    return Coverage(
        [path for path in due if path in read],
        [path for path in due if path not in read],
        [path for path in source if path in skipped],
    )


def _files_read(verdict: Verdict, due: list[str]) -> set[str]:
    records = verdict.get("reviewers", [])
    if all(record.get("scanner") for record in records):
        return set(due)  # a bare list of findings stands in for the reviewers, even an empty one
    names = {record["name"] for record in records}
    # The graph reviewer lists a file even if it does not parse, so ast-grep's list is used.
    narrow = {"secrets", "graph"} if "ast-grep" in names else {"secrets"}
    readers = [each for each in records if has_finished(each) and each["name"] not in narrow]
    findings = (f for item in all_items(verdict) for f in item["findings"])
    passed_over = narrow | _scanners(verdict)
    reported = {finding["file"] for finding in findings if finding["agent"] not in passed_over}
    return reported.union(*(r.get("files", () if r.get("scanner") else due) for r in readers))


def _scanners(run: RunContext) -> set[str]:
    return {each["name"] for each in run.get("reviewers", []) if each.get("scanner")}


def unfinished_reviewers(run: RunContext) -> list[str]:
    return [
        ": ".join(filter(None, [reviewer["name"], reviewer["status"], reviewer.get("detail")]))
        for reviewer in run.get("reviewers", [])
        if not has_finished(reviewer)
    ]


def require_finished(run: RunContext) -> None:
    if unfinished := unfinished_reviewers(run):
        raise IncompleteError("not every reviewer finished:", problems=unfinished)


def _doubts(verdict: Verdict) -> list[str]:
    """Open questions that a reader of the report can judge, but that make a gate incomplete."""
    doubts = [
        f"{item['bucket_id']} is critical and disputed: a debate or a person must settle it"
        for item in verdict["rejected"]
        if item["outcome"] == "outvoted"
    ]
    if unread := [each for each in verdict.get("set_aside", []) if each["text"]]:
        doubts.append(f"{plural(len(unread), 'finding')} could not be understood")
    reviewers = verdict.get("reviewers", [])
    if missed := sorted({path for each in reviewers for path in each.get("missed", [])}):
        doubts.append(
            f"the analyzers could not read {plural(len(missed), 'file')}, such as {missed[0]}: "
            "it is too large, minified or nested too deeply, does not parse or took too long, "
            "or a diff came without its checkout (--repo)"
        )
    coverage = coverage_of(verdict)
    if coverage.unread and not coverage.read and not set(coverage.unread) <= set(missed):
        doubts.append(
            f"{NOBODY_READ}, such as {coverage.unread[0]}: add a model (--reviewer) or a scanner's "
            "report (--raw-findings) for its language, or list it under `skip` in bug-hunter.yaml"
        )
    return doubts + _unplaced(verdict)


def _unplaced(verdict: Verdict) -> list[str]:
    scanners = _scanners(verdict)
    items = [i for i in all_items(verdict) if i["outcome"] != "dismissed"]
    claims = [f for item in items for f in item["findings"] if f["agent"] not in scanners]
    if claims and all(finding.get("unlocated") for finding in claims):
        return ["no finding is in the diff or the checkout: is it the right change?"]
    return [
        f"{item['bucket_id']} would fail the gate, but {item['file']}:{item['line']} is neither "
        "in the diff nor in the checkout"
        for item in items
        if item["outcome"] == "unlocated"
        and item["severity"] in _up_to(verdict.get("fail_on_severity"))
        and (item["score"] >= verdict["threshold"] or item["severity"] == "critical")
    ]
