"""A test that is a script of its own. It exits 0 if all is well, and 1 if it shows a bug."""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from bug_hunter.core.processes import Command
from bug_hunter.languages import language_of
from bug_hunter.testing.results import Cause, TestResult, shown_output
from bug_hunter.testing.runners.protocol import (
    Invocation,
    Probe,
    Runner,
    Suite,
    for_people,
    text_at,
)
from bug_hunter.testing.selection import Choice
from bug_hunter.testing.stack_traces import project_frames

_INTERPRETERS = {".sh": "sh", ".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node"}
_INTERPRETERS |= {".php": "php", ".rb": "ruby", ".pl": "perl"}
_CRASHED = (132, 134, 135, 136, 139)  # by SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV
_MESSAGE_LINES = 8
# A script may build something, and end with status 1 when that fails.
_NOT_BUILT = re.compile(
    r"^\S+:\d+(?::\d+)?: (?:fatal )?error[: ]|undefined reference to|ld returned \d|CMake Error"
    r"|^make(?:\[\d+\])?: \*\*\* (?:No rule|No targets|\[.*\.o\])|: (?:command )?not found$"
    r"|^(?:PHP )?Parse error|error TS\d+:",
    re.MULTILINE,
)


def script_command(folder: Path, path: str) -> list[str]:
    """Empty if the file is no script."""
    first_line = text_at(folder, path).partition("\n")[0]
    usual = _INTERPRETERS.get(PurePosixPath(path).suffix, "")
    interpreter = (first_line[2:] if first_line.startswith("#!") else usual).split()
    return interpreter and [*interpreter, f"./{path}"]


def is_program(folder: Path, path: str) -> bool:
    """Whether a file is written to be started by itself, not by the project's test command."""
    return not language_of(path) and (path.endswith(".sh") or text_at(folder, path)[:2] == "#!")


class Script(Runner):
    """Its suite's command is the script's path. It is never detected, only named by a proof."""

    def covers(self, folder: Path, path: str) -> bool:
        return False

    def command(self, configured: str, root: Path, home: str, probe: Probe) -> str:
        return configured

    def rerun(self, suite: Suite, command: Command, folder: Path, choices: Sequence[Choice]) -> str:
        return shlex.join(script_command(folder, suite.command))

    def run(self, call: Invocation) -> Iterable[TestResult]:
        path = call.suite.command
        done = call.execute(script_command(call.folder, path) or [f"./{path}"])
        if done.status == 0:
            return [TestResult(path, "passed", file=path, is_whole_command=True)]
        output = shown_output(for_people(done))
        cause: Cause = "setup"
        if done.status is None:
            cause, output = "hang", f"{output}\nIt did not end within {call.suite.timeout:g} s."
        elif _NOT_BUILT.search(output):
            cause = "load"
        elif done.status in (1, *_CRASHED) or done.status < 0:
            cause = "test"
        output = output.strip() or f"It ended with status {done.status}, and printed nothing."
        message = "\n".join(output.splitlines()[-_MESSAGE_LINES:])
        frames = project_frames(output, call.project_files)
        return [
            TestResult(
                path,
                "failed",
                message,
                frames,
                path,
                is_whole_command=True,
                cause=cause,
                output=output,
            )
        ]
