"""A scanner reads a whole project. This keeps what it says about the change."""

from functools import cache
from pathlib import Path

from bug_hunter.core.change import Change
from bug_hunter.core.files import read_inside
from bug_hunter.core.findings.scanner_paths import ScannedTree
from bug_hunter.core.findings.scanner_reach import files_read
from bug_hunter.core.findings.scanners import Json, Place, Result, Scan, scans_in
from bug_hunter.core.redaction import masked_path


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
