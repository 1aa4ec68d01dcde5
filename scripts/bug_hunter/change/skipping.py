"""Which changed files nobody wrote by hand, and so nobody should review."""

import os
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from bug_hunter.change.file import ChangedFile
from bug_hunter.change.model import Change
from bug_hunter.change.patching import NEW, OLD
from bug_hunter.change.source import is_source
from bug_hunter.core import git
from bug_hunter.core.config import CONFIG_NAME, Config, load_config
from bug_hunter.languages import suffixes_of
from bug_hunter.languages.lookalikes import suffix_of
from bug_hunter.languages.test_code import is_test_or_example

_BY_PATH = {
    "lock file": r"(^|/)(go\.(work\.)?sum|npm-shrinkwrap\.json|Package\.resolved|pylock\..*toml)$"
    r"|[.-]lock(\.(json|ya?ml|hcl))?$|\.lock(b|file)$",
    "vendored": r"(^|/)(_?vendor(ed)?|third[_-]?party|node_modules|bower_components"
    r"|site-packages|\.yarn"
    r"|\.(agents|claude|codex|cursor)/skills/bug-hunter(-review|-scan)?)/",
    "generated": r"(\.min\.(m?js|css)|\.(js|css)\.map|_pb2(_grpc)?\.pyi?|\.pb(\.gw)?\.(go|cc|h)"
    r"|[._]generated\.\w+|\.snap)$|(^|/)(__generated__|dist)/",
}
_INERT = (".map", ".snap", ".css")
_GENERATED_HEADER = (
    rb"(?im)^\W*(@generated\b|.*\bgenerated\b.*\bdo not (edit|modify)"
    rb"|.*\bdo not (edit|modify)\b.*\bgenerated\b"
    rb"|(this (file|code) (is|was|has been) )?auto(matically)?[- ]?generated (by|from|with|file)\b)"
)
_HEADER_LINES, _HEADER_LINE_BYTES = 5, 300
_ATTRIBUTES = {"linguist-generated": "generated", "linguist-vendored": "vendored"}
_SCRIPT_SUFFIXES = {suffix[1:] for suffix in suffixes_of("javascript")}  # one set of rules
_KINDS = {"binary": "binary", "symlink": "symbolic link", "submodule": "submodule"}


def configure(change: Change) -> Config:
    """The config that governs this change, with its files marked as skipped or not."""
    config = load_config(change.root, change.trusted_file, [f.old_path for f in change.files])
    attributes = _by_attributes(change)
    _mark_skipped(change, config, attributes)
    if arrivals := [file for file in change.reviewable if _was_exempt(file, config, attributes)]:
        change.read_as_new(arrivals)
    return config


def _mark_skipped(change: Change, config: Config, attributes: Mapping[str, str]) -> None:
    paths = _by_paths(change)
    for file in change.files:
        is_wanted = matches(file.path, config.review)
        if not is_wanted and matches(file.path, config.skip):
            file.skip_reason = f"skipped by {CONFIG_NAME}"
        elif file.path in change.encrypted or file.old_path in change.encrypted:
            file.skip_reason = "encrypted"
        elif file.kind in _KINDS:
            file.skip_reason = _KINDS[file.kind]
        elif is_wanted:
            file.skip_reason = None
        else:
            is_generated = _has_header(file, NEW) and (
                not change.distrust or _has_header(file, OLD)
            )
            by_header = "generated" if is_generated else None
            file.skip_reason = paths.get(file.path) or attributes.get(file.path) or by_header


def _was_exempt(file: ChangedFile, config: Config, attributes: Mapping[str, str]) -> bool:
    """Whether the file's old text was spared a review that its new text is due."""
    old = file.old_path
    if file.status in ("added", "copied"):
        return file.status == "copied"
    is_moved = old != file.path
    if not matches(old, config.review):
        if is_moved and (matches(old, config.skip) or _mark_of(old) or old in attributes):
            return True
        if _has_header(file, OLD):
            return True
    if not is_moved:
        return False
    suffixes = {suffix_of(old), suffix_of(file.path)}
    if len(suffixes) > 1 and not suffixes <= _SCRIPT_SUFFIXES and is_source(file):
        return True
    was_test = is_test_or_example(old, file.old_text)
    return was_test and not is_test_or_example(file.path, file.new_text)


def matches(path: str, patterns: Sequence[str]) -> bool:
    """A pattern names a file or a folder: from the top if it has a slash, else at any depth."""
    for pattern in patterns:
        pattern = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
        rooted = f"/{pattern.lstrip('/')}" if "/" in pattern else f"*/{pattern}"
        shapes = {rooted, rooted.replace("/**/", "/")}
        if any(fnmatchcase(f"/{path}/", f"{shape}/*") for shape in shapes):
            return True
    return False


class _Mark(NamedTuple):
    """The part of a path that has its file skipped."""

    reason: str
    folder: str
    text: str


def _mark_of(path: str) -> _Mark | None:
    for reason, pattern in _BY_PATH.items():
        if found := re.search(pattern, path):
            return _Mark(reason, path[: path.rfind("/", 0, found.start() + 1) + 1], found[0])
    return None


def _by_paths(change: Change) -> dict[str, str]:
    """A distrusted change cannot hide code by what it names a new file or folder."""
    marks = {file.path: mark for file in change.files if (mark := _mark_of(file.path))}
    if change.distrust:
        code = {p for p, m in marks.items() if m.reason != "lock file" and not p.endswith(_INERT)}
        usual = set(map(_mark_of, _paths_before(change))) if code else set()
        marks = {path: mark for path, mark in marks.items() if path not in code or mark in usual}
    return {path: mark.reason for path, mark in marks.items()}


def _paths_before(change: Change) -> set[str]:
    tracked: list[str] = []
    if change.root and git.top_level(change.root):
        tracked = git.paths(change.root, "ls-files", "-z")
    touched = {part.path for part in change.diff.files}
    return (set(tracked) - touched) | {f.old_path for f in change.files if f.status != "added"}


def _has_header(file: ChangedFile, side: int) -> bool:
    lines = file.first_lines(OLD if file.status == "deleted" else side, _HEADER_LINES)
    comments = [line[:_HEADER_LINE_BYTES] for line in lines if not line.lstrip()[:1].isalnum()]
    return re.search(_GENERATED_HEADER, b"\n".join(comments)) is not None


def _by_attributes(change: Change) -> dict[str, str]:
    if change.root is None or not change.files:
        return {}
    paths = {path for file in change.files for path in (file.path, file.old_path)}
    if change.distrust and any(path.lower().endswith(".gitattributes") for path in paths):
        return {}
    names = os.fsencode("\0".join(paths))
    try:
        answer = git.git(change.root, "check-attr", "-z", "--stdin", *_ATTRIBUTES, stdin=names)
    except git.GitError:  # a diff file needs no repository, and may name paths outside it
        return {}
    words = os.fsdecode(answer).split("\0")
    rows = zip(words[::3], words[1::3], words[2::3], strict=False)
    return {path: _ATTRIBUTES[name] for path, name, value in rows if value in ("set", "true")}
