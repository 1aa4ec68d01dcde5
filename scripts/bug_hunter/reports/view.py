"""A verdict as every report tells it: sections, sentences and code in context."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from bug_hunter.core.contracts import SEVERITIES, Candidates, Finding, Verdict, VerdictItem, ranked
from bug_hunter.core.gate import has_finished, judge
from bug_hunter.core.personas import owner_of
from bug_hunter.core.terminal import plural

LONGEST_DESCRIPTION = 2000


class CodeLine(NamedTuple):
    number: int
    text: str
    is_marked: bool


class Entry:
    """One bucket of the verdict."""

    def __init__(self, item: VerdictItem) -> None:
        self.item, self.findings = item, item["findings"]
        self.id, self.severity, self.type = (
            item["bucket_id"],
            item["severity"],
            item["primary_type"],
        )
        self.file, self.line, self.score = item["file"], item["line"], item["score"]
        self.place = f"{self.file}:{self.line}"
        self.lead = self.findings[0]
        self.description = clip(self.lead["description"], LONGEST_DESCRIPTION)

    @property
    def owner(self) -> str:
        return owner_of(self.type).name

    @property
    def reporters(self) -> list[str]:
        named = (f["agent"] + (f" ({f['rule']})" if f.get("rule") else "") for f in self.findings)
        return list(dict.fromkeys(named))

    @property
    def fix(self) -> Finding | None:
        """The finding whose fix is shown: one that can be applied as it is, if there is one."""
        fixes = [finding for finding in self.findings if finding.get("fix_code", "").strip()]
        return max(fixes, key=lambda f: f.get("fix_replaces_lines", False), default=None)

    @property
    def fix_is_example(self) -> bool:
        """A rule that cannot rewrite this very code shows the safe form on other code."""
        return bool(self.fix and "rule" in self.fix and not self.fix.get("fix_replaces_lines"))

    @property
    def other_wordings(self) -> list[Finding]:
        distinct = {finding["description"]: finding for finding in self.findings[1:]}
        return [f for text, f in distinct.items() if text != self.lead["description"]]

    @property
    def code(self) -> list[CodeLine]:
        shown = next((finding for finding in self.findings if "snippet" in finding), None)
        if shown is None:
            return []
        marked = range(shown["line"], max(shown["line"], shown.get("end_line", 0)) + 1)
        numbered = enumerate(shown["snippet"]["lines"], shown["snippet"]["start"])
        return [CodeLine(number, text, number in marked) for number, text in numbered]

    @property
    def why_ranked(self) -> str:
        return sentences(self.item["rank_reasons"])

    @property
    def why(self) -> str:
        return sentences(self.item["score_reasons"])


class ReportView:
    def __init__(self, verdict: Verdict, debate: Candidates | None = None) -> None:
        self.verdict, self.gate = verdict, judge(verdict)
        self.change, self.impact = verdict.get("change"), verdict.get("impact")
        self.set_aside, self.notes = verdict.get("set_aside", []), verdict.get("notes", [])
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
        return f"{found}, {len(self.disputed):,} disputed, {len(self.rejected):,} rejected."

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
        if self.gate.incomplete:
            return "This review is incomplete:"
        return None if level == "none" else f"Gate passed: nothing of severity {level} or worse."

    @cached_property
    def reviewers(self) -> list["ReviewerRow"]:
        return reviewer_rows(self.verdict)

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
        """Changed files that no reviewer of bugs looked at, as far as the reviewers say."""
        records = [each for each in self.verdict.get("reviewers", []) if has_finished(each)]
        if self.change is None or not records or any("files" not in each for each in records):
            return []
        seen = {path for each in records if each["name"] != "secrets" for path in each["files"]}
        seen |= {each["file"] for each in self.change["skipped"]}
        return [path for path in self.change["files"] if path not in seen]


class ReviewerRow(NamedTuple):
    name: str
    kind: str
    files: int | None
    findings: int
    status: str


def reviewer_rows(verdict: Verdict) -> list[ReviewerRow]:
    """One row for each reviewer, declared or not, however many passes it made."""
    items = verdict["accepted"] + verdict["rejected"]
    reported = Counter(finding["agent"] for item in items for finding in item["findings"])
    records = verdict.get("reviewers", [])
    rows = []
    for name in dict.fromkeys([*(each["name"] for each in records), *sorted(reported)]):
        own = [each for each in records if each["name"] == name]
        lists = [each["files"] for each in own if "files" in each]
        files = len(set().union(*lists)) if lists else None
        kind = next((each["kind"] for each in own if "kind" in each), "")
        status = next((each["status"] for each in own if not has_finished(each)), "ok")
        rows.append(ReviewerRow(name, kind, files, reported[name], status))
    return rows


def sentences(parts: list[str]) -> str:
    return " ".join(part if part.endswith(".") else f"{part}." for part in parts)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def some_of(names: list[str], most: int, total: int | None = None) -> str:
    more = (len(names) if total is None else total) - len(names[:most])
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
