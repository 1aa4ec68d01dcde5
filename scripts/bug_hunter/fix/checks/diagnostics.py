"""Reading a failed check's output into complaints that stay the same when lines move."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

_LONGEST_LINE = 1_000
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_FILE = r"(?:[A-Za-z]:)?[^\s:]{0,300}(?: [^\s:]{1,100}){0,4}\.\w{1,10}"
# a.ts(3,7), a.py:3:7 and a.py:3; after an arrow in the layout of ruff and rustc.
_LOCATED = re.compile(
    rf"(?P<arrow>--> )?(?P<file>{_FILE})(?:\(\d+,\d+\)|(?::\d+){{1,2}})(?P<rest>.*)"
)
_UNDER_HEADING = re.compile(r"\d+:\d+\s+(?P<rest>.*)")  # ESLint names the file once, above
_HEADING = re.compile(_FILE)
_FAILED_TEST = re.compile(r"(?:FAILED|ERROR|FAIL|not ok(?: \d+)?|--- FAIL:|[✕✖×●])\s+\S")
_ALARM = re.compile(r"\b(?:\w*error|fail(?:ed|ure)?|fatal|would reformat)\b|\[warn\]", re.I)
_ADVICE = re.compile(r"[\s:-]*(?:warning|note|help|info)\b", re.I)
_COUNT = re.compile(r"\b(\d{1,9}) (?:errors?|failed|failing|failures?)\b", re.I)
_NOISE = re.compile(
    r"\d*\s*[|│]|[\W\d_]*$|> |\$ |npm (?:error|ERR!|warn|notice)|info Visit|error Command failed"
    r"|ELIFECYCLE|(?:ok \d|PASS\b|[✓✔])|.*\bPASSED\b|Errors\s+Files|\[\*\]"
    r"|[\W\d]*(?:Found |Tests?:? +|Test (?:Files|Suites):? +)?\d+ "
    r"(?:errors?|problems?|warnings?|failed|failing|passed|passing|files?)\b"
)
_POSITION = re.compile(r"(?:(?<=\w)(?::\d+){1,2}|\(\d+,\d+\)|\blines? \d+(?:-\d+)?|^\d+:)")
_VARYING = re.compile(
    r"\b\d+(?:\.\d+)? ?(?:m?s|seconds?)\b|\b0x[0-9a-f]+|\d{4}-\d\d-\d\d[T ][\d:.,_]+|\d+%"
    r"|\b\d\d:\d\d:\d\d\b|duration_ms:? [\d.]+|(?<=^not ok )\d+|\(node:\d+\)"
)


class Failure(TypedDict):
    key: str  # without line numbers and times
    text: str


def plain(output: str, folder: Path) -> str:
    """Without colours, and with paths from the top of the worktree, whichever one it is."""
    output = _COLOUR.sub("", output).replace("\r\n", "\n")
    for top in (folder.resolve(), folder.absolute()):
        output = output.replace(f"{top}{os.sep}", "").replace(f"{top.as_posix()}/", "")
        output = output.replace(str(top), ".")
    return output


def read_failures(output: str) -> list[Failure]:
    """In a known layout, the complaints. In any other, every line: unsure means blamed."""
    lines = [line.strip()[:_LONGEST_LINE] for line in output.splitlines()]
    lines = [line for line in lines if not _NOISE.match(line)]
    found = list(_complaints(lines))
    if not any(is_located for _, is_located, _ in found):
        return [_failure(line) for line in lines]
    errors = [text for text, _, is_advice in found if not is_advice]
    return [_failure(text) for text in errors or [text for text, _, _ in found]]


def _complaints(lines: list[str]) -> Iterator[tuple[str, bool, bool]]:
    """Each one's text, whether it says where, and whether it is only a warning or a note."""
    heading = previous = ""
    for line in lines:
        if found := _UNDER_HEADING.match(line):
            yield f"{heading}:{line}", True, bool(_ADVICE.match(found["rest"]))
        elif _FAILED_TEST.match(line):
            yield line, True, False
        elif (found := _LOCATED.match(line)) and not line[0].isdigit():
            rest = previous if found["arrow"] else found["rest"]
            text = f"{line.removeprefix('--> ')}: {rest}" if found["arrow"] else line
            yield text, True, bool(_ADVICE.match(rest))
        elif _ALARM.search(line) and not re.fullmatch(r"\S+\.\w+", line):
            yield line, False, False
        elif _HEADING.fullmatch(line):
            heading = line
        previous = line


def _failure(line: str) -> Failure:
    text = " ".join(line.split())
    return {"key": _POSITION.sub("", _VARYING.sub("", text)), "text": text}


def stated_count(output: str) -> int:
    return max(map(int, _COUNT.findall(output)), default=0)
