"""Telling the files that we made from a project's own, and keeping only ours out of git.

An output folder may be the project's too, so a name proves nothing. The content decides.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from bug_hunter.core import git
from bug_hunter.core.files import write_text

ARTIFACTS = {
    "redacted_diff": "redacted.diff",
    "shuffled": "shuffled_passes.json",
    "raw_findings": "raw_findings.json",
    "validated_findings": "raw_findings.validated.json",
    "buckets": "buckets.json",
    "debate": "debate_candidates.json",
    "voted": "verdict.voted.json",
    "curved": "verdict.curvature.json",
    "verdict": "verdict.json",
    "debated": "verdict.debated.json",
    "report": "bug_hunter_report.md",
}
HISTORY_NAME, WEIGHTS_NAME = "review_history.json", "weight_suggestion.json"
HISTORY_LOCK = f".{HISTORY_NAME}.lock"
PROJECT_LINK = ".project"
IGNORE_FILE = ".gitignore"

_STAMP = rb'\A\{\s*"schema_version": "1\.\d+",'
_BUCKET = rb'"bucket_id": "BUG-\d+"'
_VERDICT = (rb'"accepted": \[', rb'"rejected": \[', _BUCKET + b"|" + _STAMP + rb'(?s:.*)"weights"')
# What a file of ours holds, under each name: all of these patterns.
_SIGNS: dict[str, tuple[bytes, ...]] = {
    "redacted.diff": (rb"\A\Z|(?m:^(?:diff --git |@@ -\d))",),
    "shuffled_passes.json": (rb'"strategy": "deterministic_file_and_hunk_shuffle"',),
    "raw_findings.json": (_STAMP, rb'\n  "change": \{', rb'\n  "findings": \['),
    "raw_findings.validated.json": (_STAMP, rb'\n  "review_id": "', rb'\n  "findings": \['),
    "buckets.json": (_BUCKET + b"|" + _STAMP + rb'(?s:.*)\n  "buckets": \[\]',),
    "debate_candidates.json": (_BUCKET + b"|" + _STAMP + rb'\n  "candidates": \[\]',),
    **{name: _VERDICT for name in ARTIFACTS.values() if name.startswith("verdict.")},
    "bug_hunter_report.md": (rb"\A# Bug Hunter Report",),
    "manifest.json": (_STAMP, rb'\n  "plan": ', rb'\n  "tasks": \['),
    HISTORY_NAME: (rb'"persona":\s*\{',),
    WEIGHTS_NAME: (_STAMP, rb'\n  "suggested_weights": \{'),
    PROJECT_LINK: (rb"\A(?:(?:/|\\\\|[A-Za-z]:\\).*)?\Z",),
}
_USUALLY_ENOUGH_BYTES = 1 << 16  # an artifact may have hundreds of megabytes

_BEGIN, _END = "# What bug-hunter made here. It rewrites this list.", "# End of bug-hunter's list."
_OLD_LOCK = ".review.lock"  # beside it, release 0.1 ignored everything, or all its names
_OLD_STARTS = (["*"], [f"/{IGNORE_FILE}", f"/{_OLD_LOCK}"])


def looks_ours(path: Path) -> bool:
    """Whether the content fits the name. A name without `_SIGNS` fits any regular file."""
    if path.is_symlink() or not path.is_file():
        return False
    signs = _SIGNS.get(re.sub(r"\.\d+\.", ".", path.name), ())  # also as NAME.2.json
    try:
        with path.open("rb") as stream:
            start = stream.read(_USUALLY_ENOUGH_BYTES)
            return _has_all(signs, start) or _has_all(signs, start + stream.read())
    except OSError:
        return not signs


def _has_all(signs: Iterable[bytes], content: bytes) -> bool:
    return all(re.search(sign, content) for sign in signs)


def holds_findings(path: Path) -> bool:
    """Whether a file looks like findings, ours or another program's."""
    sign = rb'"confidence"|"findings":|\A\s*\[\s*\]'
    return path.is_file() and re.search(sign, path.read_bytes()) is not None


def tracked(folder: Path, names: Iterable[str]) -> set[str]:
    """Those of a folder's files that git tracks."""
    present = [name for name in names if os.path.lexists(folder / name)]
    listed = git.ask(folder, "ls-files", "--", *present) if present else None
    return set(listed.splitlines()) if listed else set()


class IgnoreList:
    """A folder's `.gitignore`, which names each file of ours. The project's own is left alone."""

    def __init__(self, folder: Path) -> None:
        self._path = path = folder / IGNORE_FILE
        lines = self._lines()
        listed: list[str] = []
        self._added: list[str] = []  # by the user
        self._is_old = (folder / _OLD_LOCK).exists() and (
            lines[:2] in _OLD_STARTS and lines[-1] in ("*", f"/{ARTIFACTS['report']}")
        )
        if is_marked := _BEGIN in lines and _END in lines:
            begin, end = lines.index(_BEGIN), lines.index(_END)
            listed, self._added = lines[begin + 1 : end], lines[:begin] + lines[end + 1 :]
        elif self._is_old:
            listed = [name for name in (*_SIGNS, HISTORY_LOCK) if looks_ours(folder / name)]
        self.names = {line.removeprefix("/") for line in listed} - {IGNORE_FILE}
        self.exists = (is_marked or self._is_old) and not tracked(folder, [IGNORE_FILE])
        self._is_writable = self.exists or not (path.exists() or path.is_symlink())

    @property
    def is_wholly_ours(self) -> bool:
        return self._is_writable and not self._added

    def add(self, *names: str) -> None:
        if not self.names.issuperset(names):
            # Recording a decision adds names too, while a review holds this list.
            on_file = {line[1:] for line in self._lines() if line[1:] in (*_SIGNS, HISTORY_LOCK)}
            self.replace([*self.names, *on_file, *names])

    def _lines(self) -> list[str]:
        is_plain = self._path.is_file() and not self._path.is_symlink()
        return self._path.read_text("utf-8", "replace").splitlines() if is_plain else []

    def replace(self, names: Iterable[str]) -> None:
        self.names = set(names)
        if not self._is_writable:
            return
        if self._is_old:
            self._path.with_name(_OLD_LOCK).unlink(missing_ok=True)
        hidden = self.names | ({IGNORE_FILE} if self.is_wholly_ours else set())
        lines = [_BEGIN, *(f"/{name}" for name in sorted(hidden)), _END, *self._added]
        write_text(self._path, "".join(f"{line}\n" for line in lines))
