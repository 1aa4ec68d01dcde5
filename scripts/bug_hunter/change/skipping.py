"""Decides which changed files are skipped: generated, vendored, binary or listed in the config."""

import os
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from bug_hunter.change.diff import NEW, OLD
from bug_hunter.change.file import ChangedFile
from bug_hunter.change.model import Change
from bug_hunter.core import git
from bug_hunter.core.config import CONFIG_NAME, Config, load_config
from bug_hunter.languages import suffixes_of
from bug_hunter.languages.file_kinds import suffix_of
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
_NOT_CODE = (".map", ".snap", ".css")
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
    """Load the config for this change, and mark the change's skipped files."""
    config = load_config(change.root, change.trusted_file, [f.old_path for f in change.files])
    attributes = _by_attributes(change)
    _mark_skipped(change, config, attributes)
    if newly_reviewed := [
        file for file in change.reviewable if _was_exempt(file, config, attributes)
    ]:
        change.read_as_new(newly_reviewed)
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
            is_generated = _has_generated_header(file, NEW) and (
                not change.distrust or _has_generated_header(file, OLD)
            )
            by_header = "generated" if is_generated else None
            file.skip_reason = paths.get(file.path) or attributes.get(file.path) or by_header


def _was_exempt(file: ChangedFile, config: Config, attributes: Mapping[str, str]) -> bool:
    """Whether the file was skipped or reviewed leniently before, and is not any more."""
    old = file.old_path
    if file.status in ("added", "copied"):
        return file.status == "copied"
    is_moved = old != file.path
    if not matches(old, config.review):
        if is_moved and (matches(old, config.skip) or _skip_pattern_of(old) or old in attributes):
            return True
        if _has_generated_header(file, OLD):
            return True
    if not is_moved:
        return False
    suffixes = {suffix_of(old), suffix_of(file.path)}
    if len(suffixes) > 1 and not suffixes <= _SCRIPT_SUFFIXES and file.is_source:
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


class _SkipPattern(NamedTuple):
    """The part of a path that causes its file to be skipped."""

    reason: str
    folder: str
    text: str


def _skip_pattern_of(path: str) -> _SkipPattern | None:
    for reason, pattern in _BY_PATH.items():
        if found := re.search(pattern, path):
            return _SkipPattern(reason, path[: path.rfind("/", 0, found.start() + 1) + 1], found[0])
    return None


def _by_paths(change: Change) -> dict[str, str]:
    """Skip reasons by path. A distrusted change cannot hide code in a new `vendor/` or such."""
    patterns = {
        file.path: pattern for file in change.files if (pattern := _skip_pattern_of(file.path))
    }
    if change.distrust:
        code = {
            p for p, m in patterns.items() if m.reason != "lock file" and not p.endswith(_NOT_CODE)
        }
        established = set(map(_skip_pattern_of, _paths_before(change))) if code else set()
        patterns = {
            path: pattern
            for path, pattern in patterns.items()
            if path not in code or pattern in established
        }
    return {path: pattern.reason for path, pattern in patterns.items()}


def _paths_before(change: Change) -> set[str]:
    tracked: list[str] = []
    if change.root and git.top_level(change.root):
        tracked = git.paths(change.root, "ls-files", "-z")
    touched = {part.path for part in change.diff.files}
    return (set(tracked) - touched) | {f.old_path for f in change.files if f.status != "added"}


def _has_generated_header(file: ChangedFile, side: int) -> bool:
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
