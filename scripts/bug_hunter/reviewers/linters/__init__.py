"""The `linters` reviewer: what the project's own checkers report with the change and not without.

Comparing both sides also finds a complaint in a file that the change did not touch, and leaves out
an old one on a line that it did.
"""

import os
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import cast

from bug_hunter.change.model import Change
from bug_hunter.change.skipping import matches
from bug_hunter.core import processes
from bug_hunter.core.approval import require_approval
from bug_hunter.core.contracts import Finding, Findings, ReviewerRecord
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.findings.paths import is_absolute, tidy
from bug_hunter.findings.scanners import Result
from bug_hunter.redaction import masked_path, real_path, redact_text
from bug_hunter.redaction.paths import on_disk
from bug_hunter.reviewers.linters.entries import FILES, Linter, linters_of
from bug_hunter.reviewers.linters.output import results_in
from bug_hunter.reviewers.request import ReviewRequest
from bug_hunter.reviewers.tests.undoing import contents_after, edits_of
from bug_hunter.testing.checkout import UncommittedCopies, replace_file
from bug_hunter.testing.environment import UNATTENDED, SharedDependencies
from bug_hunter.testing.sandbox.forks import refuse_privileged_fork

_FILES_AT_ONCE = 400
_MOST_OUTPUT = 64 << 20
_LONGEST_CAUSE = 300
_SUPPRESSION = re.compile(
    rb"(?:type|pyright|mypy): *(?:ignore|disable|basic|report)|eslint-disable"
    rb"|@ts-(?:ignore|expect-error|nocheck)|shellcheck +disable|\bno(?:qa|lint|sec)\b"
    rb"|pylint: *disable|(?P<rust>(?:(?<=#\[)|(?<=#!\[))(?:allow|expect)(?=\())"
)
_POSITIONS = re.compile(r"(?i)(?<=\w)(?::\d+)+\b|\blines? \d+")


def review(request: ReviewRequest) -> Findings:
    change, linters = request.change, linters_of(request.config.linters)
    if not linters:
        raise InputError("the config names no `linters`", remedy="Add, say, `linters: [mypy]`.")
    if change.root is None or not (change.root / ".git").exists():
        raise IncompleteError("linters need a git repository: pass --repo")
    findings: list[Finding] = []
    records: list[ReviewerRecord] = []
    with ExitStack() as stack:
        sides = _Sides(change, change.root, stack)
        for linter in linters:
            files = [file.path for file in change.reviewable if _covers(linter, file.path)]
            record = ReviewerRecord(name=linter.name, kind="analyzer", files=files, status="ok")
            try:
                if files:
                    _require_permission(linter, request, change.root)
                    findings += _introduced(linter, files, sides, request.config.disable_rules)
            except (IncompleteError, InputError, OSError) as error:
                record["status"], record["detail"] = "failed", " ".join(str(error).split())
            records.append(record)
    return {"findings": findings, "reviewers": records}


def _covers(linter: Linter, path: str) -> bool:
    is_inside = Path(path).is_relative_to(linter.folder)
    return is_inside and (not linter.paths or matches(path, linter.paths))


def _require_permission(linter: Linter, request: ReviewRequest, root: Path) -> None:
    """A checker may run the project's code, as a plug-in or a build script."""
    refuse_privileged_fork()
    use = f"runs `{linter.command}`"
    require_approval(root, request.config.source, use, trusted=request.trust_config)


class _Sides:
    """Folders that hold the change, and its base."""

    def __init__(self, change: Change, root: Path, stack: ExitStack) -> None:
        self.change, self._root, self._stack = change, root, stack
        self.shared, edits = SharedDependencies(root), edits_of(change)
        self._head, self._base = contents_after(edits, ()), contents_after(edits, edits)
        self._stamp = time.time()

    def head(self, linter: Linter) -> Path:
        """The checkout itself where that will do, since a checker's caches are there."""
        change = self.change
        if change.distrust:
            settings = {p: text for p, text in self._base.items() if matches(p, linter.settings)}
            return self._holding(self._head | dict(self._unsuppressed()) | settings)
        is_checked_out = all(change.read_checkout(p) == text for p, text in self._head.items())
        return self._root if is_checked_out and not change.staged else self._holding(self._head)

    def base(self) -> Path:
        return self._holding(self._base)

    def _unsuppressed(self) -> Iterator[tuple[str, bytes]]:
        """In CI, a comment that silences a checker counts only if the base has it."""
        for file in self.change.reviewable:
            if file.new_text and any(map(_SUPPRESSION.search, file.added.values())):
                lines, known = file.new_text.split(b"\n"), set((file.old_text or b"").split(b"\n"))
                for number in file.added:
                    if lines[number - 1] not in known:
                        lines[number - 1] = _SUPPRESSION.sub(_harmless, lines[number - 1])
                yield file.path, b"\n".join(lines)

    def _holding(self, texts: Mapping[str, bytes | None]) -> Path:
        self._stamp = max(self._stamp + 2, time.time())  # mypy tells edits by size and second
        for path, text in texts.items():
            replace_file(self._copy, path, text)
            if (file := on_disk(self._copy, path)).is_file() and file.resolve() == file:
                os.utime(file, (self._stamp, self._stamp))
        return self._copy

    @cached_property
    def _copy(self) -> Path:
        copies = UncommittedCopies(self.shared, staged=self.change.staged)
        return self._stack.enter_context(copies.make({}))


