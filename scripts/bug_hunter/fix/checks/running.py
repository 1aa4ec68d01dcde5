"""Running a check. Its exit status decides; its output only says what failed."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bug_hunter.core import processes
from bug_hunter.core.redaction import redact_text
from bug_hunter.fix.checks.diagnostics import Failure, plain, read_failures, stated_count
from bug_hunter.fix.checks.environment import project_environment

if TYPE_CHECKING:
    from bug_hunter.fix.config import Check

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

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "CheckResult":
        return cls(**{each.name: data[each.name] for each in fields(cls) if each.name in data})


def run_check(check: "Check", folder: Path, env: Mapping[str, str] | None = None) -> CheckResult:
    """`folder` is the top of a worktree."""
    if env is None:
        env = project_environment(
            check.root, folder, check.workspace, check.pass_env, check.secret_names
        )
    command = redact_text(check.command)
    try:
        done = processes.run(
            check.command, cwd=folder / check.workspace, timeout=check.timeout, env=env
        )
    except (OSError, ValueError) as error:
        return CheckResult(check.name, command, "error", reason=f"could not start: {error}")
    output = redact_text(plain(f"{done.stdout}\n{done.stderr}", folder)).strip()
    status, reason = _judge(done.status, output, check.timeout)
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


def _judge(code: int | None, output: str, timeout: float) -> tuple[Status, str]:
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
