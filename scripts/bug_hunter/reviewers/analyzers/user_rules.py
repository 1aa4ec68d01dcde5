"""A project's own ast-grep rules, validated and prepared to run with ours."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from bug_hunter.change.model import Change
from bug_hunter.core.config import CONFIG_NAME, parse_yaml_documents
from bug_hunter.core.contracts import FINDING_TYPES, SEVERITIES
from bug_hunter.core.errors import InputError
from bug_hunter.reviewers.analyzers.running import CODE_FOLDER
from bug_hunter.reviewers.analyzers.source import SUFFIXES

DEFAULT_CONFIDENCE = 0.8
_SEVERITIES = {"error": "major", "warning": "major"}  # ast-grep's own; the others are minor
_SUFFIXES = SUFFIXES | {
    "bash": (".sh", ".bash"),
    "c": (".c", ".h"),
    "cpp": (".cc", ".cpp", ".cxx", ".hh", ".hpp"),
    "csharp": (".cs",),
    "css": (".css",),
    "elixir": (".ex", ".exs"),
    "haskell": (".hs",),
    "hcl": (".hcl",),
    "html": (".html", ".htm"),
    "json": (".json",),
    "kotlin": (".kt", ".kts"),
    "lua": (".lua",),
    "php": (".php",),
    "ruby": (".rb",),
    "scala": (".scala",),
    "solidity": (".sol",),
    "swift": (".swift",),
    "yaml": (".yml", ".yaml"),
}
# ast-grep also takes a suffix as the name of a language.
_LANGUAGES = {end[1:]: name for name, ends in _SUFFIXES.items() for end in ends}
_LANGUAGES |= {name: name for name in _SUFFIXES} | {"golang": "go", "c++": "cpp"}


class UserRule(NamedTuple):
    file_name: str  # so that ast-grep's errors name the right file
    document: dict[str, Any]

    def as_yaml(self) -> bytes:
        return json.dumps(self.document, ensure_ascii=False, default=str).encode(errors="replace")

    def reads(self, path: str) -> bool:
        return path.endswith(_SUFFIXES[self.document["language"]])


def read_user_rules(change: Change, folders: Iterable[str]) -> list[UserRule]:
    return [rule for folder in folders for rule in _read_folder(change, folder)]


def _read_folder(change: Change, folder: str) -> list[UserRule]:
    files = change.trusted_files(folder)
    paths = [path for path in files if path.lower().endswith((".yml", ".yaml"))]
    if not paths:
        raise InputError(
            f"{CONFIG_NAME} lists {folder} under `rules`, but it holds no ast-grep rule",
            remedy="Give a folder of .yml files, relative to the top of the repository.",
        )
    rules = []
    for path in paths:
        for document in filter(None, parse_yaml_documents(files[path], path)):
            if problems := list(_problems(document)):
                raise InputError(f"{path} is not a usable ast-grep rule", problems=problems)
            if document.get("severity") not in ("off", False):  # YAML reads a bare off as false
                rules.append(UserRule(PurePosixPath(path).stem, _prepared(document)))
    return rules


def _problems(document: Any) -> Iterator[str]:
    if not isinstance(document, dict) or not isinstance(document.get("metadata") or {}, dict):
        yield "a rule and its `metadata` must be mappings"
        return
    yield from (f"`{key}` is missing" for key in ("id", "rule") if not document.get(key))
    if str(document.get("language")).lower() not in _LANGUAGES:
        yield f"`language` must be one of {', '.join(sorted(_SUFFIXES))}"
    grades = _grades(document)
    for key, choices in (("type", FINDING_TYPES), ("severity", SEVERITIES)):
        if grades[key] not in choices:
            yield f"`metadata.{key}` must be one of {', '.join(choices)}"
    if type(grades["confidence"]) not in (int, float) or not 0 <= grades["confidence"] <= 1:
        yield "`metadata.confidence` must be a number from 0 to 1"
    for key in ("files", "ignores"):
        globs = document.get(key, [])
        if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
            yield f"`{key}` must be a list of globs"


def _grades(document: Mapping[str, Any]) -> dict[str, Any]:
    given = document.get("metadata") or {}
    severity = _SEVERITIES.get(str(document.get("severity", "warning")).lower(), "minor")
    return {
        "type": str(given.get("type", "logic")).lower(),
        "severity": str(given.get("severity", severity)).lower(),
        "confidence": given.get("confidence", DEFAULT_CONFIDENCE),
    }


def _prepared(document: dict[str, Any]) -> dict[str, Any]:
    metadata = _grades(document) | {
        "message": f"`{{code}}` breaks the rule {document['id']}.",  # if it has none of its own
        "example": str((document.get("metadata") or {}).get("example", "")),
        "tests": "same",  # `files` and `ignores` say where a user's rule applies
    }
    globs: dict[str, list[str]] = {
        key: [f"{CODE_FOLDER}/*/{glob.removeprefix('./')}" for glob in document[key]]
        for key in ("files", "ignores")
        if key in document
    }
    return {
        **document,
        **globs,
        "id": f"{document['id']}@user",
        "language": _LANGUAGES[str(document["language"]).lower()],
        "severity": "warning",  # with "error", ast-grep's status would look like a failure
        "metadata": metadata,
    }
