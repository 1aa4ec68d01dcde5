"""The implement gate: the fix must follow the plan, keep the reproduction and pass the checks."""

from collections.abc import Iterator

from bug_hunter.core.terminal import printable
from bug_hunter.fix import approval, commits
from bug_hunter.fix.gates import doubts
from bug_hunter.fix.gates.quality import check_scripts, run_checks
from bug_hunter.fix.job import Job
from bug_hunter.fix.state import GateResult, Json
from bug_hunter.fix.strategy import is_prose, strays
from bug_hunter.reports.phrases import clip
from bug_hunter.testing.split import Split

_LONGEST_SUBJECT, _LONGEST_BODY = 72, 4000


def gate(job: Job, answer: Json) -> GateResult:
    summary = job.project.clean(answer.get("summary", ""))
    commit = job.capture(_message(job, summary))
    changed = commits.changed_paths(job.root, job.case.base, commit)
    evidence: Json = {"summary": summary, "commit": commit, "changed_files": changed, "checks": []}
    edits = job.split(job.case.evidence["reproduce"]["reproduction_commit"], commit)
    if problems := list(_problems_in_diff(job, edits)):
        return GateResult(evidence, problems)
    checked = run_checks(job, job.project.config.quality_checks, commit)
    evidence["checks"] = checked.records
    notes = tuple(
        f"{record['name']} fails as it did before the fix"
        for record in checked.records
        if record["status"] == "failed" and not record["new_failures"]
    )
    scripts = check_scripts(job.project.config)
    found = [
        *doubts.harness_changes([*edits.tests, *edits.product], scripts),
        *doubts.evasions(edits.product),
    ]
    question = approval.question(job, commit, map(" ".join, found), dict(found))
    return GateResult(evidence, checked.problems, notes, checked.never_ran, question)


def _problems_in_diff(job: Job, edits: Split) -> Iterator[str]:
    analysis = job.case.evidence["analyze"]
    frozen = job.case.evidence["reproduce"]["reproduction_commit"]
    code = [e for e in edits.product if e.path in analysis["files"] or not is_prose(e.path)]
    if not code:
        yield "no code was changed"
    now = {edit.path: edit.new for edit in edits.tests}
    for written in job.split(job.case.base, frozen).tests:
        if written.path in now and doubts.drops_assertions(written, now[written.path]):
            yield (
                f"{written.path} holds the reproduction, which is frozen: put its assertions back "
                f"as `git show {frozen}:{written.path}` prints them"
            )
    yield from strays(analysis, code)


def _message(job: Job, summary: str) -> str:
    case, analysis = job.case, job.case.evidence["analyze"]
    title = case.issue["summary"]
    is_only_a_test = case.is_given_test and "proof" not in case.evidence["extract"]
    subject = f"Fix {case.issue_id}" + ("" if is_only_a_test else f": {title}")
    cause = analysis["root_cause"]
    facts = f"Cause: {cause['file']}:{cause['line']}\nStrategy: {analysis['strategy']}"
    parts = [clip(" ".join(subject.split()), _LONGEST_SUBJECT), summary[:_LONGEST_BODY], facts]
    return printable("\n\n".join(filter(None, map(str.strip, parts)))) + "\n"
