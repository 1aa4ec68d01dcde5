"""Reading a failed check's output into complaints that stay the same when lines move."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Literal, TypedDict

_LONGEST_LINE = 1_000
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_FILE = r"(?:[A-Za-z]:)?[^:]{1,300}\.\w{1,10}"
_LOCATED = re.compile(rf"{_FILE}(?:\(\d+,\d+\)|(?::\d+){{1,2}})(?P<rest>.*)")  # a.ts(3,7), a.py:3
_UNDER_HEADING = re.compile(r"\d+:\d+\s+(?P<rest>.*)")  # ESLint names the file once, above
_HEADING = re.compile(_FILE)
_ARROW = "--> "  # ruff and rustc name the place below the message
_FAILED_TEST = re.compile(r"(?:FAILED|FAIL:?|not ok|--- FAIL:|[✕✖×●])\s+\S")
_ERROR = re.compile(r"(?:[^:]*(?::\d+)*[\s:-]+)?(?:error|ERROR)\b")
_ADVICE = re.compile(r"[\s:-]*(?:warning|note|help|info)\b", re.I)
_COUNT = re.compile(r"\b(\d{1,9}) (?:errors?|failed|failing|failures?)\b", re.I)
_NOISE = re.compile(
    r"\d*\s*[|│]|[\W\d_]*$|> |\$ |npm (?:error|ERR!|warn|notice)|info Visit|error Command failed"
    r"|ELIFECYCLE|(?:ok \d|PASS\b|[✓✔])|.*\bPASSED\b|Errors\s+Files|\[\*\]"
    r"|[\W\d]*(?:Found |Tests?:? +|Test (?:Files|Suites):? +)?\d+ "
    r"(?:errors?|problems?|warnings?|failed|failing|passed|passing|files?)\b"
)
_UNDERLINE = re.compile(r"[~^]+")  # the line above is quoted code
_POSITION = re.compile(r"(?:(?<=\w)(?::\d+){1,2}|\(\d+,\d+\)|\blines? \d+(?:-\d+)?|^\d+:)")
_VARYING = re.compile(
    r"\b\d+(?:\.\d+)? ?(?:m?s|seconds?)\b|\b0x[0-9a-f]+|\d{4}-\d\d-\d\d[T ][\d:.,_]+|\d+%"
    r"|\b\d\d:\d\d:\d\d\b|duration_ms:? [\d.]+|(?<=^not ok )\d+|\(node:\d+\)"
    r"|\b\d+ (?:source )?(?:files?|modules?|items?|tests?)\b"
)

_Kind = Literal["error", "advice", "other"]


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
    """Every line that is not known to be harmless: what is unsure is blamed."""
    lines = [line.strip()[:_LONGEST_LINE] for line in output.splitlines()]
    kept = [
        line
        for line, following in pairwise([*lines, ""])
        if not (_NOISE.match(line) or _UNDERLINE.fullmatch(following))
    ]
    found = list(_complaints(kept))
    if any(_FAILED_TEST.match(text) for text, _ in found):  # around them is what tests print
        found = [each for each in found if _FAILED_TEST.match(each[0]) or _ERROR.match(each[0])]
    # Warnings are allowed, unless they are all that the check can have failed for.
    has_errors = any(kind == "error" for _, kind in found)
    return [_failure(text) for text, kind in found if kind != "advice" or not has_errors]


def _complaints(lines: list[str]) -> Iterator[tuple[str, _Kind]]:
    heading = ""
    for line, following in pairwise([*lines, ""]):
        if found := _UNDER_HEADING.match(line):
            yield f"{heading}:{line}", _kind(found["rest"])
        elif _UNDER_HEADING.match(following) and _HEADING.fullmatch(line):
            heading = line
        elif following.startswith(_ARROW):
            yield f"{following.removeprefix(_ARROW)}: {line}", _kind(line)
        elif found := _LOCATED.match(line):
            yield line, _kind(found["rest"])
        elif not line.startswith(_ARROW):
            yield line, "advice" if _ADVICE.match(line) else "other"


def _kind(message: str) -> _Kind:
    return "advice" if _ADVICE.match(message) else "error"


def _failure(line: str) -> Failure:
    text = " ".join(line.split())
    return {"key": _POSITION.sub("", _VARYING.sub("", text)), "text": text}


def stated_count(output: str) -> int:
    return max(map(int, _COUNT.findall(output)), default=0)
