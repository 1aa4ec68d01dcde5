"""A scanner reads a whole project. This places its findings, and keeps those on the change."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from pathlib import Path

from bug_hunter.change import Change
from bug_hunter.core import git
from bug_hunter.core.files import read_inside
from bug_hunter.findings.paths import is_absolute, tidy
from bug_hunter.findings.scanners import Json, Place, Result, Scan, scans_in
from bug_hunter.languages import suffixes_of
from bug_hunter.languages.lookalikes import suffix_of
from bug_hunter.redaction import masked_path


class ScannedTree:
    def __init__(self, root: Path, changed: Collection[str]) -> None:
        self._root, self._changed = root, changed

    def resolve(self, written: Iterable[str], report: Path) -> dict[str, str]:
        """A path that fits no file, or several equally well, is left out."""
        inside = (each.resolve() for each in (Path.cwd(), self._root, report.parent))
        likely = [
            each.relative_to(self._root).as_posix()
            for each in dict.fromkeys(inside)
            if each.is_relative_to(self._root)
        ]
        options = {path: self._options(tidy(path), likely) for path in written}
        # One scan has one folder, so its other paths settle a path that fits several.
        votes = Counter(folder for fitting in options.values() for folder in fitting)
        rank = {folder: -index for index, folder in enumerate(likely)}
        resolved = {}
        for path, fitting in options.items():
            fits = {folder: (votes[folder], rank.get(folder, -len(likely))) for folder in fitting}
            top = max(fits.values(), default=None)
            if len(best := [folder for folder in fits if fits[folder] == top]) == 1:
                resolved[path] = fitting[best[0]]
        return resolved

    def _options(self, path: str, likely: list[str]) -> dict[str, str]:
        """The file that the path would name, by the folder that it would be relative to."""
        if not is_absolute(path):
            alike = self._by_name.get(posixpath.basename(path), [])
            below = {each[: -len(path) - 1]: each for each in alike if each.endswith(f"/{path}")}
            return below | self._existing(path, likely)
        if Path(path).is_relative_to(self._root):
            return self._existing(Path(path).relative_to(self._root).as_posix(), ["."])
        parts = path.split("/")  # on another machine: the longest end of it that we have
        ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return next(filter(None, (self._existing(end, likely) for end in ends)), {})

    def _existing(self, path: str, folders: list[str]) -> dict[str, str]:
        joined = {folder: posixpath.normpath(f"{folder}/{path}") for folder in folders}
        return {
            folder: file
            for folder, file in joined.items()
            if not file.startswith("../")
            and (file in self._changed or os.path.isfile(self._root / file))  # noqa: PTH113 (never raises)
        }

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        tracked = git.paths(self._root, "ls-files", "-z") if git.top_level(self._root) else []
        files = defaultdict(list)
        for path in {*tracked, *self._changed}:
            files[posixpath.basename(path)].append(path)
        return files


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
_ONLY_SECRETS = r"(?i)gitleaks|trufflehog|ggshield|detect.secrets|secretlint"


def files_read(
    scan: Scan, listed: Collection[str], reported: Iterable[str], changed: Iterable[str]
) -> list[str]:
    """Those of `changed` that it lists, or that are of a language that it is known to read."""
    if re.search(_ONLY_SECRETS, scan.name):
        return []
    words = set(re.findall("[a-z0-9]+", scan.name.lower()))
    words |= {re.split("[./]", str(rule).lower())[0] for rule in scan.rules}
    kinds = set(map(_kind, reported))
    for suffixes, names in _LANGUAGES.items():
        if not words.isdisjoint(names.split()):
            kinds.update(suffixes.split())
    return sorted(path for path in changed if path in listed or _kind(path) in kinds)


def _kind(path: str) -> str:
    return suffix_of(path) or path.rpartition("/")[2].lower()


class ScannerScope:
    def __init__(self, change: Change | None, root: Path | None) -> None:
        self._change, self._root = change, root
        self._changed = change.by_path if change else {}
        self._tree = ScannedTree(root, self._changed) if root else None
        self._line_count = cache(self._count_lines)

    def envelope(self, source: str, report: Json) -> Json:
        """The report as a file of findings."""
        findings, reviewers = [], []
        for scan in scans_in(report):
            found, record = self._narrowed(scan, Path(source))
            findings += found
            reviewers.append(record)
        return {"findings": findings, "reviewers": reviewers}

    def _narrowed(self, scan: Scan, report: Path) -> tuple[list[Json], Json]:
        written = {*scan.files, *(place.path for each in scan.results for place in each.places)}
        found = self._tree.resolve(written, report) if self._tree else {}
        paths = {path: masked_path(file) for path, file in found.items()}
        results = [
            each._replace(places=[Place(paths.get(path, path), at) for path, at in each.places])
            for each in scan.results
        ]
        spoken = [each for each in results if not self._is_silenced(each)]
        real = set(paths.values())
        kept = [each for each in spoken if not self._is_untouched(each, real)]
        status = "ok" if scan.succeeded else "failed"
        record = {"name": scan.name, "kind": "analyzer", "scanner": True, "status": status}
        if self._change:
            listed = {paths[path] for path in scan.files if path in paths}
            reported = (each.places[0].path for each in results)
            record["files"] = files_read(scan, listed, reported, self._changed)
        if untouched := len(spoken) - len(kept):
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

    def _is_untouched(self, result: Result, real: set[str]) -> bool:
        """What cannot be placed is kept, for the gate to doubt."""
        path, lines = result.places[0]
        if self._change is None or path not in real:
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
