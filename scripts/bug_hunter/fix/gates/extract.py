"""The extract gate: an agent may fill in the fields that the reporter left empty, and no more."""

from bug_hunter.core import schemas
from bug_hunter.fix.job import Job
from bug_hunter.fix.state import GateResult, Json


def needs_agent(evidence: Json) -> bool:
    issue = evidence["issue"]
    is_prose = any(issue.get(key) for key in ("description", "comments", "attachments"))
    is_structured = issue.get("expected") and issue.get("actual")
    return is_prose and not is_structured and "fingerprint" not in evidence


def gate(job: Job, answer: Json) -> GateResult:
    inferred = {
        key: value for key, value in answer.items() if value and not job.case.issue.get(key)
    }
    issue = job.case.issue | job.project.clean(inferred)
    evidence = job.case.evidence["extract"] | {"issue": issue, "inferred": list(inferred)}
    return GateResult(evidence, schemas.problems(issue, "issue"))
