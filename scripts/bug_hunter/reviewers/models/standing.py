"""Earlier findings in a new review.

One whose code is unchanged stands: it is reported again. Models are asked about the others.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from bug_hunter.core.contracts import SEVERITIES, Debate, Finding, VerdictItem
from bug_hunter.core.terminal import printable
from bug_hunter.findings.identity import bug_of, same_bug
from bug_hunter.reviewers.models.basis import BasisFinder
from bug_hunter.reviewers.models.open_findings import OpenFinding
from bug_hunter.reviewers.models.prompts import PromptBuilder

_MOST_REMINDERS = 50  # in one prompt
_LONGEST_REMINDER = 600


class _Earlier(NamedTuple):
    open: OpenFinding
    standing: list[Finding]


class EarlierFindings:
    def __init__(self, earlier: Sequence[OpenFinding], prompter: PromptBuilder) -> None:
        self._open, self._prompter = earlier, prompter
        self._change, self.bases = prompter.code.change, BasisFinder(prompter.code)

    @cached_property
    def _earlier(self) -> list[_Earlier]:
        return [_Earlier(each, self._standing(each)) for each in self._open]

    def _standing(self, earlier: OpenFinding) -> list[Finding]:
        if earlier.claim is None:
            return []
        found = filter(None, map(self.bases.standing, earlier.claim["findings"]))
        # Outside the change nobody's silence counts, so a disputed finding would win its vote.
        holds_anywhere = earlier.claim["is_accepted"] and not self._change.staged
        return [
            {**finding, "standing": True}
            for finding in found
            if (holds_anywhere or finding["file"] in self._change.by_path)
            and self._is_still_stated(finding)
        ]

    def _is_still_stated(self, finding: Finding) -> bool:
        """Where words and code disagree, the author may mend the words."""
        return not finding.get("contradicts") or self._prompter.states(finding)

    @cached_property
    def findings(self) -> list[Finding]:
        """The standing findings, each once, even if the branch and the pull request kept it."""
        found = (finding for each in self._earlier for finding in each.standing)
        return list({(_place(each), each["description"]): each for each in found}.values())

    def joined_with(self, fresh: list[Finding], is_ours: Callable[[str], bool]) -> list[Finding]:
        """The fresh findings and the standing ones. Of two about one bug, the stronger stays."""
        for finding in fresh:
            if "basis" not in finding:
                finding["basis"] = self.bases.of(finding)
        joined = list(fresh)
        for earlier in (each for each in self.findings if is_ours(each["file"])):
            on_same_line = [
                f for f in joined if not f.get("standing") and _place(f) == _place(earlier)
            ]
            repeats = [each for each in on_same_line if _repeats(each, earlier)]
            if any(_is_as_strong(each, earlier) for each in repeats):
                continue
            # Other words of the same type on the same line are most likely the same bug.
            again = repeats or [each for each in on_same_line if each["type"] == earlier["type"]]
            weaker = [each for each in again if _severity_rank(each) <= _severity_rank(earlier)]
            weaker = weaker if repeats or self._was_accepted(earlier) else []
            joined = [*(each for each in joined if each not in weaker), earlier]
        return joined

    def _was_accepted(self, finding: Finding) -> bool:
        claims = (each.claim for each, standing in self._earlier if finding in standing)
        return any(claim and claim["is_accepted"] for claim in claims)

    def ruling_on(self, item: VerdictItem) -> Debate | None:
        """The debate that an earlier review held on this item."""
        for earlier, standing in self._earlier:
            pairs = ((now, then) for now in item["findings"] for then in standing)
            if earlier.claim and any(_repeats(now, then) for now, then in pairs):
                return earlier.claim.get("debate")
        return None

    def reminders(self, files: Collection[str]) -> list[str]:
        """The open findings that a reviewer of these files must judge again."""
        texts = dict.fromkeys(text for text, near in self._outdated if not near.isdisjoint(files))
        return list(texts)[:_MOST_REMINDERS]

    @cached_property
    def _outdated(self) -> list[tuple[str, set[str]]]:
        return [
            (_reminder(each), self._files_near(each))
            for each, standing in self._earlier
            if not (standing or each.was_fixed)
        ]

    def _files_near(self, earlier: OpenFinding) -> set[str]:
        if earlier.claim:
            return self.bases.files_near(earlier.claim["findings"][0])
        changed = self._change.by_path
        return {earlier.file} if earlier.file in changed else set(changed)


def _reminder(earlier: OpenFinding) -> str:
    quote = earlier.claim["findings"][0].get("quote", "").strip() if earlier.claim else ""
    text = f"It was at {earlier.file}:{earlier.line}: {earlier.description}"
    return printable(f"{text}\nIt quoted: {quote}" if quote else text)[:_LONGEST_REMINDER]


def _place(finding: Finding) -> tuple[str, str, int]:
    return finding["agent"], finding["file"], finding["line"]


def _repeats(now: Finding, then: Finding) -> bool:
    """Whether one reviewer reports the same bug again. A line can hold two bugs."""
    return _place(now) == _place(then) and same_bug(bug_of([then]), bug_of([now]))


def _severity_rank(finding: Finding) -> int:
    return -SEVERITIES.index(finding["severity"])


def _is_as_strong(now: Finding, then: Finding) -> bool:
    has_fix = bool(now.get("fix_code")) >= bool(then.get("fix_code"))
    return (
        has_fix
        and _severity_rank(now) >= _severity_rank(then)
        and now["confidence"] >= then["confidence"]
    )
