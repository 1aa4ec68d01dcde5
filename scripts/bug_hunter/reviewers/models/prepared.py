"""Review by an agent's own subagents: we write the prompts, and later read the replies."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from bug_hunter.core import artifacts
from bug_hunter.core.contracts import Findings, FindingType, ReviewerRecord
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import make_self_ignoring, read_text, remove, write_text
from bug_hunter.core.output_folder import MANIFEST
from bug_hunter.findings.reading import json_documents
from bug_hunter.reviewers.models.panel import personas_of, record_of
from bug_hunter.reviewers.models.prompts import filled
from bug_hunter.reviewers.models.replies import ParsedReply, claims_in, findings_from
from bug_hunter.reviewers.models.session import Session

_OWN_FILES = ("*.prompt.md", "*.reply.json")
# In the project, where subagents may read without asking; hidden, so that test runners pass it by.
_SNAPSHOT = Path(".snapshot/code")


class PreparedTask(TypedDict):
    agent: str
    remit: list[FindingType]
    pass_id: int
    files: list[str]
    prompt: str  # file names, beside the manifest
    reply: str


def write_prompts(manifest: Path, session: Session) -> list[PreparedTask]:
    folder = manifest.parent
    if folder.is_symlink():
        raise InputError(f"{folder} is a symbolic link", remedy="Remove it.")
    make_self_ignoring(folder)
    # An existing reply is from an earlier review, or was planted by the change.
    for stale in [path for pattern in _OWN_FILES for path in folder.glob(pattern)]:
        stale.unlink()
    snapshot = _write_snapshot(snapshot_of(manifest), session)
    tasks = list(_written_tasks(folder, snapshot, session))
    written = {"plan": session.plan.identity, "snapshot": _SNAPSHOT.as_posix(), "tasks": tasks}
    artifacts.save(manifest, written)
    return tasks


def snapshot_of(manifest: Path) -> Path:
    """The redacted copy of the project that the subagents read."""
    return manifest.parent.resolve() / _SNAPSHOT


def _write_snapshot(target: Path, session: Session) -> Path:
    remove(target.parent)
    make_self_ignoring(target.parent)
    write_text(target.parent / ".ignore", "!*\n")  # or ripgrep would pass over what git ignores
    return Path(shutil.copytree(session.code.files.folder, target))


def _written_tasks(folder: Path, snapshot: Path, session: Session) -> Iterator[PreparedTask]:
    plan = session.plan
    for turn, persona in enumerate(personas_of(session.settings, session.request.change)):
        # A subagent costs far more to start than a call, so it reads one order unless told to.
        persona = persona._replace(passes=persona.passes or 1)
        groups = (list(filter(persona.reads, group)) for group in plan.groups)
        questions = [each for group in groups for each in plan.questions(persona, turn, group)]
        for number, question in enumerate(questions, 1):
            stem = f"{persona.key}.{number}" if len(questions) > 1 else persona.key
            prompt, reply = (pattern.replace("*", stem) for pattern in _OWN_FILES)
            text = filled(
                "prepared",
                system=plan.system(persona),
                prompt=question.prompt,
                reply=(folder / reply).resolve(),
                snapshot=snapshot,
            )
            write_text(folder / prompt, text)
            yield PreparedTask(
                agent=persona.name,
                remit=list(persona.remit),
                pass_id=question.pass_id,
                files=question.files,
                prompt=prompt,
                reply=reply,
            )


def read_replies(source: Path, session: Session) -> Findings:
    manifest = source / MANIFEST.name if source.is_dir() else source
    prepared = artifacts.load(manifest, "prepared")
    if prepared["plan"] != session.plan.identity:
        raise InputError(
            f"{manifest} was prepared for another change, or the code has changed since",
            remedy="Run `bug-hunter prepare` again, and have the new prompts answered.",
        )
    findings, records, snapshot = [], [], snapshot_of(manifest)
    for task in prepared["tasks"]:
        record = record_of(task["agent"], task["remit"], task["files"])
        claims = _claims(manifest.with_name(task["reply"]), record)
        for claim in claims.usable:
            claim["file"] = claim["file"].replace("\\", "/").split(f"{_SNAPSHOT.as_posix()}/")[-1]
        agent, pass_id = task["agent"], task["pass_id"]
        findings += findings_from(claims.usable, agent, pass_id, task["files"], session.code)
        records.append(record)
    if all(record["status"] == "ok" for record in records):  # otherwise a task may be repeated
        remove(snapshot.parent)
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
