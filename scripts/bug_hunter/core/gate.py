"""Whether a review passes."""

from typing import NamedTuple, cast

from bug_hunter.core.contracts import (
    SEVERITIES,
    ReviewerRecord,
    RunContext,
    Severity,
    Verdict,
    VerdictItem,
)
from bug_hunter.core.errors import ExitCode, IncompleteError
from bug_hunter.core.terminal import plural


class Gate(NamedTuple):
    fail_on_severity: str
    blocking: list[VerdictItem]
    incomplete: list[str]  # why this run cannot be called green

    @property
    def exit_code(self) -> ExitCode:
        if self.blocking:
            return ExitCode.GATE_FAILED
        return ExitCode.INCOMPLETE if self.incomplete else ExitCode.OK


def judge(verdict: Verdict) -> Gate:
    incomplete = unfinished_reviewers(verdict) + failed_debates(verdict)
    if (level := verdict.get("fail_on_severity")) is None:
        return Gate("none", [], incomplete)
    return Gate(level, blocking(verdict), incomplete + _doubts(verdict))


def gate_level(chosen: str | None, configured: str, *, ci_mode: bool) -> str:
    level = chosen or configured
    return "critical" if level == "none" and ci_mode else level


def set_gate(verdict: Verdict, level: str) -> None:
    if level == "none":
        verdict.pop("fail_on_severity", None)
    else:
        verdict["fail_on_severity"] = cast(Severity, level)


def blocking(verdict: Verdict) -> list[VerdictItem]:
    level = verdict.get("fail_on_severity")
    gated = SEVERITIES[: SEVERITIES.index(level) + 1] if level else ()
    return [item for item in verdict["accepted"] if item["severity"] in gated]


def failed_debates(verdict: Verdict) -> list[str]:
    """One line for each cause, unless the user has dismissed the finding since."""
    buckets: dict[str, list[str]] = {}
    for item in (*verdict["accepted"], *verdict["rejected"]):
        debate = item.get("debate")
        if debate and debate["ruling"] == "failed" and item["outcome"] != "dismissed":
            buckets.setdefault(debate["reason"], []).append(item["bucket_id"])
    return [f"the debate on {', '.join(ids)} failed: {reason}" for reason, ids in buckets.items()]


def has_finished(reviewer: ReviewerRecord) -> bool:
    return reviewer.get("status", "ok") == "ok"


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
    """What a person can weigh while reading a report, but a gate cannot."""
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
            "it is too large, minified or nested too deeply, or a diff came without its "
            "checkout (--repo)"
        )
    items = verdict["accepted"] + verdict["rejected"]
    claims = [f for item in items if item["outcome"] != "dismissed" for f in item["findings"]]
    if claims and all(finding.get("unlocated") for finding in claims):
        doubts.append("no finding is in the diff or the checkout: is it the right change?")
    return doubts
