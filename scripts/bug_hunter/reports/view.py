"""A verdict, with the sections and sentences that all report formats show."""

from collections import Counter
from functools import cached_property
from typing import Literal, NamedTuple

from bug_hunter.core.contracts import SEVERITIES, Candidates, Verdict, all_items, ranked
from bug_hunter.core.terminal import plural
from bug_hunter.findings.gate import coverage_of, has_finished, judge
from bug_hunter.reports.entry import Entry


class ReviewerRow(NamedTuple):
    name: str
    kind: str
    files: tuple[str, ...] | None
    findings: int
    status: str
    backend: str


class ReportView:
    def __init__(self, verdict: Verdict, debate: Candidates | None = None) -> None:
        self.verdict, self.gate = verdict, judge(verdict)
        self.change, self.impact = verdict.get("change"), verdict.get("impact")
        self.set_aside, self.notes = verdict.get("set_aside", []), verdict.get("notes", [])
        self.coverage = coverage_of(verdict)
        candidates = debate["candidates"] if debate else []
        picked = {each["bucket_id"] for each in candidates if each["reason"] != "type_conflict"}
        self.accepted = [Entry(item) for item in ranked(verdict["accepted"])]
        self.disputed: list[Entry] = []
        self.rejected: list[Entry] = []
        self.style_count = 0
        for item in ranked(verdict["rejected"]):
            if item["outcome"] == "style":
                self.style_count += 1
            elif item["disputed"] or (
                item["bucket_id"] in picked and item["outcome"] == "below_threshold"
            ):
                self.disputed.append(Entry(item))
            else:
                self.rejected.append(Entry(item))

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
        found = f"{plural(len(self.accepted), 'finding')} accepted"
        found = f"{found} ({by_severity})" if self.accepted else "No finding accepted"
        counts_line = f"{found}, {len(self.disputed):,} disputed, {len(self.rejected):,} rejected."
        return f"{counts_line} {self.unread_phrase}." if self.unread_phrase else counts_line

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
            count = plural(len(self.gate.blocking), "finding")
            return f"Gate failed: {count} of severity {level} or worse."
        if self.gate.incomplete or level == "none":
            return None
        caveat = ", but some source was not read" if self.unread_phrase else ""
        return f"Gate passed: nothing of severity {level} or worse{caveat}."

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
        return list(filter(None, [self.no_model_note, *self._scanner_notes, *self.notes]))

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


def _reviewer_rows(verdict: Verdict) -> list[ReviewerRow]:
    """One row for each reviewer, declared or not, however many passes it made."""
    reported = Counter(
        finding["agent"] for item in all_items(verdict) for finding in item["findings"]
    )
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
