"""The implement gate: the fix must follow the strategy, leave tests alone and pass the checks."""

from collections.abc import Iterator

from bug_hunter.core.terminal import printable
from bug_hunter.fix import commits
from bug_hunter.fix.gates.quality import check_scripts, run_checks
from bug_hunter.fix.gates.tampering import tampering
from bug_hunter.fix.job import Job
from bug_hunter.fix.state import GateResult, Json
from bug_hunter.fix.strategy import strays
from bug_hunter.languages.test_code import is_test
from bug_hunter.reports.phrases import clip

_LONGEST_SUBJECT, _LONGEST_BODY = 72, 4000


def gate(job: Job, answer: Json) -> GateResult:
    summary = job.project.clean(answer.get("summary", ""))
    commit = job.capture(_message(job, summary))
    changed = commits.changed_paths(job.root, job.case.base, commit)
    evidence: Json = {"summary": summary, "commit": commit, "changed_files": changed, "checks": []}
    if problems := list(_problems_in_diff(job, commit)):
        return GateResult(evidence, problems)
    checked = run_checks(job, job.project.config.quality_checks, commit)
    evidence["checks"] = checked.records
    notes = tuple(
        f"{record['name']} fails as it did before the fix"
        for record in checked.records
        if record["status"] == "failed" and not record["new_failures"]
    )
    return GateResult(evidence, checked.problems, notes, is_outage=checked.never_ran)


def _problems_in_diff(job: Job, commit: str) -> Iterator[str]:
    reproduction = job.case.evidence["reproduce"]
    frozen = reproduction["reproduction_commit"]
    edits = commits.edits_between(job.root, frozen, commit)
    code = [edit for edit in edits if not is_test(edit.path)]
    if not code:
        yield "no code was changed"
    for edit in edits:
        if edit.path in reproduction["test_files"]:
            yield (
                f"{edit.path} holds the reproduction, which is frozen: put it back as "
                f"`git show {frozen}:PATH` prints it"
            )
    others = (edit for edit in edits if edit.path not in reproduction["test_files"])
    yield from tampering(others, check_scripts(job.project.config))
    yield from strays(job.case.evidence["analyze"], code)


def _message(job: Job, summary: str) -> str:
    case, analysis = job.case, job.case.evidence["analyze"]
    title = case.issue["summary"]
    if "failing_test" in case.evidence["extract"]:
        subject = f"Fix {case.issue_id}"
    else:
        subject = f"Fix {case.issue_id}: {title}"
    cause = analysis["root_cause"]
    facts = f"Cause: {cause['file']}:{cause['line']}\nStrategy: {analysis['strategy']}"
    parts = [clip(" ".join(subject.split()), _LONGEST_SUBJECT), summary[:_LONGEST_BODY], facts]
    return printable("\n\n".join(filter(None, map(str.strip, parts)))) + "\n"
