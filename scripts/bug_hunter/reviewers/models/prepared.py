"""Review by an agent's own subagents: we write the prompts, and later read the replies."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from bug_hunter.core import artifacts
from bug_hunter.core.contracts import Findings, FindingType, ReviewerRecord
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text, write_text
from bug_hunter.findings.reading import json_documents
from bug_hunter.reviewers.models.caller import PROMPT, REPLY, SNAPSHOT, Caller, OpenTask
from bug_hunter.reviewers.models.panel import panel_of, record_of
from bug_hunter.reviewers.models.prompts import filled
from bug_hunter.reviewers.models.replies import ParsedReply, claims_in, findings_from
from bug_hunter.reviewers.models.review import announce_cost
from bug_hunter.reviewers.models.session import Session

_KIND = "review"


class PreparedTask(TypedDict):
    kind: str
    agent: str
    remit: list[FindingType]
    pass_id: int
    files: list[str]
    prompt: str  # file names, beside the manifest
    reply: str


def write_prompts(caller: Caller, session: Session) -> list[PreparedTask]:
    caller.start()
    tasks = list(_written_tasks(caller.folder, caller.snapshot, session))
    announce_cost([(read_text(caller.folder / task["prompt"]), None) for task in tasks])
    written = {"plan": session.plan.identity, "snapshot": SNAPSHOT.as_posix(), "tasks": tasks}
    artifacts.save(caller.manifest, written)
    return tasks


def _written_tasks(folder: Path, snapshot: Path, session: Session) -> Iterator[PreparedTask]:
    plan = session.plan
    panel = panel_of(session.settings, session.request.change, session.options.effort)
    for turn, (listed, _) in enumerate(panel):
        # A subagent costs far more to start than a call, so it reads one order unless told to.
        persona = listed._replace(passes=listed.passes or 1)
        groups = plan.groups_for(persona, session.is_ours)
        questions = [each for group in groups for each in plan.questions(persona, turn, group)]
        for number, question in enumerate(questions, 1):
            stem = f"{persona.key}.{number}" if len(questions) > 1 else persona.key
            prompt, reply = PROMPT.format(stem), REPLY.format(stem)
            text = filled(
                "prepared",
                system=plan.system(persona),
                prompt=question.prompt,
                reply=(folder / reply).resolve(),
                snapshot=snapshot,
            )
            write_text(folder / prompt, text)
            yield PreparedTask(
                kind=_KIND,
                agent=persona.name,
                remit=list(persona.remit),
                pass_id=question.pass_id,
                files=plan.read_whole(persona, question.files),
                prompt=prompt,
                reply=reply,
            )


def read_replies(caller: Caller, session: Session) -> Findings:
    manifest = caller.manifest
    prepared = artifacts.load(manifest, "prepared")
    if prepared["plan"] != session.plan.identity:
        raise InputError(
            f"{manifest} was prepared for another change, or the code has changed since",
            remedy="Run `bug-hunter prepare` again, and have the new prompts answered.",
        )
    findings, records = [], []
    for task in prepared["tasks"]:
        record = record_of(task["agent"], task["remit"], task["files"])
        prompt, reply = caller.folder / task["prompt"], caller.folder / task["reply"]
        claims = _claims(reply, record)
        if record["status"] != "ok":
            again = OpenTask(kind=_KIND, prompt=str(prompt), reply=str(reply))
            caller.leave_open({**again, "problem": record["detail"]})
        for claim in claims.usable:
            claim["file"] = claim["file"].replace("\\", "/").split(f"{SNAPSHOT.as_posix()}/")[-1]
        agent, pass_id = task["agent"], task["pass_id"]
        findings += findings_from(claims.usable, agent, pass_id, task["files"], session.prompter)
        records.append(record)
    return {"findings": findings, "reviewers": records}


def _claims(reply: Path, record: ReviewerRecord) -> ParsedReply:
    """Read a reply, and note in `record` what is wrong with it."""
    if not reply.is_file():
        record["status"], record["detail"] = "missing", f"its reply is not at {reply}"
        return ParsedReply([], [])
    try:
        documents, broken = json_documents(read_text(reply))
    except InputError as error:
        documents, broken = [], [str(error)]
    claims = ParsedReply([], broken) if broken else claims_in(documents[-1])
    if claims.problems:
        record["status"], record["detail"] = "unusable", f"{reply}: {'; '.join(claims.problems)}"
    return claims
