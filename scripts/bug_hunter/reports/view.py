"""A verdict, with the sections and sentences that all report formats show."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Literal, NamedTuple

from bug_hunter.core.contracts import (
    SEVERITIES,
    Candidates,
    Verdict,
    VerdictItem,
    all_items,
    ranked,
)
from bug_hunter.core.terminal import plural
from bug_hunter.findings.gate import blocking, coverage_of, has_finished, judge
from bug_hunter.reports.entry import Entry
from bug_hunter.reports.phrases import sentences, some_of

PREEXISTING = "These bugs are there without the change too, so they never fail the gate."
_MOST_IDS = 5


class ReviewerRow(NamedTuple):
    name: str
    kind: str
    files: tuple[str, ...] | None
    findings: int
    status: str
    backend: str


class Advice(NamedTuple):
    level: Literal["stop", "check", "go"]
    text: str


class ReportView:
    def __init__(self, verdict: Verdict, debate: Candidates | None = None) -> None:
        self.verdict, self.gate = verdict, judge(verdict)
        self.change, self.impact = verdict.get("change"), verdict.get("impact")
        self.set_aside, self.notes = verdict.get("set_aside", []), verdict.get("notes", [])
        self.coverage = coverage_of(verdict)
        candidates = debate["candidates"] if debate else []
        picked = {each["bucket_id"] for each in candidates if each["reason"] != "type_conflict"}
        self.was_tested = any("proof" in i or "proof_error" in i for i in all_items(verdict))
        entry = partial(Entry, among_tested=self.was_tested, threshold=verdict["threshold"])
        self.accepted = [entry(item) for item in ranked(verdict["accepted"])]
        self.proven = [each for each in self.accepted if each.is_proven]
        self.preexisting: list[Entry] = []
        self.disputed: list[Entry] = []
        self.rejected: list[Entry] = []
        self.style_count = 0
        for item in ranked(filter(_is_shown, verdict["rejected"])):
            if item["outcome"] == "style":
                self.style_count += 1
            elif item["outcome"] == "preexisting":
                self.preexisting.append(entry(item))
            elif item["disputed"] or (
                item["bucket_id"] in picked and item["outcome"] == "below_threshold"
            ):
                self.disputed.append(entry(item))
            else:
                self.rejected.append(entry(item))

    @property
    def conflicts(self) -> list[Entry]:
        """Accepted, though the reviewers disagree on what kind of bug it is."""
        return [entry for entry in self.accepted if entry.item["type_conflict"]]

    @property
    def is_empty_change(self) -> bool:
        return self.change is not None and not self.change["files"]

    @property
    def headline(self) -> str:
        counts = Counter(entry.severity for entry in self.accepted)
        by_severity = ", ".join(
            f"{counts[level]:,} {level}" for level in SEVERITIES if counts[level]
        )
        others = {
            "disputed": self.disputed,
            "rejected": self.rejected,
            "preexisting": self.preexisting,
        }
        besides = ", ".join(f"{len(each):,} {name}" for name, each in others.items() if each)
        found = f"{self._accepted_phrase} ({by_severity})" if self.accepted else "No findings"
        parts = [f"{found}, besides {besides}" if besides else found, self.unread_phrase]
        return sentences(list(filter(None, parts)))

    @property
    def _accepted_phrase(self) -> str:
        if not self.was_tested:
            return plural(len(self.accepted), "finding")
        if not (unproven := len(self.accepted) - len(self.proven)):
            return plural(len(self.proven), "proven finding")
        proven = f"{len(self.proven):,} proven and " if self.proven else ""
        return proven + plural(unproven, "unproven finding")

    @property
    def unread_phrase(self) -> str | None:
        """For a headline: how much source went unread. It holds no text of the user's."""
        read, unread, skipped = map(len, self.coverage)
        if not (missing := unread + skipped):
            return None
        files = plural(read + missing, "changed source file")
        phrase = f"{missing:,} of {files} {'was' if missing == 1 else 'were'} not read"
        return f"{phrase} ({skipped:,} skipped)" if skipped else phrase

    @property
    def scope(self) -> str:
        if self.change is None:
            return "No diff was given, so the findings were not checked against the code."
        if self.is_empty_change:
            return f"Nothing to review in {self.change['description']}."
        size = f"+{self.change['added']:,} −{self.change['removed']:,}"
        files = plural(len(self.change["files"]), "file")
        return f"Reviewed {self.change['description']}: {files}, {size}."

    @property
    def gate_line(self) -> str | None:
        level = self.gate.fail_on_severity
        if self.gate.blocking:
            return f"Gate failed: {', and '.join(self._gate_causes())}."
        if self.gate.incomplete or level == "none":
            return None
        caveat = ", but some source was not read" if self.unread_phrase else ""
        lower = self.verdict.get("fail_on_proven")
        proven = f", and no proven {lower} finding" if lower and lower != level else ""
        return f"Gate passed: nothing of severity {level} or worse{proven}{caveat}."

    @property
    def advice(self) -> Advice | None:
        """Whether to merge, where no gate says so."""
        if self.status != "ungated" or not self._can_be_merged:
            return None
        as_in_ci = self.verdict | {"fail_on_severity": "critical", "fail_on_proven": "major"}
        if stopping := blocking(as_in_ci):
            return self._mend_first(stopping)
        doubtful = [
            *(each.id for each in self.accepted if each.severity == "major"),
            *(each.id for each in self.disputed if each.severity == "critical"),
        ]
        if doubtful:
            return Advice("check", f"Check {some_of(doubtful, _MOST_IDS)} before you merge.")
        if self.unread_phrase or self.set_aside:
            return Advice("check", "Nothing found should stop the merge, but not all was read.")
        if self.no_model_note:
            return Advice("check", "The analyzers found nothing that should stop the merge.")
        return Advice("go", "Nothing found should stop the merge.")

    @property
    def merge_answer(self) -> Advice | None:
        """Whether to merge, in those words, with a gate or without one."""
        if self.status == "ungated" or not self._can_be_merged:
            return self.advice
        if self.gate.blocking:
            return self._mend_first(self.gate.blocking)
        if self.gate.incomplete:
            return Advice("check", "This review is incomplete. Do not merge yet.")
        if self.unread_phrase or self.set_aside:
            return Advice("check", "This change may merge, but not all was read.")
        return Advice("go", "This change may merge.")

    @property
    def _can_be_merged(self) -> bool:
        return not (self.is_empty_change or (self.change and self.change.get("audit")))

    def _mend_first(self, items: list[VerdictItem]) -> Advice:
        stopping = {item["bucket_id"] for item in items}
        ids = [each.id for each in self.accepted if each.id in stopping]
        return Advice("stop", f"Do not merge yet: mend {some_of(ids, _MOST_IDS)} first.")

    def _gate_causes(self) -> Iterator[str]:
        without_proofs = self.verdict.copy()
        lower = without_proofs.pop("fail_on_proven", None)
        severe = len(blocking(without_proofs))
        if count := len(self.gate.blocking) - severe:
            yield f"{plural(count, f'{lower} finding')} proven by a test"
        if severe:
            yield f"{plural(severe, 'finding')} of severity {self.gate.fail_on_severity} or worse"

    @property
    def status(self) -> Literal["failed", "incomplete", "passed", "ungated"]:
        if self.gate.blocking or self.gate.incomplete:
            return "failed" if self.gate.blocking else "incomplete"
        return "ungated" if self.gate.fail_on_severity == "none" else "passed"

    @property
    def spent_line(self) -> str | None:
        if (spent := self.verdict.get("spent")) is None:
            return None
        cached = f" and {spent['cached']:,} from the cache" if spent["cached"] else ""
        tokens = f"{spent['input_tokens']:,} tokens in, {spent['output_tokens']:,} out"
        cost = "cost unknown" if spent["cost"] is None else _dollars(spent["cost"])
        calls = plural(spent["calls"], "call")
        return f"Models: {calls}{cached}, {tokens}, {cost}, {spent['seconds']:.0f} s."

    @property
    def remarks(self) -> list[str]:
        """What a reader should know before trusting the findings, or their absence."""
        records = self.verdict.get("reviewers", [])
        blind = dict.fromkeys(
            r.get("backend", r["name"]) for r in records if r.get("without_tools")
        )
        notes = [
            self.no_model_note,
            *(
                f"{name} had no tools to read the project, and saw only its prompt."
                for name in blind
            ),
            self._untested_note,
            *self._scanner_notes,
            *self.notes,
        ]
        return list(filter(None, notes))

    @property
    def _untested_note(self) -> str | None:
        entries = [*self.accepted, *self.disputed]
        untested = [entry for entry in entries if not entry.has_failing_test]
        if self.was_tested or not untested:
            return None
        none = "No" if untested == entries else "Apart from the tests reviewer's, no"
        note = f"{none} finding was put to a test; `--prove` does that."
        models = {row.name for row in self.reviewers if row.kind == "model"}
        unchecked = sum(
            all(finding["agent"] in models for finding in entry.findings)
            and (entry.debate is None or entry.debate["ruling"] == "failed")
            for entry in untested
        )
        if not unchecked:
            return note
        count = plural(unchecked, "finding")
        return f"{note} Nor did a debate check {count}, for which there is only a model's word."

    @cached_property
    def reviewers(self) -> list[ReviewerRow]:
        return _reviewer_rows(self.verdict)

    @property
    def readers(self) -> dict[tuple[str, ...], list[str]]:
        """Each set of files that was read, with those who read it."""
        readers: dict[tuple[str, ...], list[str]] = {}
        for row in self.reviewers:
            if row.files and row.status == "ok":
                readers.setdefault(row.files, []).append(row.name)
        return readers

    @property
    def skipped(self) -> list[str]:
        skipped = self.change["skipped"] if self.change else []
        return [f"{each['file']} ({each['reason']})" for each in skipped]

    @property
    def no_model_note(self) -> str | None:
        if self.is_empty_change or not self.reviewers:
            return None
        if any(row.kind != "analyzer" and row.status == "ok" for row in self.reviewers):
            return None
        return (
            "No model reviewed this change. Analyzers catch known kinds of bug; "
            "they do not judge whether the code does what was meant."
        )

    @property
    def unreviewed(self) -> list[str]:
        return self.coverage.unread

    @property
    def relaxed(self) -> list[str]:
        """The test code in which the analyzers left some rules off."""
        records = self.verdict.get("reviewers", [])
        return sorted({path for each in records for path in each.get("relaxed", [])})

    @property
    def _scanner_notes(self) -> list[str]:
        return [
            f"Left out: {plural(count, 'finding')} of {each['name']} in code that the change "
            "did not touch."
            for each in self.verdict.get("reviewers", [])
            if (count := each.get("untouched"))
        ]


def _is_shown(item: VerdictItem) -> bool:
    return item["outcome"] != "faint"


def _reviewer_rows(verdict: Verdict) -> list[ReviewerRow]:
    """One row for each reviewer, declared or not, however many passes it made."""
    items = filter(_is_shown, all_items(verdict))
    reported = Counter(finding["agent"] for item in items for finding in item["findings"])
    records = verdict.get("reviewers", [])
    rows = []
    for name in dict.fromkeys([*(each["name"] for each in records), *sorted(reported)]):
        own = [each for each in records if each["name"] == name]
        lists = [each["files"] for each in own if "files" in each]
        files = tuple(sorted(set().union(*lists))) if lists else None
        kind = next((each["kind"] for each in own if "kind" in each), "")
        status = next((each["status"] for each in own if not has_finished(each)), "ok")
        backend = ", ".join(dict.fromkeys(each["backend"] for each in own if "backend" in each))
        rows.append(ReviewerRow(name, kind, files, reported[name], status, backend))
    return rows


def _dollars(cost: float) -> str:
    return "under $0.01" if 0 < cost < 0.01 else f"${cost:,.2f}"
