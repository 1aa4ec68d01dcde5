"""Reading what a checker printed: SARIF, rdjson, or lines such as `file:line: message`."""

import re
from collections.abc import Iterator

from bug_hunter.core.terminal import without_colour
from bug_hunter.findings.reading import is_report, json_documents
from bug_hunter.findings.scanners import Place, Result, reported, scans_in

_LONGEST_LINE = 2000
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_LOCATED = re.compile(
    r"(?:vet: )?(?P<path>(?:[A-Za-z]:[\\/])?[^:]+?)"
    r"(?::(?P<line>\d{1,9})(?::\d+)*(?::| -|(?= ))|\((?P<row>\d{1,9})(?:,\d+)*\):) *(?P<rest>\S.*)"
)
_UNDER_HEADING = re.compile(r"(?P<line>\d{1,9}):\d+\s+(?P<rest>.+)")  # ESLint names a file once
_LEVEL = re.compile(r"(?i)(?:fatal )?(error|warning|note|info|information|help|hint)\b[: ]*")
# In front, as in `TS2345:` and `[E0308]`; or behind, in brackets or after a gap.
_RULE = re.compile(
    r"^\[?([A-Z]{1,5}\d{3,5})\]?:? +| +\[([\w@/.:=-]+)\]$| \((report\w+)\)$|  +([\w@/-]+)$"
)


def results_in(stdout: str, stderr: str) -> list[Result]:
    """Raises ValueError if a report is damaged, or says that its tool failed."""
    documents, problems = json_documents(stdout) if _JSON_OBJECT.match(stdout) else ([], [])
    if problems and not documents:
        raise ValueError(f"its report is not valid JSON ({problems[0]})")
    if not (reports := list(filter(is_report, documents))):
        return list(_results_of_lines(without_colour(f"{stdout}\n{stderr}")))
    try:
        scans = [scan for report in reports for scan in scans_in(report)]
    except (LookupError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError(f"its report is not valid SARIF or rdjson ({error!r})") from error
    if not all(scan.succeeded for scan in scans):
        raise ValueError("its report says that it failed")
    return [result for scan in scans for result in scan.results if not result.is_silenced]


def _results_of_lines(output: str) -> Iterator[Result]:
    heading = ""
    for whole in output.splitlines():
        line = whole.strip()[:_LONGEST_LINE]
        if found := heading and _UNDER_HEADING.fullmatch(line):
            yield from _result(heading, int(found["line"]), found["rest"])
        elif found := _LOCATED.fullmatch(line):
            yield from _result(found["path"], int(found["line"] or found["row"]), found["rest"])
        elif whole.rstrip() == line:
            heading = line


def _result(path: str, line: int, text: str) -> Iterator[Result]:
    """A note explains the complaint before it, or is mere advice."""
    level = _LEVEL.match(text)
    grade, text = (level[1].lower(), text[level.end() :]) if level else ("error", text)
    rule = _RULE.search(text)
    message = " ".join(_RULE.sub("", text, count=1).split()) or text
    if grade in ("error", "warning") and message:
        finding = reported(rule[rule.lastindex or 0] if rule else None, grade, message)
        yield Result(finding, [Place(path, range(max(line, 1), max(line, 1) + 1))])
