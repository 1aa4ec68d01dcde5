"""Whether a finding that is no longer reported was fixed, or merely not looked for."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypedDict

from bug_hunter.change.model import Change
from bug_hunter.core.config import load_config
from bug_hunter.core.contracts import ReviewerRecord, Verdict, all_items
from bug_hunter.findings.gate import judge
from bug_hunter.findings.identity import FindingRecord, code_digests
from bug_hunter.memory.events import digest
from bug_hunter.redaction import redact_text

_SILENCER = (
    r"(?i)(?:#|//|/\*).{0,80}?"
    r"(?:noqa|nosec|nosemgrep|nosonar|nolint|ignore|eslint-disable|allowlist|gitleaks:allow)"
)


class FileState(TypedDict):
    """A finding's file when it was reported. It is stored beside the finding's record."""

    code: str
    silencers: int


class _File(NamedTuple):
    code: str  # the digests of its lines, with a space around each
    lines: frozenset[str]
    silencers: int


_NO_FILE = _File("", frozenset(), 0)


class FixDetector:
    """Judges earlier findings by a review, and by the files as that review saw them."""

    def __init__(self, verdict: Verdict, read: Callable[[str], bytes | None]) -> None:
        self._verdict, self._read = verdict, read
        self._files: dict[str, _File | None] = {}
        change = verdict.get("change")
        self._changed = set(change["files"]) if change else set()
        self._skipped = {each["file"] for each in change["skipped"]} if change else set()
        self._is_complete = change is not None and not judge(verdict).incomplete

    def state_of(self, path: str) -> FileState:
        file = self._file(path) or _NO_FILE
        return {"code": digest(file.code).hex(), "silencers": file.silencers}

    def file_of(self, finding: FindingRecord) -> str | None:
        """The file that now holds the code around a finding. None if that is nowhere."""
        path, around = finding["file"], set(finding["around"])

        def held_by(candidate: str) -> int:
            return len(around & (self._file(candidate) or _NO_FILE).lines)

        exists = self._file(path) is not None
        if exists and 2 * held_by(path) >= len(around):
            return path
        likeliest = max(sorted(self._changed), key=held_by, default=path)
        if held_by(likeliest) >= max(len(around) / 2 * exists, 1):
            return likeliest
        return path if exists else None

    def is_fixed(self, finding: FindingRecord, then: FileState, *, same_range: bool) -> bool:
        """Whether a finding that the review lacks was fixed. It must cover every edit since."""
        if not (self._is_complete and finding["around"]):
            return False
        paths = {finding["file"], path := self.file_of(finding) or finding["file"]}
        # A file leaves an unchanged range only by going back to what the base has.
        if not (paths.isdisjoint(self._skipped) and (same_range or paths & self._changed)):
            return False
        if not (
            self._was_looked_for(finding, paths) or self._is_gone_from_plain_list(finding, path)
        ):
            return False
        state = self.state_of(path)
        if state["code"] == then["code"] or state["silencers"] > then["silencers"]:
            return False
        # Reviewers pass over a line that their range did not touch, and moving it fixes nothing.
        if (len(paths) > 1 or not same_range) and self._has_its_line(finding, path):
            return False
        if self._holds(path, finding):
            # An analyzer answers the same for the same code, so an edit elsewhere in the file,
            # such as an import, was the fix. A model may simply have overlooked the bug.
            return same_range and any(map(self._is_analyzer, finding["voters"]))
        return not any(self._holds(other, finding) for other in self._changed)  # moved there

    def _was_looked_for(self, finding: FindingRecord, paths: set[str]) -> bool:
        return all(
            rule not in self._disabled_rules and self._has_seen(reviewer, path)
            for reviewer, rule in finding["voters"].items()
            for path in paths
        ) and not any(map(self._has_rules_off, paths - {finding["file"]}))

    def _has_rules_off(self, path: str) -> bool:
        return any(path in each.get("relaxed", ()) for each in self._verdict.get("reviewers", []))

    def _is_gone_from_plain_list(self, finding: FindingRecord, path: str) -> bool:
        """Findings without `reviewers` cannot say who found nothing, so the line must be gone."""
        is_bare = not self._verdict.get("reviewers") and not any(finding["voters"].values())
        return is_bare and bool(finding["code"]) and not self._has_its_line(finding, path)

    def _has_its_line(self, finding: FindingRecord, path: str) -> bool:
        return finding["code"] in (self._file(path) or _NO_FILE).lines

    @cached_property
    def _disabled_rules(self) -> Sequence[str]:
        return load_config(None, self._read).disable_rules

    def _has_seen(self, reviewer: str, path: str) -> bool:
        records = self._records(reviewer)
        if not records:  # then only its findings show that it ran
            items = all_items(self._verdict)
            findings = (each for item in items for each in item["findings"])
            return any(each["agent"] == reviewer and not each.get("standing") for each in findings)
        if any(path in record.get("missed", ()) for record in records):
            return False
        if path not in self._changed or self._file(path) is None:
            return True
        return any(path in record.get("files", [path]) for record in records)

    def _is_analyzer(self, reviewer: str) -> bool:
        return any(record.get("kind") == "analyzer" for record in self._records(reviewer))

    def _records(self, reviewer: str) -> list[ReviewerRecord]:
        return [each for each in self._verdict.get("reviewers", []) if each["name"] == reviewer]

    def _holds(self, path: str, finding: FindingRecord) -> bool:
        file = self._file(path)
        return file is not None and f" {' '.join(finding['around'])} " in file.code

    def _file(self, path: str) -> _File | None:
        if path not in self._files:
            data = self._read(path)
            self._files[path] = None if data is None else _parsed(data, path)
        return self._files[path]


def detector_for(verdict: Verdict, change: Change) -> FixDetector:
    def read(path: str) -> bytes | None:
        changed = change.by_path.get(path)
        return changed.new_text if changed else change.read_checkout(path)

    return FixDetector(verdict, read)


def _parsed(data: bytes, path: str) -> _File:
    text = redact_text(data.decode("utf-8-sig", "replace").replace("\r\n", "\n"), path)
    lines = code_digests(text.split("\n"))
    return _File(f" {' '.join(lines)} ", frozenset(lines), len(re.findall(_SILENCER, text)))
