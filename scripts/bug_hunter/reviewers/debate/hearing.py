"""One debate: the advocate speaks, the sceptic answers, the judge rules."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bug_hunter.agents import AgentError, Backend, Task
from bug_hunter.core import schemas
from bug_hunter.core.contracts import Citation, Debate, VerdictItem
from bug_hunter.core.terminal import plural, printable
from bug_hunter.reviewers.debate.citations import checked
from bug_hunter.reviewers.models.passages import Passage
from bug_hunter.reviewers.models.prompts import Background
from bug_hunter.reviewers.models.replies import object_schema
from bug_hunter.reviewers.models.session import Session

_TEXT = {"type": "string"}
_CITATION = object_schema({"file": _TEXT, "line": {"type": "integer"}, "quote": _TEXT})
_EVIDENCE = {"type": "array", "items": _CITATION, "maxItems": 20}
_RULING = {"type": "string", "enum": ["confirmed", "refuted", "undecided"]}
_SPEECH = object_schema({"argument": _TEXT, "evidence": _EVIDENCE})
_SCHEMAS = {
    "advocate": _SPEECH,
    "sceptic": _SPEECH,
    "judge": object_schema({"reason": _TEXT, "evidence": _EVIDENCE, "ruling": _RULING}),
}
_MOST_CLAIMS = 5
_LONGEST_TEXT = 2000


class _Case(NamedTuple):
    key: object
    is_outdated: bool  # a ruling is cached, but a line that it cites is gone
    claims: list[str]
    passages: list[Passage]
    background: Background


class _Speech(NamedTuple):
    role: str
    argument: str
    evidence: list[Citation]
    invented: int


def standing_debates(items: Sequence[VerdictItem], session: Session) -> dict[str, Debate]:
    """By bucket: the rulings of earlier reviews on findings whose code is unchanged."""
    debates = {}
    for item in items:
        debate = _with_evidence_in_place(session.standing.ruling_on(item), session)
        # What one back end could not settle, another may.
        is_new_judge = debate and session.debater and session.debater.name != debate["backend"]
        if debate and not (is_new_judge and debate["ruling"] == "undecided"):
            debates[item["bucket_id"]] = debate
    return debates


def hear(items: Sequence[VerdictItem], backend: Backend, session: Session) -> dict[str, Debate]:
    """Each item's debate by its bucket id, from the cache or held now."""
    debates, cases = {}, {}
    for item in items:
        kept = session.cache.get(key := _key(item, backend, session))
        is_sound = kept and not schemas.problems(kept, "debate")
        if is_sound and (debate := _with_evidence_in_place(kept, session)):
            session.reused.append(key)
            debates[item["bucket_id"]] = debate
        else:
            cases[item["bucket_id"]] = _case(item, key, session, is_outdated=bool(kept))
    pending = [_Debate(case, backend, session) for case in cases.values()]
    results = session.in_parallel(_Debate.run, pending)
    for case, debate in zip(cases.values(), results, strict=True):
        if debate["ruling"] != "failed":
            session.cache.put(case.key, debate)
    return debates | dict(zip(cases, results, strict=True))


def _key(item: VerdictItem, backend: Backend, session: Session) -> object:
    """The cache key: the claims and the code that they depend on, without its position."""
    claims = {
        (f["severity"], f["type"], f["description"], *session.standing.bases.of(f).values())
        for f in item["findings"]
    }
    return (
        "debate",
        backend.identity,
        sorted(claims),
        session.prompter.standards_for([item["file"]]),
    )


def _with_evidence_in_place(debate: Debate | None, session: Session) -> Debate | None:
    """The debate with its cited lines at their present places. None if one of them is gone."""
    if debate is None:
        return None
    evidence = []
    for cited in debate["evidence"]:
        paths = (cited["file"],) if session.code.lines(cited["file"]) else session.plan.passages
        found = (checked([{**cited, "file": path}], session.code).cited for path in paths)
        if not (places := next(filter(None, found), None)):
            return None
        evidence += places
    return {**debate, "evidence": evidence}


def _case(item: VerdictItem, key: object, session: Session, *, is_outdated: bool) -> _Case:
    """Who reported it, and how surely, is withheld: it would sway the judge and prove nothing."""
    path, line = item["file"], item["line"]
    claims = dict.fromkeys(
        _tidy(f"{f['file']}:{f['line']}, {f['severity']} {f['type']}: {f['description']}")
        for f in item["findings"]
    )
    passages = session.plan.passages_near(path, line)
    background = session.prompter.background({path: [line]}, passages)
    return _Case(key, is_outdated, list(claims)[:_MOST_CLAIMS], passages, background)


class _Debate:
    def __init__(self, case: _Case, backend: Backend, session: Session) -> None:
        self._case, self._backend, self._session = case, backend, session
        self._speeches: list[_Speech] = []

    def run(self) -> Debate:
        debate = Debate(ruling="failed", reason="", evidence=[], backend=self._backend.name)
        try:
            debate["advocate"] = self._speak("advocate")
            debate["sceptic"] = self._speak("sceptic")
            self._rule(debate)
        except AgentError as error:
            debate["reason"] = error.reason
        return debate

    def _speak(self, role: str) -> str:
        reply = self._ask(role)
        evidence = checked(reply["evidence"], self._session.code)
        self._speeches.append(_Speech(role, _tidy(reply["argument"]), *evidence))
        return self._speeches[-1].argument

    def _rule(self, debate: Debate) -> None:
        reply = self._ask("judge")
        debate["ruling"], debate["reason"] = reply["ruling"], _tidy(reply["reason"])
        debate["evidence"], invented = checked(reply["evidence"], self._session.code)
        if reply["ruling"] != "undecided" and (invented or not debate["evidence"]):
            fault = f"{plural(invented, 'line')} not in the code" if invented else "no line of code"
            debate["ruling"] = "undecided"
            debate["reason"] = f"the judge {reply['ruling']} it, but cited {fault}"

    def _ask(self, role: str) -> Any:
        case, session, prompter = self._case, self._session, self._session.prompter
        more = {"role": role, "claims": case.claims, "speeches": self._speeches}
        prompt = prompter.question("debate", case.passages, case.background, **more)
        system = prompter.render("debate_system", role=role)
        files, topic = session.code.files, ascii(case.key)
        task = Task(system, prompt, _SCHEMAS[role], files, label=role, topic=topic)
        return session.ask(self._backend, task, case.key, reuse=not case.is_outdated)


def _tidy(text: str) -> str:
    return printable(text).strip()[:_LONGEST_TEXT]
