"""Turns a scanner's report on a whole project into findings on the changed code."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from bug_hunter.change.model import Change
from bug_hunter.findings.paths import PathResolver
from bug_hunter.findings.scanners import Json, Place, Result, Scan, scans_in
from bug_hunter.languages import suffixes_of
from bug_hunter.languages.file_kinds import suffix_of
from bug_hunter.redaction import masked_path
from bug_hunter.redaction.paths import read_inside

_ONLY_SECRETS = r"(?i)gitleaks|trufflehog|ggshield|detect.secrets|secretlint"


def _suffixes(family: str) -> str:
    return " ".join(suffix[1:] for suffix in suffixes_of(family))


# Suffixes, and the words for their language in a scanner's name or at the start of its rules' ids.
_LANGUAGES = {
    _suffixes("python"): "python py bandit pylint mypy pyright flake8 ruff",
    _suffixes("javascript") + " vue": "javascript typescript js eslint biome oxlint",
    _suffixes("go"): "go gosec golangci staticcheck govet",
    _suffixes("rust"): "rust clippy",
    _suffixes("java"): "java spotbugs pmd checkstyle",
    "kt kts": "kotlin detekt ktlint",
    "scala": "scala",
    "php phtml": "php phpstan psalm phpcs",
    "rb rake erb": "ruby rb brakeman rubocop",
    "c h cc cpp cxx hpp hh": "c cpp cppcheck clang flawfinder",
    "cs": "csharp cs roslyn",
    "swift": "swift swiftlint",
    "ex exs": "elixir credo sobelow",
    "dart": "dart",
    "lua": "lua luacheck",
    "sol": "solidity slither",
    "sql": "sqlfluff",
    "sh bash": "bash shellcheck",
    "ps1 psm1": "psscriptanalyzer",
    "tf hcl": "terraform tflint tfsec checkov kics",
}


def _files_read(
    scan: Scan, listed: Collection[str], reported: Iterable[str], changed: Iterable[str]
) -> list[str]:
    """The changed files that the scanner lists, or that are in a language it is known to read."""
    if re.search(_ONLY_SECRETS, scan.name):
        return []
    words = set(re.findall("[a-z0-9]+", scan.name.lower()))
    words |= {re.split("[./]", str(rule).lower())[0] for rule in scan.rules}
    file_types = set(map(_file_type, reported))
    for suffixes, names in _LANGUAGES.items():
        if not words.isdisjoint(names.split()):
            file_types.update(suffixes.split())
    return sorted(path for path in changed if path in listed or _file_type(path) in file_types)


def _file_type(path: str) -> str:
    return suffix_of(path) or path.rpartition("/")[2].lower()


class ScannerScope:
    def __init__(self, change: Change | None, root: Path | None) -> None:
        self._change, self._root = change, root
        self._changed = change.by_path if change else {}
        self._resolver = PathResolver(root, self._changed) if root else None
        self._line_count = cache(self._count_lines)

    def envelope(self, source: str, report: Json) -> Json:
        """The report in the format of a findings file."""
        findings, reviewers = [], []
        for scan in scans_in(report):
            found, record = self._narrowed(scan, Path(source))
            findings += found
            reviewers.append(record)
        return {"findings": findings, "reviewers": reviewers}

    def _narrowed(self, scan: Scan, report: Path) -> tuple[list[Json], Json]:
        written = {*scan.files, *(place.path for each in scan.results for place in each.places)}
        found = self._resolver.resolve_scan(written, report) if self._resolver else {}
        paths = {path: masked_path(file) for path, file in found.items()}
        results = [
            each._replace(places=[Place(paths.get(path, path), at) for path, at in each.places])
            for each in scan.results
        ]
        unsilenced = [each for each in results if not self._is_silenced(each)]
        existing = set(paths.values())
        kept = [each for each in unsilenced if not self._is_untouched(each, existing)]
        status = "ok" if scan.succeeded else "failed"
        record = {"name": scan.name, "kind": "analyzer", "scanner": True, "status": status}
        if self._change:
            listed = {paths[path] for path in scan.files if path in paths}
            reported = (each.places[0].path for each in results)
            record["files"] = _files_read(scan, listed, reported, self._changed)
        if untouched := len(unsilenced) - len(kept):
            record["untouched"] = untouched
        return [_finding(each, scan.name) for each in kept], record

    def _is_silenced(self, result: Result) -> bool:
        """A distrusted change cannot silence a finding with a comment of its own."""
        if not (result.is_silenced and self._change and self._change.distrust):
            return result.is_silenced
        path, lines = result.places[0]
        if not (lines and (file := self._changed.get(path))):
            return True
        return not any(lines.start - 1 <= line < lines.stop for line in file.added)

    def _is_untouched(self, result: Result, existing: set[str]) -> bool:
        """False for a result whose place does not exist: it is kept, and marked as unlocated."""
        path, lines = result.places[0]
        if self._change is None or path not in existing:
            return False
        if lines and (count := self._line_count(path)) is not None and lines.start > count:
            return False
        return not any(map(self._is_touched, result.places))

    def _is_touched(self, place: Place) -> bool:
        if (file := self._changed.get(place.path)) is None:
            return False
        if (lines := place.lines) is None or file.kind != "text":
            return True
        if len(lines) < len(file.touched):
            return not file.touched.isdisjoint(lines)
        return any(line in lines for line in file.touched)

    def _count_lines(self, path: str) -> int | None:
        if file := self._changed.get(path):
            text = file.new_text
        else:
            text = read_inside(self._root, path) if self._root else None
        return None if text is None else text.count(b"\n") + 1


def _finding(result: Result, scanner: str) -> Json:
    path, lines = result.places[0]
    last = {"end_line": lines[-1]} if lines and len(lines) > 1 else {}
    place = {"file": path, "line": lines.start if lines else 1, **last}
    return place | result.finding | {"agent": scanner}
