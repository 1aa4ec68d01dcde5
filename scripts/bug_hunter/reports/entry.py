"""One bucket of a verdict, with the text that all report formats show."""

import re
import shlex
from functools import cached_property
from typing import NamedTuple

from bug_hunter.core.contracts import (
    Debate,
    Finding,
    VerdictItem,
    findings_in_place,
    is_proven,
    owner_of,
)
from bug_hunter.findings.edits import Edit
from bug_hunter.redaction import MASK
from bug_hunter.reports.phrases import clip, clip_line, sentences, some_of
from bug_hunter.reports.proof import ShownProof, why_unproven

LONGEST_DESCRIPTION = 2000
_LONGEST_TITLE = 100
_MOST_PLACES = 4
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s+[^a-z\s])|。")
_VOTE = re.compile(r"(Accepted|Disputed|Rejected): (.+)\.")
_RULINGS = {
    "confirmed": "A debate confirmed it",
    "refuted": "A debate refuted it",
    "undecided": "A debate did not settle it",
    "failed": "The debate on it failed",
}


class CodeLine(NamedTuple):
    number: int
    text: str
    is_marked: bool


class Entry:
    def __init__(
        self, item: VerdictItem, *, among_tested: bool = False, threshold: float = 0.0
    ) -> None:
        """`among_tested` says that the review put findings to a test, if not this one."""
        self.item, self.findings = item, item["findings"]
        self.id, self.severity = item["bucket_id"], item["severity"]
        self.type, self.score = item["primary_type"], item["score"]
        self.score_text = _rounded(self.score, threshold)
        self.file, self.line = item["file"], int(item["line"])
        self.place = f"{self.file}:{self.line}"
        self.main_finding = self.findings[0]
        self.description = clip(self.main_finding["description"], LONGEST_DESCRIPTION)
        self.debate: Debate | None = item.get("debate")
        self.is_proven = is_proven(item)
        self.unproven_line = why_unproven(item)
        is_open = item["outcome"] == "accepted" or item["disputed"]
        if among_tested and is_open and not (self.unproven_line or self.has_failing_test):
            self.unproven_line = "Unproven: no test was run for it."

    @cached_property
    def _headed(self) -> tuple[str, str]:
        """Without a title from its reviewer, the first sentence is one."""
        text, given = self.description.strip(), self.main_finding.get("title")
        if isinstance(given, str) and given.strip():
            return clip_line(given, _LONGEST_TITLE), text
        ends = (
            m.end() for m in _SENTENCE_END.finditer(text) if text.count("`", 0, m.end()) % 2 == 0
        )
        end = next(ends, len(text))
        if end <= _LONGEST_TITLE and "\n" not in text[:end]:
            return text[:end], text[end:].strip()
        return "", text

    @property
    def title(self) -> str:
        """Empty if the description has no short start, since a cut one would say it twice."""
        return self._headed[0]

    @property
    def explanation(self) -> str:
        """The trigger and the harm: what the description says beyond the title."""
        return self._headed[1]

    @property
    def also_at_line(self) -> str:
        places = [f"{each['file']}:{each['line']}" for each in self.item.get("also_at", ())]
        return f"Also reported at {some_of(places, _MOST_PLACES)}." if places else ""

    @property
    def next_command(self) -> str:
        """Empty where the proof names it, or the bug is not this change's."""
        if (self.proof and self.proof.has_tested_patch) or self.item["outcome"] != "accepted":
            return ""
        verb = "apply" if self.edit and not self.mark else "fix"
        return f"bug-hunter {verb} {shlex.quote(clip_line(self.id, _LONGEST_TITLE))}"

    @cached_property
    def proof(self) -> ShownProof | None:
        is_shown = self.is_proven or self.item["outcome"] == "preexisting"
        return ShownProof(self.item) if is_shown and "proof" in self.item else None

    @property
    def has_failing_test(self) -> bool:
        """A proof, or one of the project's own tests that the tests reviewer saw fail."""
        return self.is_proven or any(finding.get("proven") for finding in self.findings)

    @property
    def mark(self) -> str:
        """The word that says how far tests bear it out. A review without tests has none."""
        if self.item["outcome"] == "preexisting":
            return "preexisting"
        return "proven" if self.is_proven else "unproven" if self.unproven_line else ""

    @property
    def label(self) -> str:
        return f"{self.mark} {self.severity} {self.type}".lstrip()

    @property
    def end_line(self) -> int:
        return max(self.line, int(self.main_finding.get("end_line", 0)))

    @property
    def owner(self) -> str:
        return owner_of(self.type).name

    @property
    def rule(self) -> str:
        """An analyzer's rule, or else the type of bug: a name that the next run gives too."""
        rules = (f"{f['agent']}/{f['rule']}" for f in self.findings if f.get("rule"))
        return min(rules, default=self.type)

    @property
    def reporters(self) -> list[str]:
        named = (f["agent"] + (f" ({f['rule']})" if f.get("rule") else "") for f in self.findings)
        return list(dict.fromkeys(named))

    @cached_property
    def fix(self) -> Finding | None:
        """The finding whose fix is shown: the one nearest to being applicable as it is."""
        fixes = (each for each in findings_in_place(self.item) if each.get("fix_code", "").strip())
        return max(fixes, key=_readiness, default=None)

    @property
    def shown_fix(self) -> Finding | None:
        """A reviewer's fix gives way to a patch that has passed the proof."""
        return None if self.proof and self.proof.has_patch else self.fix

    @property
    def fix_is_example(self) -> bool:
        return (fix := self.fix) is not None and _is_example(fix)

    @property
    def fix_label(self) -> str:
        if (fix := self.fix) is not None and _is_example(fix):
            return "Example fix"
        return "Checked fix" if fix is not None and _is_exact(fix) else "Suggested fix"

    @property
    def fix_note(self) -> str:
        """What the check of the fix found, if there was one."""
        check = fix.get("fix_check") if (fix := self.fix) else None
        if check is None or self.fix_is_example:
            return ""
        if check["status"] == "verified":
            untested = "No test was run on it." if self.mark else "No test was run."
            return f"It applies, parses and brings no new analyzer finding. {untested}"
        return sentences([f"Not verified: {check['reason']}"])

    @property
    def edit(self) -> Edit | None:
        """The fix, if a program may apply it as it is. Its text has no final line break."""
        if (fix := self.fix) is None or not _is_exact(fix):
            return None
        lines = _lines_of(fix)
        return Edit(lines[0], lines[-1], fix["fix_code"].removesuffix("\n").removesuffix("\r"))

    @property
    def other_wordings(self) -> list[Finding]:
        """The descriptions that are not shown whole."""
        distinct = {finding["description"]: finding for finding in reversed(self.findings)}
        shown = self.title, self.explanation
        return [f for text, f in reversed(distinct.items()) if text.strip() not in shown]

    @property
    def code(self) -> list[CodeLine]:
        """The lines around the finding, without blank ones at either end."""
        shown = next((each for each in findings_in_place(self.item) if "snippet" in each), None)
        if shown is None:
            return []
        marked = _lines_of(shown)
        numbered = enumerate(shown["snippet"]["lines"], int(shown["snippet"]["start"]))
        lines = [CodeLine(number, text, number in marked) for number, text in numbered]
        kept = [index for index, line in enumerate(lines) if line.is_marked or line.text.strip()]
        return lines[kept[0] : kept[-1] + 1] if kept else []

    @property
    def debate_line(self) -> str:
        if (debate := self.debate) is None:
            return ""
        ruling = sentences([f"{_RULINGS[debate['ruling']]}: {debate['reason']}"])
        cited = ", ".join(f"{each['file']}:{each['line']}" for each in debate["evidence"])
        return clip(ruling, LONGEST_DESCRIPTION) + (f" See {cited}." if cited else "")

    @property
    def score_reasons(self) -> list[str]:
        """The reasons, without the one that quotes the debate, which is shown separately."""
        reasons = list(map(self._as_it_stands, self.item["score_reasons"]))
        if self.debate and (told := self.debate["reason"].rstrip(".")):
            return [reason for reason in reasons if f": {told}" not in reason]
        return reasons

    def _as_it_stands(self, reason: str) -> str:
        """The vote's conclusion must not read as the last word once it has been overruled."""
        vote, outcome = _VOTE.fullmatch(reason), self.item["outcome"]
        if not vote or (vote[1] == outcome.capitalize()):
            return reason
        by_debate = outcome == "refuted" or (self.debate and self.debate["ruling"] == "confirmed")
        if outcome == "dismissed" or not (self.proof or by_debate):
            return reason
        judge = "a test" if self.proof else "a debate"
        return f"{vote[2][0].upper()}{vote[2][1:]}, but {judge} overruled the vote."

    @property
    def why_ranked(self) -> str:
        return sentences(["; ".join(self.item["rank_reasons"])])

    @property
    def why(self) -> str:
        return sentences(self.score_reasons + ([self.debate_line] if self.debate else []))


def _rounded(score: float, threshold: float) -> str:
    """To two places, unless that would put the score on the other side of the threshold."""
    text = f"{score:.2f}"
    return text if (float(text) < threshold) == (score < threshold) else f"{score:g}"


def _lines_of(finding: Finding) -> range:
    line = int(finding["line"])  # JSON Schema takes 12.0 for an integer
    return range(line, max(line, int(finding.get("end_line", 0))) + 1)


def _is_example(fix: Finding) -> bool:
    """Whether the fix is a rule's general example, and not a rewrite of this code."""
    return "rule" in fix and not fix.get("fix_replaces_lines")


def _is_exact(fix: Finding) -> bool:
    return (
        fix.get("fix_replaces_lines", False)
        and "fix_check" in fix
        and fix["fix_check"]["status"] == "verified"
        and MASK not in fix["fix_code"]  # it would overwrite the value that was hidden
    )


def _readiness(fix: Finding) -> tuple[bool, ...]:
    return _is_exact(fix), fix.get("fix_replaces_lines", False), not _is_example(fix)
