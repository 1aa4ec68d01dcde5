"""Asking each persona's back end about the files for which no answer is cached."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from bug_hunter.agents import AgentError, Backend, Task
from bug_hunter.agents.protocol import EXPECTED_OUTPUT_TOKENS, estimate_tokens
from bug_hunter.core.contracts import Finding, Findings, ReviewerRecord
from bug_hunter.core.terminal import plural, say
from bug_hunter.redaction.scrub import scrub
from bug_hunter.reviewers.models.open_findings import have_a_basis
from bug_hunter.reviewers.models.panel import Persona, panel_of, record_of, split_assignment
from bug_hunter.reviewers.models.plan import Question
from bug_hunter.reviewers.models.replies import REPLY_SCHEMA, claims_in, findings_from
from bug_hunter.reviewers.models.session import Session

_MOST_ERRORS_IN_A_ROW = 3  # a back end that hangs would cost a time-out for every part
_WORTH_ANNOUNCING = 100_000  # tokens


@dataclass
class ModelReviewer:
    """One persona on one back end: a reviewer with one vote."""

    persona: Persona
    backend: Backend
    agent: str
    system: str
    findings: dict[str, list[Finding]] = field(default_factory=dict)  # by the file asked about
    failures: dict[str, AgentError] = field(default_factory=dict)
    outdated: set[str] = field(default_factory=set)  # files whose cached findings are stale
    errors_in_a_row: list[AgentError] = field(default_factory=list)  # since its last answer


class _Answer(NamedTuple):
    claims: list[dict[str, Any]]
    error: AgentError | None


def _reviewers(typed: Sequence[str], session: Session) -> list[ModelReviewer]:
    """Every back end is opened here, so a bad name or a missing approval costs no call."""
    panel = panel_of(session.settings, session.request.change, session.options.effort, typed)
    named, reviewers = {split_assignment(each)[1] for each in typed}, []
    for persona, specs in panel:
        own = [session.backend(spec, from_config=spec not in named) for spec in specs]
        for backend in own:
            agent = f"{persona.name} ({backend.name})" if len(own) > 1 else persona.name
            reviewers.append(ModelReviewer(persona, backend, agent, session.plan.system(persona)))
    return reviewers


def review(typed: Sequence[str], session: Session) -> Findings:
    """`typed` holds the back ends as the user named them."""
    reviewers = _reviewers(typed, session)
    queues = [
        [
            (reviewer, question)
            for group in session.plan.groups_for(reviewer.persona, session.is_ours)
            for question in _uncached_questions(reviewer, turn, group, session)
        ]
        for turn, reviewer in enumerate(reviewers)
    ]
    # In turns, so that a budget which runs out leaves some files read by the whole panel.
    jobs = list(filter(None, chain.from_iterable(zip_longest(*queues))))
    announce_cost([(each.system + question.prompt, each.backend) for each, question in jobs])
    answers = session.in_parallel(lambda job: _ask(job[0], job[1], session), jobs)
    for (reviewer, question), answer in zip(jobs, answers, strict=True):
        _add_answer(reviewer, question, answer, session)
    for reviewer, queue in zip(reviewers, queues, strict=True):
        for path in {path for _, each in queue for path in each.files} - reviewer.failures.keys():
            session.cache.put(_key(reviewer, path, session), reviewer.findings[path])
            for key in _reminder_keys(reviewer, path, session):
                session.cache.put(key, value=True)
    findings = [
        each for reviewer in reviewers for found in reviewer.findings.values() for each in found
    ]
    findings.sort(key=lambda f: (f["file"], f["line"], f["agent"], f["pass_id"], f["description"]))
    return {
        "findings": findings,
        "reviewers": [each for reviewer in reviewers for each in _records(reviewer, session)],
    }


def announce_cost(calls: Sequence[tuple[str, Backend | None]]) -> None:
    """Before a large review, say what its prompts will cost. An agent's calls have no price."""
    tokens = [estimate_tokens(prompt) for prompt, _ in calls]
    if sum(tokens) < _WORTH_ANNOUNCING:
        return
    prices = [
        backend.cost(count, EXPECTED_OUTPUT_TOKENS) if backend else None
        for count, (_, backend) in zip(tokens, calls, strict=True)
    ]
    dollars = f" (${sum(filter(None, prices)):.2f})" if all(prices) else ""
    say(
        f"A big change: {plural(len(calls), 'model call')}, with about {round(sum(tokens), -3):,} "
        f"tokens{dollars}. What the models then look up, debate or prove comes on top."
    )


