"""Whether a finding that is no longer reported was fixed, or merely not looked for."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypedDict

from bug_hunter.core.config import CONFIG_NAME, parse_config
from bug_hunter.core.contracts import ReviewerRecord, Verdict
from bug_hunter.core.gate import judge
from bug_hunter.core.redaction import redact_text
from bug_hunter.learning.sightings import Sighting, code_digests
from bug_hunter.memory.events import digest

_SILENCER = (
    r"(?i)(?:#|//|/\*).{0,80}?"
    r"(?:noqa|nosec|nosemgrep|nosonar|nolint|ignore|eslint-disable|allowlist|gitleaks:allow)"
)


class FileState(TypedDict):
    """A finding's file when it was reported. It is stored beside the sighting."""

    code: str
    silencers: int


class _File(NamedTuple):
    code: str  # the digests of its lines, with a space around each
    silencers: int


_NO_FILE = _File("", 0)


class Resolver:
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

    def is_fixed(self, finding: Sighting, then: FileState, *, same_range: bool) -> bool:
        """For a finding that the review lacks. The review must cover every edit since."""
        path = finding["file"]
        if not (self._is_complete and finding["around"]) or path in self._skipped:
            return False
        # A file leaves an unchanged range only by going back to what the base has.
        if not (same_range or path in self._changed):
            return False
        if not (self._was_looked_for(finding) or self._left_a_bare_list(finding)):
            return False
        state = self.state_of(path)
        if state["code"] == then["code"] or state["silencers"] > then["silencers"]:
            return False
        if not same_range and self._has_its_line(finding):
            return False  # reviewers pass over a line that their range did not touch
        if self._holds(path, finding):
            # An analyzer answers the same for the same code, so an edit elsewhere in the file,
            # such as an import, was the fix. A model may simply have overlooked the bug.
            return same_range and any(map(self._is_analyzer, finding["voters"]))
        return not any(self._holds(other, finding) for other in self._changed)  # moved there

    def _was_looked_for(self, finding: Sighting) -> bool:
        return all(
            rule not in self._disabled_rules and self._has_seen(reviewer, finding["file"])
            for reviewer, rule in finding["voters"].items()
        )

    def _left_a_bare_list(self, finding: Sighting) -> bool:
        """Findings without `reviewers` cannot say who found nothing, so the line must be gone."""
        is_bare = not self._verdict.get("reviewers") and not any(finding["voters"].values())
        return is_bare and bool(finding["code"]) and not self._has_its_line(finding)

    def _has_its_line(self, finding: Sighting) -> bool:
        return finding["code"] in (self._file(finding["file"]) or _NO_FILE).code.split()

    @cached_property
    def _disabled_rules(self) -> Sequence[str]:
        return parse_config(self._read(CONFIG_NAME)).disable_rules

    def _has_seen(self, reviewer: str, path: str) -> bool:
        records = self._records(reviewer)
        if not records:  # then only its findings show that it ran
            items = self._verdict["accepted"] + self._verdict["rejected"]
            return any(each["agent"] == reviewer for item in items for each in item["findings"])
        if any(path in record.get("missed", ()) for record in records):
            return False
        if path not in self._changed or self._file(path) is None:
            return True
        return any(path in record.get("files", [path]) for record in records)

    def _is_analyzer(self, reviewer: str) -> bool:
        return any(record.get("kind") == "analyzer" for record in self._records(reviewer))

    def _records(self, reviewer: str) -> list[ReviewerRecord]:
        return [each for each in self._verdict.get("reviewers", []) if each["name"] == reviewer]

    def _holds(self, path: str, finding: Sighting) -> bool:
        file = self._file(path)
        return file is not None and f" {' '.join(finding['around'])} " in file.code

    def _file(self, path: str) -> _File | None:
        if path not in self._files:
            data = self._read(path)
            self._files[path] = None if data is None else _parsed(data, path)
        return self._files[path]


def _parsed(data: bytes, path: str) -> _File:
    text = redact_text(data.decode("utf-8-sig", "replace").replace("\r\n", "\n"), path)
    code = " ".join(code_digests(text.split("\n")))
    return _File(f" {code} ", len(re.findall(_SILENCER, text)))
