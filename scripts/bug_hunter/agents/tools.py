"""The tools that a model behind an API gets. They reach only the task's own files."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.agents import permissions
from bug_hunter.agents.protocol import Task
from bug_hunter.agents.replies import coerce
from bug_hunter.agents.snapshots import is_allowed
from bug_hunter.core import git, schemas
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import write_bytes
from bug_hunter.redaction import MASK, redact_text
from bug_hunter.redaction.paths import on_disk

MAX_RESULT_CHARACTERS = 40_000
_MAX_LINES, _MAX_MATCHES, _MAX_PATHS, _LONGEST_LINE = 400, 100, 500, 500
_NOT_A_TEST = re.compile(r"^[-@/]|(?:^|/)\.\.(?:/|$)|\0")  # an option, or a path that leads out
_TEXT = {"type": "string"}
_LINE = {"type": "integer", "minimum": 1}
_WHERE = {"type": "string", "description": "A folder, a file, or a pattern such as *.py"}


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]


def _tool(name: str, description: str, required: dict[str, Any], **optional: Any) -> Tool:
    schema = {"type": "object", "properties": required | optional, "required": list(required)}
    return Tool(name, description, schema | {"additionalProperties": False})


_READING = (
    _tool(
        "read_file",
        f"Read up to {_MAX_LINES} numbered lines of a file. Paths are relative to the repository.",
        {"path": _TEXT},
        start_line=_LINE,
        end_line=_LINE,
    ),
    _tool("list_files", "List the repository's files.", {}, path=_WHERE),
    _tool(
        "search",
        "Find the lines that hold a literal text; it is not a regular expression. "
        "Letter case counts only if the text has a capital.",
        {"text": {"type": "string", "minLength": 1}},
        path=_WHERE,
    ),
)
_WRITING = (
    _tool("write_file", "Create or replace a file.", {"path": _TEXT, "content": _TEXT}),
    _tool(
        "edit_file",
        "Replace a text that occurs exactly once in a file.",
        {"path": _TEXT, "old": {"type": "string", "minLength": 1}, "new": _TEXT},
    ),
)
_TESTING = _tool(
    "run_tests",
    "Run tests with the project's test runner, and see their output. There is no network.",
    {"tests": {"type": "array", "items": _TEXT, "minItems": 1, "description": "Files or test ids"}},
)


class _RefusedError(Exception):
    """The model is told why, and may try something else."""


class Toolbox:
    def __init__(self, task: Task) -> None:
        self._files, self._rules = task.files, task.rules
        self._hidden = [path.resolve() for path in task.hidden]
        self._run_tests, self.tools = task.run_tests, list(_READING)
        if task.access == "write":
            self.tools += [*_WRITING, *([_TESTING] if task.run_tests else [])]
        self._started: list[str] = []
        self._done: list[str] = []

    def call(self, name: str, arguments: Any) -> str:
        try:
            result = self._call(name, arguments)
        except (_RefusedError, InputError) as error:
            result = f"Error: {error}"
        except OSError as error:
            result = f"Error: {error.strerror}"
        return permissions.clipped(result.encode(errors="replace").decode(), MAX_RESULT_CHARACTERS)

    def _call(self, name: str, arguments: Any) -> str:
        tool = next((each for each in self.tools if each.name == name), None)
        if tool is None:
            raise _RefusedError(f"the tools are {', '.join(each.name for each in self.tools)}")
        arguments = coerce(arguments, tool.parameters)
        if problems := schemas.problems(arguments, tool.parameters):
            raise _RefusedError("; ".join(problems))
        if reason := permissions.refusal(self._rules, name, self._started, self._done):
            raise _RefusedError(reason)
        self._started.append(name)
        method: Callable[..., str] = getattr(self, name)
        result = method(**arguments)
        self._done.append(name)
        return permissions.clipped(result, permissions.setting(self._rules.result_limits, name))

    def read_file(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        lines, first = _lines(self._text(path)), int(start_line)
        last = min(int(end_line or len(lines)), first + _MAX_LINES - 1, len(lines))
        numbered = [
            f"{n}: {lines[n - 1][:_LONGEST_LINE]}{_cut_mark(lines[n - 1])}"
            for n in range(first, last + 1)
        ]
        whole = first == 1 and last == len(lines)
        return "\n".join([*numbered, *([] if whole else [f"[the file has {len(lines)} lines]"])])

    def list_files(self, path: str = "") -> str:
        return _first(iter(self._matching(path)), _MAX_PATHS)

    def search(self, text: str, path: str = "") -> str:
        return _first(self._matches(text, path), _MAX_MATCHES)

    def _matches(self, text: str, where: str) -> Iterator[str]:
        """The search is literal to keep it fast, and in redacted text to reveal no secret."""
        fold = text == text.lower() and text.isascii()
        needle = text.encode(errors="replace")
        for path in self._matching(where):
            data = self._files.raw(path) or b""
            if needle in (data.lower() if fold else data):
                for number, line in enumerate(_lines(self._files.text(path) or ""), 1):
                    if text in (line.lower() if fold else line):
                        yield f"{path}:{number}: {line.strip()[:_LONGEST_LINE]}"

    def write_file(self, path: str, content: str) -> str:
        name = self._writable(path)
        old = (self._files.raw(name) or b"").decode(errors="replace")
        if MASK in content and old != (self._files.text(name) or ""):
            raise _RefusedError(permissions.MASK_REFUSAL)
        return self._store(name, content.encode(errors="replace"))

    def edit_file(self, path: str, old: str, new: str) -> str:
        name, shown = self._writable(path), self._text(path)
        if "\r\n" in shown and "\r" not in old + new:
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if (count := shown.count(old)) != 1:
            raise _RefusedError(f"the old text occurs {count} times in {name}; it must occur once")
        data, target = self._files.raw(name) or b"", old.encode(errors="replace")
        if data.count(target) != 1:
            raise _RefusedError(permissions.MASK_REFUSAL)
        return self._store(name, data.replace(target, new.encode(errors="replace")))

    def run_tests(self, tests: Sequence[str]) -> str:
        assert self._run_tests  # or the tool is not offered
        names = [test.removeprefix(f"{self._files.root.as_posix()}/") for test in tests]
        for name in names:
            if not name or _NOT_A_TEST.search(name):
                raise _RefusedError(f"{name!r} is not a test file or a test id of the repository")
        output, half = redact_text(self._run_tests(names)), MAX_RESULT_CHARACTERS // 2 - 100
        # Runners sum up at the end.
        return f"{output[:half]}\n[cut]\n{output[-half:]}" if len(output) > 2 * half else output

    def _store(self, name: str, data: bytes) -> str:
        target = on_disk(self._files.root, name)
        mode = target.stat().st_mode if target.exists() else None
        write_bytes(target, data)
        if mode is not None:
            target.chmod(mode)
        return f"Wrote {name}."

    def _writable(self, path: str) -> str:
        name, root = self._relative(path), self._files.root
        try:
            plain = is_allowed(name) and (target := on_disk(root, name)).resolve() == target
        except (OSError, RuntimeError, ValueError):  # a loop of links, a name that cannot exist
            plain = False
        if not plain or self._is_hidden(name) or _ignored(root, name):
            raise _RefusedError(f"{path} is outside the repository, ignored, a link or a setting")
        if name in self._files.encrypted:
            raise _RefusedError(f"git stores {path} encrypted, so only a person may edit it")
        return name

    def _text(self, path: str) -> str:
        name = self._relative(path)
        listed = name in self._files.paths() and not self._is_hidden(name)
        text = self._files.text(name) if listed else None
        if text is None:
            raise _RefusedError(f"{path} is not a text file of the repository")
        return text

    def _matching(self, where: str) -> list[str]:
        where = self._relative(where)
        pattern = where.replace("**/", "*")
        return [
            path
            for path in self._files.paths()
            if (where in (".", path) or path.startswith(f"{where}/") or fnmatchcase(path, pattern))
            and not self._is_hidden(path)
        ]

    def _is_hidden(self, name: str) -> bool:
        return any((self._files.root / name).is_relative_to(path) for path in self._hidden)

    def _relative(self, path: str) -> str:
        return posixpath.normpath(path.removeprefix(f"{self._files.root.as_posix()}/") or ".")


def _ignored(root: Path, name: str) -> bool:
    env = {"GIT_LITERAL_PATHSPECS": "0"}  # check-ignore refuses that setting
    try:
        git.git(root, "check-ignore", "--quiet", "--", f"./{name}", env=env)
    except git.GitError:  # it fails for a path that is not ignored
        return False
    return True


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line, as in a diff."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]


def _cut_mark(line: str) -> str:
    return " [cut]" if len(line) > _LONGEST_LINE else ""


def _first(results: Iterator[str], limit: int) -> str:
    found = list(islice(results, limit + 1))
    if len(found) > limit:
        found[-1] = "[there are more; narrow the path]"
    return "\n".join(found) or "Nothing found."