def _uncached_questions(
    reviewer: ModelReviewer, turn: int, group: list[str], session: Session
) -> Iterator[Question]:
    unseen = []
    for path in group:
        kept = session.cache.get(key := _key(reviewer, path, session))
        if have_a_basis(kept) and all(
            map(session.cache.get, _reminder_keys(reviewer, path, session))
        ):
            standing = list(filter(None, map(session.standing.bases.standing, kept)))
            if len(standing) == len(kept):
                session.reused.append(key)
                reviewer.findings[path] = standing
                continue
            reviewer.outdated.add(path)
        reviewer.findings[path] = []
        unseen.append(path)
    return session.plan.questions(reviewer.persona, turn, unseen)


def _key(reviewer: ModelReviewer, path: str, session: Session) -> object:
    who = (reviewer.backend.identity, reviewer.agent, reviewer.system, reviewer.persona.passes)
    return (
        who,
        session.plan.content_of(path),
        len(session.plan.passages_for(reviewer.persona, path)),
    )


def _reminder_keys(reviewer: ModelReviewer, path: str, session: Session) -> list[object]:
    """A cached answer clears an open finding only if its reviewer was told of that finding."""
    return [(_key(reviewer, path, session), each) for each in session.standing.reminders([path])]


def _ask(reviewer: ModelReviewer, question: Question, session: Session) -> _Answer:
    if len(errors_in_a_row := list(reviewer.errors_in_a_row)) >= _MOST_ERRORS_IN_A_ROW:
        return _Answer([], errors_in_a_row[-1])
    best: list[dict[str, Any]] = []

    def problems(reply: Any) -> list[str]:
        claims = claims_in(reply)
        if len(claims.usable) > len(best):
            best[:] = claims.usable
        return claims.problems

    files, label = session.code.files, reviewer.persona.key
    task = Task(
        reviewer.system, question.prompt, REPLY_SCHEMA, files, label=label, problems=problems
    )
    contents = list(map(session.plan.content_of, question.files))
    is_current = reviewer.outdated.isdisjoint(question.files)
    try:
        reply = session.ask(reviewer.backend, task, contents, reuse=is_current)
    except AgentError as error:  # what could be read of a bad reply is still worth having
        scrub(best, session.request.secrets)
        if error.status in ("failed", "timeout"):
            reviewer.errors_in_a_row.append(error)
        return _Answer(best, error)
    reviewer.errors_in_a_row.clear()
    return _Answer(claims_in(reply).usable, None)


def _add_answer(
    reviewer: ModelReviewer, question: Question, answer: _Answer, session: Session
) -> None:
    files = question.files
    for finding in findings_from(
        answer.claims, reviewer.agent, question.pass_id, files, session.prompter
    ):
        finding["basis"] = session.standing.bases.of(finding)
        reviewer.findings[finding["file"] if finding["file"] in files else files[0]].append(finding)
    if answer.error:
        reviewer.failures = dict.fromkeys(files, answer.error) | reviewer.failures


def _records(reviewer: ModelReviewer, session: Session) -> Iterator[ReviewerRecord]:
    """One record for the files that were read, and one for each kind of failure."""

    def record(files: list[str]) -> ReviewerRecord:
        made = record_of(reviewer.agent, reviewer.persona.remit, files)
        made["backend"] = reviewer.backend.name
        return {**made, "without_tools": True} if session.is_blind(reviewer.backend) else made

    read = [path for path in reviewer.findings if path not in reviewer.failures]
    if read or not reviewer.failures:
        yield record(session.plan.read_whole(reviewer.persona, read))
    unread = defaultdict(list)
    for path, error in sorted(reviewer.failures.items()):
        unread[error.status].append(path)
    for status, paths in unread.items():
        yield {**record(paths), "status": status, "detail": reviewer.failures[paths[0]].reason}
