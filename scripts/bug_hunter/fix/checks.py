"""Running one of the project's own checks, and finding which of its failures are new."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from bug_hunter.core import processes
from bug_hunter.core.terminal import without_colour
from bug_hunter.redaction import redact_text
from bug_hunter.testing.environment import project_environment

if TYPE_CHECKING:
    from bug_hunter.fix.config import Check
    from bug_hunter.testing.runners.protocol import Start

_LONGEST_LINE = 1_000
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
    r"|(?:\.\./)+"  # the way out to the borrowed packages depends on how deep the copy lies
)

_Kind = Literal["error", "advice", "other"]


class Failure(TypedDict):
    key: str  # without line numbers and times
    text: str


def _portable_output(output: str, folder: Path) -> str:
    """Without colours, and with paths from the top of the worktree, whichever one it is."""
    output = without_colour(output).replace("\r\n", "\n")
    for top in (folder.resolve(), folder.absolute()):
        output = output.replace(f"{top}{os.sep}", "").replace(f"{top.as_posix()}/", "")
        output = output.replace(str(top), ".")
    return output


def read_failures(output: str) -> list[Failure]:
    """Every line that is not known to be harmless counts as a failure."""
    lines = [line.strip()[:_LONGEST_LINE] for line in output.splitlines()]
    kept = [
        line
        for line, following in pairwise([*lines, ""])
        if not (_NOISE.match(line) or _UNDERLINE.fullmatch(following))
    ]
    found = list(_complaints(kept))
    if any(_FAILED_TEST.match(text) for text, _ in found):  # the rest is the tests' own output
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


OUTPUT_CHARACTERS = 8_000
_NOT_STARTED = (126, 127, 9009)  # from sh and cmd.exe
_KILLED = (134, 137, 139, 143)  # 128 and the signal, as a shell reports it
# These exit as a failed check does, and have checked nothing.
_DID_NOT_CHECK = re.compile(
    r"^.*(?:Missing script|ERR_PNPM_NO_SCRIPT|Command \"[^\"\n]*\" not found"
    r"|Couldn't find a script named|could not determine executable|No workspaces found"
    r"|npm (?:error|ERR!) code E[A-Z0-9]+$(?<!ELIFECYCLE)"
    r"|(?:python|Python)[\d.]*(?:\.exe)?: (?:No module named|can't open file)"
    r"|^Error: Cannot find module|^(?:/bin/)?(?:ba|da|z)?sh: .*not found"
    r"|is not recognized as an internal or external command"
    r"|Oops! Something went wrong|error TS(?:18003|5057|5058|5081|5083|6053|6310)\b"
    r"|^tsc: The TypeScript Compiler|^ruff failed|errors prevented further checking).*",
    re.MULTILINE,
)

_SHELL_STRUCTURE = re.compile(r"[|;()`\n]")
_PREPARING = ("cd", "pushd", "popd", "export", "unset", "set", "source", ".", "test", "[", "[[")
_ASSIGNMENT = re.compile(r"\w+=\S*")

Status = Literal["passed", "failed", "error"]


@dataclass(frozen=True)
class CheckResult:
    name: str
    command: str
    status: Status  # error: it could not run, or ran out of time
    exit_code: int | None = None
    seconds: float = 0.0
    output: str = ""  # its end, redacted
    reason: str = ""
    failures: list[Failure] = field(default_factory=list)
    stated_failures: int = 0  # what its own summary counts

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def run_check(
    check: "Check",
    folder: Path,
    env: Mapping[str, str] | None = None,
    start: "Start" = processes.run,
) -> CheckResult:
    """`folder` is the top of a worktree."""
    if env is None:
        env = project_environment(
            check.root, folder, check.workspace, check.pass_env, check.secret_names
        )
    command = redact_text(check.command)
    try:
        done = start(check.command, cwd=folder / check.workspace, timeout=check.timeout, env=env)
    except (OSError, ValueError) as error:
        return CheckResult(check.name, command, "error", reason=f"could not start: {error}")
    output = redact_text(_portable_output(f"{done.stdout}\n{done.stderr}", folder)).strip()
    status, reason = _status_of(done.status, output, check.timeout)
    failed = status == "failed"
    return CheckResult(
        check.name,
        command,
        status,
        done.status,
        round(done.seconds, 2),
        output[-OUTPUT_CHARACTERS:],
        reason,
        read_failures(output) if failed else [],
        stated_count(output) if failed else 0,
    )


def _status_of(code: int | None, output: str, timeout: float) -> tuple[Status, str]:
    if code == 0:
        return "passed", ""
    if code is None:
        return "error", f"did not finish within {timeout:g} s"
    if code < 0 or code in _KILLED:
        return "error", f"was killed (exit status {code})"
    if cause := _DID_NOT_CHECK.search(output[-OUTPUT_CHARACTERS:]):
        return "error", f"could not run: {cause[0].strip()}"
    if code in _NOT_STARTED:
        return "error", f"could not run (exit status {code})"
    return "failed", f"exited with {code}"


def later_steps(command: str) -> list[str]:
    """The commands of a plain `a && b && c` that a failure of an earlier one keeps from running.

    Each keeps the steps before it that only prepare or guard it, such as `cd`.
    """
    steps = [step.strip() for step in command.split("&&")]
    try:
        programs = [shlex.split(step)[0] for step in steps]
    except (ValueError, IndexError):  # the `&&` is in quotes, or the shell will refuse the line
        return []
    if _SHELL_STRUCTURE.search(command):
        return []
    found, preparing = [], []
    for step, program in zip(steps, programs, strict=True):
        if program in _PREPARING or _ASSIGNMENT.fullmatch(step):
            preparing.append(step)
        else:
            found.append(" && ".join([*preparing, step]))
    return found[1:]


def new_failures(base: CheckResult | None, after: CheckResult) -> list[str]:
    """What the change is to blame for. Only a base that ran and failed can excuse a failure."""
    if after.passed:
        return []
    itself = [f"{after.name} {after.reason}"]
    if base is None or base.status != "failed" or after.status == "error":
        return [failure["text"] for failure in after.failures] or itself
    known = Counter(failure["key"] for failure in base.failures)
    unmoved = {failure["text"] for failure in base.failures}
    new = []
    # Of two equal complaints, the one that is still on its line is the old one.
    for failure in sorted(after.failures, key=lambda each: each["text"] not in unmoved):
        known[failure["key"]] -= 1
        if known[failure["key"]] < 0:
            new.append(failure["text"])
    if not new and after.stated_failures > base.stated_failures:
        return [f"{after.name} counts {after.stated_failures}, up from {base.stated_failures}"]
    if not (new or after.failures) and (base.failures or after.exit_code != base.exit_code):
        return itself
    return new