def _harmless(marker: re.Match[bytes]) -> bytes:
    return b"warn" if marker["rust"] else b"unheeded"


def _introduced(
    linter: Linter, files: list[str], sides: _Sides, disabled: Sequence[str]
) -> Iterator[Finding]:
    change = sides.change
    now, fault = _run(linter, files, sides.head(linter), sides)
    now = [each for each in now if each.get("rule") not in disabled]
    changed = [change.by_path[path] for path in files]
    old_files = [file.old_path for file in changed if file.status != "added"]
    before: list[Finding] = []
    if change.is_audit:
        now = [each for each in now if each["file"] in change.by_path]
    elif now:
        before, _ = _run(linter, old_files, sides.base(), sides)
    yield from _without_old(now, before, change)
    if fault:
        raise IncompleteError(fault)


def _without_old(now: list[Finding], before: list[Finding], change: Change) -> Iterator[Finding]:
    """Of equal complaints, one whose line the base has too is the old one."""

    def key(finding: Finding, path: str) -> object:
        return path, finding.get("rule"), _POSITIONS.sub("", finding["description"])

    known = Counter(key(each, each["file"]) for each in before)
    places = {(key(each, each["file"]), each["line"]) for each in before}
    olds = []
    for finding in now:
        file = change.by_path.get(finding["file"])
        line = file.old_line(finding["line"]) if file else finding["line"]
        olds.append((key(finding, file.old_path if file else finding["file"]), line))
    for old, finding in sorted(zip(olds, now, strict=True), key=lambda p: p[0] not in places):
        known[old[0]] -= 1
        if known[old[0]] < 0:
            yield finding


def _run(linter: Linter, files: list[str], top: Path, sides: _Sides) -> tuple[list[Finding], str]:
    """The findings, and why the checker did not finish, if it did not."""
    folder = top / linter.folder
    env = sides.shared.environment(top, linter.folder) | UNATTENDED | {"NO_COLOR": "1"}
    names = [f"./{Path(real_path(top, path)).relative_to(linter.folder)}" for path in files]
    findings: dict[object, Finding] = {}
    fault = ""
    for command in _commands(linter.command, names) if folder.is_dir() else ():
        try:
            done = processes.run(
                command, cwd=folder, timeout=linter.timeout, env=env, max_output=_MOST_OUTPUT
            )
            results = results_in(done.stdout, done.stderr)
        except (processes.TooMuchOutputError, ValueError) as error:
            return [], str(error)
        found = [f for each in results if (f := _finding(each, linter, folder, top))]
        findings |= {(f["file"], f["line"], f["description"]): f for f in found}
        fault = fault or _fault(done, linter, has_findings=bool(found))
    return list(findings.values()), fault


def _commands(command: str, names: list[str]) -> Iterator[processes.Command]:
    if FILES not in command:
        yield command
        return
    for start in range(0, len(names), _FILES_AT_ONCE):
        batch = names[start : start + _FILES_AT_ONCE]
        if os.name == "nt":  # cmd has no quoting that keeps every name plain text
            yield [each for w in shlex.split(command) for each in (batch if w == FILES else [w])]
        else:
            yield command.replace(FILES, shlex.join(batch))


def _fault(done: processes.Finished, linter: Linter, *, has_findings: bool) -> str:
    if done.status is None:
        return f"it did not finish within {linter.timeout:g} s"
    is_fatal = not 0 <= done.status < (linter.fatal_status or 126)  # the shell's own start at 126
    said = f"{done.stdout}\n{done.stderr}".strip()
    if is_fatal or (done.status and not has_findings and not _has_only_notes(said)):
        cause = redact_text(" ".join(said.split()))[:_LONGEST_CAUSE]
        return f"it exited with {done.status}: {cause}".removesuffix(": ")
    return ""


def _has_only_notes(output: str) -> bool:
    """shellcheck fails for mere advice too."""
    return bool(output) and all(re.search(r":\d+: note: ", line) for line in output.splitlines())


def _finding(result: Result, linter: Linter, folder: Path, top: Path) -> Finding | None:
    """None for a place outside the project, or for a line of output that only looks like one."""
    written, lines = result.places[0]
    path = Path(tidy(written) if is_absolute(tidy(written)) else tidy(f"{folder}/{written}"))
    if not (path.is_relative_to(top) and os.path.isfile(path)):  # noqa: PTH113 - never raises
        return None
    given = {key: value for key, value in result.finding.items() if value is not None}
    message = str(given.get("description") or given.get("rule")).replace(f"{top}/", "")
    finding = {"rule": "error"} | given | {"description": redact_text(message)}
    finding |= {"file": masked_path(path.relative_to(top).as_posix()), "agent": linter.name}
    finding |= {"line": lines.start if lines else 1}
    return cast(Finding, finding | ({"severity": linter.severity} if linter.severity else {}))
