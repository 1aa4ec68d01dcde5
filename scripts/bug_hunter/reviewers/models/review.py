"""Asking each persona's back end about the files that it has not seen as they are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from bug_hunter.agents import AgentError, Backend, Task
from bug_hunter.agents.protocol import estimate_tokens
from bug_hunter.core.contracts import Finding, Findings, ReviewerRecord
from bug_hunter.core.terminal import say
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.models.open_findings import is_carried
from bug_hunter.reviewers.models.panel import (
    Persona,
    backends_for,
    personas_of,
    record_of,
    split_assignment,
)
from bug_hunter.reviewers.models.plan import Question
from bug_hunter.reviewers.models.replies import REPLY_SCHEMA, claims_in, findings_from
from bug_hunter.reviewers.models.session import Session

_MOST_BREAKDOWNS = 3  # in a row; a back end that hangs would cost a time-out for every part
_WORTH_ANNOUNCING = 20  # calls


@dataclass
class Seat:
    """One persona on one back end: a reviewer with one vote."""

    persona: Persona
    backend: Backend
    agent: str
    system: str
    findings: dict[str, list[Finding]] = field(default_factory=dict)  # by the file asked about
    failures: dict[str, AgentError] = field(default_factory=dict)
    outdated: set[str] = field(default_factory=set)  # files whose cached findings have lapsed
    breakdowns: list[AgentError] = field(default_factory=list)  # since its last answer


class _Answer(NamedTuple):
    claims: list[dict[str, Any]]
    error: AgentError | None


def _seats(typed: Sequence[str], session: Session) -> list[Seat]:
    """Every back end is opened here, so a bad name or a missing approval costs no call."""
    personas = personas_of(session.settings, session.request.change)
    specs, named = backends_for(personas, typed), {split_assignment(each)[1] for each in typed}
    seats = []
    for persona in personas:
        own = [session.backend(spec, from_config=spec not in named) for spec in specs[persona.key]]
        for backend in own:
            agent = f"{persona.name} ({backend.name})" if len(own) > 1 else persona.name
            seats.append(Seat(persona, backend, agent, session.plan.system(persona)))
    return seats


def review(typed: Sequence[str], session: Session) -> Findings:
    """`typed` holds the back ends as the user named them."""
    seats = _seats(typed, session)
    groups = [list(filter(session.is_ours, group)) for group in session.plan.groups]
    queues = [
        [(seat, question) for group in groups for question in _due(seat, turn, group, session)]
        for turn, seat in enumerate(seats)
    ]
    # In turns, so that a budget which runs out leaves some files read by the whole panel.
    jobs = list(filter(None, chain.from_iterable(zip_longest(*queues))))
    if len(jobs) >= _WORTH_ANNOUNCING:
        tokens = sum(estimate_tokens(seat.system, question.prompt) for seat, question in jobs)
        say(
            f"A big change: {len(jobs)} model calls, with about {tokens:,} tokens in their prompts."
        )
    answers = session.in_parallel(lambda job: _ask(job[0], job[1], session), jobs)
    for (seat, question), answer in zip(jobs, answers, strict=True):
        _take(seat, question, answer, session)
    for seat, queue in zip(seats, queues, strict=True):
        for path in {path for _, each in queue for path in each.files} - seat.failures.keys():
            session.cache.put(_key(seat, path, session), seat.findings[path])
            for key in _reminder_keys(seat, path, session):
                session.cache.put(key, value=True)
    findings = [each for seat in seats for found in seat.findings.values() for each in found]
    findings.sort(key=lambda f: (f["file"], f["line"], f["agent"], f["pass_id"], f["description"]))
    return {"findings": findings, "reviewers": [each for s in seats for each in _records(s)]}


def _due(seat: Seat, turn: int, group: list[str], session: Session) -> Iterator[Question]:
    unseen = []
    for path in filter(seat.persona.reads, group):
        kept = session.cache.get(key := _key(seat, path, session))
        if is_carried(kept) and all(map(session.cache.get, _reminder_keys(seat, path, session))):
            standing = list(filter(None, map(session.standing.bases.standing, kept)))
            if len(standing) == len(kept):
                session.reused.append(key)
                seat.findings[path] = standing
                continue
            seat.outdated.add(path)
        seat.findings[path] = []
        unseen.append(path)
    return session.plan.questions(seat.persona, turn, unseen)


def _key(seat: Seat, path: str, session: Session) -> object:
    who = (seat.backend.identity, seat.agent, seat.system, seat.persona.passes)
    return who, session.plan.content_of(path)


def _reminder_keys(seat: Seat, path: str, session: Session) -> list[object]:
    """A cached answer clears an open finding only if its reviewer was told of that finding."""
    return [(_key(seat, path, session), each) for each in session.standing.reminders([path])]


def _ask(seat: Seat, question: Question, session: Session) -> _Answer:
    if len(breakdowns := list(seat.breakdowns)) >= _MOST_BREAKDOWNS:
        return _Answer([], breakdowns[-1])
    best: list[dict[str, Any]] = []

    def problems(reply: Any) -> list[str]:
        claims = claims_in(reply)
        if len(claims.usable) > len(best):
            best[:] = claims.usable
        return claims.problems

    files, label = session.code.files, seat.persona.key
    task = Task(seat.system, question.prompt, REPLY_SCHEMA, files, label=label, problems=problems)
    contents = list(map(session.plan.content_of, question.files))
    is_current = seat.outdated.isdisjoint(question.files)
    try:
        reply = session.ask(seat.backend, task, contents, reuse=is_current)
    except AgentError as error:  # what could be read of a bad reply is still worth having
        scrub(best, session.request.secrets)
        if error.status in ("failed", "timeout"):
            seat.breakdowns.append(error)
        return _Answer(best, error)
    seat.breakdowns.clear()
    return _Answer(claims_in(reply).usable, None)


def _take(seat: Seat, question: Question, answer: _Answer, session: Session) -> None:
    files = question.files
    for finding in findings_from(answer.claims, seat.agent, question.pass_id, files, session.code):
        finding["basis"] = session.standing.bases.of(finding)
        seat.findings[finding["file"] if finding["file"] in files else files[0]].append(finding)
    if answer.error:
        seat.failures = dict.fromkeys(files, answer.error) | seat.failures


def _records(seat: Seat) -> Iterator[ReviewerRecord]:
    """One for the files that were read, and one for each way in which others were not."""

    def record(files: list[str]) -> ReviewerRecord:
        return {**record_of(seat.agent, seat.persona.remit, files), "backend": seat.backend.name}

    read = [path for path in seat.findings if path not in seat.failures]
    if read or not seat.failures:
        yield record(read)
    unread = defaultdict(list)
    for path, error in sorted(seat.failures.items()):
        unread[error.status].append(path)
    for status, paths in unread.items():
        yield {**record(paths), "status": status, "detail": seat.failures[paths[0]].reason}
