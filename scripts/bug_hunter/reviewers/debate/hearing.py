"""One debate: the advocate speaks, the sceptic answers, the judge rules."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bug_hunter.agents import AgentError, Backend, Task
from bug_hunter.core.contracts import Citation, Debate, VerdictItem
from bug_hunter.core.terminal import plural, printable
from bug_hunter.reviewers.debate.evidence import checked
from bug_hunter.reviewers.models.passages import Passage, packed
from bug_hunter.reviewers.models.prompts import Background
from bug_hunter.reviewers.models.replies import object_of
from bug_hunter.reviewers.models.session import Session

_TEXT = {"type": "string"}
_CITATION = object_of({"file": _TEXT, "line": {"type": "integer"}, "quote": _TEXT})
_EVIDENCE = {"type": "array", "items": _CITATION, "maxItems": 20}
_RULING = {"type": "string", "enum": ["confirmed", "refuted", "undecided"]}
_SPEECH = object_of({"argument": _TEXT, "evidence": _EVIDENCE})
_SCHEMAS = {
    "advocate": _SPEECH,
    "sceptic": _SPEECH,
    "judge": object_of({"reason": _TEXT, "evidence": _EVIDENCE, "ruling": _RULING}),
}
_MOST_CLAIMS = 5
_LONGEST_TEXT = 2000


class _Case(NamedTuple):
    path: str
    claims: list[str]
    passages: list[Passage]
    background: Background


class _Speech(NamedTuple):
    role: str
    argument: str
    evidence: list[Citation]
    invented: int


def hear(items: Sequence[VerdictItem], backend: Backend, session: Session) -> dict[str, Debate]:
    """By bucket."""
    cases = [_case(item, session) for item in items]
    debates = session.in_parallel(lambda case: _Hearing(case, backend, session).held(), cases)
    return {item["bucket_id"]: debate for item, debate in zip(items, debates, strict=True)}


def _case(item: VerdictItem, session: Session) -> _Case:
    """Who reported it, and how surely, is withheld: it would sway the judge and prove nothing."""
    path, line = item["file"], item["line"]
    claims = dict.fromkeys(
        _tidy(f"{f['file']}:{f['line']}, {f['severity']} {f['type']}: {f['description']}")
        for f in item["findings"]
    )
    nearest = sorted(
        session.plan.passages.get(path, ()),
        key=lambda each: max(each.shown.start - line, line - each.shown.stop, 0),
    )
    passages = next(packed(nearest, session.prompter.part_size // 2, lambda each: each.size), [])
    background = session.prompter.background({path: [line]}, passages)
    return _Case(path, list(claims)[:_MOST_CLAIMS], sorted(passages, key=_first_line), background)


def _first_line(passage: Passage) -> int:
    return passage.shown.start


class _Hearing:
    def __init__(self, case: _Case, backend: Backend, session: Session) -> None:
        self._case, self._backend, self._session = case, backend, session
        self._speeches: list[_Speech] = []

    def held(self) -> Debate:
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
        task = Task(system, prompt, _SCHEMAS[role], session.code.files, label=role)
        return session.ask(self._backend, task, session.code.lines(case.path))


def _tidy(text: str) -> str:
    return printable(text).strip()[:_LONGEST_TEXT]
