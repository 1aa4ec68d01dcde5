"""A proof, as the sentences and blocks that all report formats show."""

import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from bug_hunter.change.diff import parse_diff
from bug_hunter.core.contracts import Observation, VerdictItem, is_proven
from bug_hunter.core.errors import InputError
from bug_hunter.core.patches import parts_of
from bug_hunter.core.terminal import plural, without_colour
from bug_hunter.reports.phrases import clip_line, sentences, some_of

_LONGEST_SENTENCE = 600
_LONGEST_REASON = 300
_MOST_NAMES = 4
_MOST_TEST_FILES = 5
_ERROR = re.compile(r"E  |\s*[\w.]*(?:Error|Exception)\b|panic:")
_UNPROVEN = {
    "intended": "looks intended",
    "not_reproduced": "not reproduced",
    "unprovable": "cannot be tested here",
    "preexisting": "not caused by this change",
}
_RECORDED = "The model's replies were recorded earlier, and no model was asked. The runs are real."


class Block(NamedTuple):
    """A title with a short note, above text that is shown as it is."""

    kind: Literal["test", "run", "commands", "patch"]
    title: str
    note: str = ""
    text: str = ""
    name: str = ""  # of a file or of tests
    status: str = ""  # of a run

    @property
    def heading(self) -> str:
        return f"{self.title}: {self.name or self.note}".rstrip()

    def shortened(self, most_lines: int, most_characters: int) -> "Block":
        """A run keeps the start of its output, and what follows from the error on."""
        lines = self.text.split("\n")
        if len(self.text) <= most_characters and len(lines) <= most_lines + 1:
            return self
        share = 3 if self.kind == "run" else 1
        start = _leading(lines, most_lines // share, most_characters // share)
        room = most_lines - len(start), most_characters - sum(len(line) + 1 for line in start)
        rest = lines[len(start) :] if self.kind == "run" else []
        end = _leading(rest[::-1], *room)[::-1]
        errors = [number for number, line in enumerate(rest) if _ERROR.match(line)]
        if errors and not any(map(_ERROR.match, [*start, *end])):
            end = _leading(rest[errors[0] :], *room)
        if not (start or end):
            return self._replace(text=f"{self.text[:most_characters]}…")
        gap = f"… {plural(len(lines) - len(start) - len(end), 'line')} left out"
        return self._replace(text="\n".join([*start, gap, *end]))


class ShownProof:
    """Of a proven or a preexisting finding."""

    def __init__(self, item: VerdictItem) -> None:
        self._proof, self._id = item["proof"], shlex.quote(item["bucket_id"])
        self._is_proven = is_proven(item)
        self.title = "Proven by a test" if self._is_proven else "Shown by a test"
        self.reason = _sentence(self._proof["reason"])
        self.evidence = _sentence(self._proof["evidence"])
        fix = self._proof.get("fix")
        self._tested_patch = fix.get("patch", "") if fix else ""
        self.has_tested_patch = bool(self._tested_patch)
        self.has_patch = any(block.kind == "patch" and block.text for block in self.blocks)

    @property
    def caveats(self) -> list[str]:
        mocks = ["The test uses mocks."] if self._proof.get("uses_mocks") else []
        return mocks + ([_RECORDED] if self._proof["backend"].startswith("recorded") else [])

    @property
    def apply_command(self) -> str:
        return f"bug-hunter apply {self._id}"

    @cached_property
    def blocks(self) -> list[Block]:
        proof = self._proof
        commands = [f"bug-hunter apply --test-only {self._id}"] if proof.get("test_patch") else []
        head = _run("With the change", proof["head"])
        base = _run("Without the change", proof["base"])
        if base.text and base.text == head.text:
            base = base._replace(note=f"{base.note}, with the same output", text="")
        return [
            *self._tests(),
            head,
            base,
            Block("commands", "Rerun", text="\n".join([*commands, proof["command"]])),
            *(self._fixes() if self._is_proven else ()),
        ]

    def _tests(self) -> Iterator[Block]:
        patch, names = self._proof.get("test_patch", ""), some_of(self._proof["tests"], _MOST_NAMES)
        if not patch:
            yield Block("test", "Existing test", name=clip_line(names, _LONGEST_REASON))
        elif 0 < len(added := _added_by(patch)) <= _MOST_TEST_FILES:
            for path, text in added.items():
                yield Block("test", "Test", text=text, name=clip_line(path, _LONGEST_REASON))
        else:
            yield Block("test", "Test", text=patch.rstrip("\n"))

    def _fixes(self) -> Iterator[Block]:
        fix = self._proof.get("fix")
        if fix and self._tested_patch:
            code = _without_files_of(self._tested_patch, self._proof.get("test_patch", ""))
            title = "Tested patch" if fix["status"] == "tested" else "Partly tested patch"
            yield Block("patch", title, _sentence(fix["reason"]), code)
            yield Block("commands", "Apply", text=self.apply_command)
            return
        if fix:
            yield Block("patch", "No tested patch", _sentence(fix["reason"]))
        if draft := self._proof.get("draft_fix"):
            note = "it passes this test, but the other tests were not run on it."
            yield Block("patch", "Draft fix", note, draft.rstrip("\n"))


def why_unproven(item: VerdictItem) -> str:
    """One line, or nothing if the finding is proven or no proof of it was tried."""
    if is_proven(item) or item["outcome"] == "preexisting":
        return ""
    if proof := item.get("proof"):
        line = f"Unproven ({_UNPROVEN[proof['outcome']]}): {_brief(proof['reason'])}"
        quote = clip_line(proof.get("quote", ""), _LONGEST_REASON)
        return f"{line} The change says: “{quote}”" if quote else line
    return f"Unproven (not tested): {_brief(error)}" if (error := item.get("proof_error")) else ""


def _brief(text: str) -> str:
    return _sentence(text, _LONGEST_REASON)


def _sentence(text: str, longest: int = _LONGEST_SENTENCE) -> str:
    line = clip_line(without_colour(text), longest)
    return sentences([line]) if line and not line.endswith("…") else line


def _run(title: str, seen: Observation) -> Block:
    status, runs = seen["status"], int(seen["runs"])
    note = {"cannot_run": "cannot run", "flaky": f"flaky over {plural(runs, 'run')}"}.get(
        status, f"{status} in {runs:,} of {plural(runs, 'run')}"
    )
    output = without_colour(seen["output"]).replace("\r\n", "\n").rstrip().lstrip("\n")
    return Block("run", title, note, output, status=status)


def _added_by(patch: str) -> dict[str, str]:
    """The added lines of each file, with an ellipsis where old lines lie between them."""
    try:
        files = parse_diff(patch.encode(errors="replace")).files
    except InputError:
        return {}
    texts = {}
    for file in files:
        lines = [(old, text) for hunk in file.hunks for old, new, text in hunk.lines() if new]
        parts = (
            b"\n".join(text.rstrip(b"\r\n") for _, text in adjacent).strip(b"\n")
            for is_added, adjacent in groupby(lines, key=lambda line: not line[0])
            if is_added
        )
        if text := "\n…\n".join(part.decode(errors="replace") for part in parts if part):
            texts[file.path] = text
    return texts


def _without_files_of(patch: str, shown: str) -> str:
    """A patch holds its test too, which need not be read twice."""
    seen = parts_of(shown)
    return ("".join(part for part in parts_of(patch) if part not in seen) or patch).rstrip("\n")


def _leading(lines: list[str], most_lines: int, most_characters: int) -> list[str]:
    kept = []
    for line in lines[:most_lines]:
        if (most_characters := most_characters - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept
