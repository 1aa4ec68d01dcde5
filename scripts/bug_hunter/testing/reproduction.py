"""Whether a failing test shows a bug in the project, or only a mistake of its own.

A flaw is reported only where it is plain. What is doubtful is left to running the test with a fix.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from bug_hunter.graph import Graph
from bug_hunter.graph.graph import walk
from bug_hunter.graph.model import Node, file_of
from bug_hunter.graph.records import facts_of
from bug_hunter.languages import family_of, language_of
from bug_hunter.languages.test_code import is_test
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.results import Frame, TestResult, title_of
from bug_hunter.testing.split import inline_test_lines

Kind = Literal[
    "not_loaded",
    "not_set_up",
    "made_up_name",
    "made_up_argument",
    "reads_source",
    "only_mocks",
    "no_project_code",
]
_REASONS: dict[Kind, str] = {
    "not_loaded": "it could not be imported, built or collected",
    "not_set_up": "its set-up fails, not the test",
    "made_up_name": "it uses something that does not exist",
    "made_up_argument": "it passes arguments that the function does not take",
    "reads_source": "it reads the project's code instead of running it",
    "only_mocks": "it checks only its own mocks",
    "no_project_code": "it uses none of the project's code",
}

_NOT_LOADED = re.compile(
    r"\b(?:ImportError|ModuleNotFoundError|SyntaxError|IndentationError|ERR_MODULE_NOT_FOUND)\b"
    r"|Cannot find (?:module|package)|Failed to (?:load|resolve)|\[(?:build|setup) failed\]"
    r"|could not compile|COMPILATION ERROR"
    r"|\bLoadError\b|\bParse ?[eE]rror: +syntax|Failed opening required|Can't locate \S+ in @INC"
)
_NOT_SET_UP = re.compile(r"failed on (?:setup|teardown)|fixture '.*' not found|\[XPASS")
# The group that matches is the name.
_NOT_DEFINED = re.compile(
    r"NameError: name '(\w+)'|cannot import name '(\w+)'"
    r"|AttributeError: (?:module|type object) \S+ has no attribute '(\w+)'"
    r"|(\w+)\)? is not (?:defined|a function|a constructor)|provide an export named '(\w+)'"
    r"|\bundefined: (?:\w+\.)?(\w+)|has no field or method (\w+)|unknown field (\w+)"
    r"|error\[E0(?:4(?:05|12|22|25|32|33)|5(?:31|60|99)|609)\][^`\n]*"
    r"(?:`[^`\n]*` has no field named )?`(?:\w+::)*(\w+)"
    r"|cannot find symbol\s+(?:.*\n){0,3}?.*symbol: +\w+ (\w+)"
    r"|uninitialized constant (?:\w+::)*(\w+)|undefined local variable or method .(\w+)"
    r"|Call to undefined \w+ [\w\\:]*?(\w+)\(|Class .[\w\\]*?(\w+). not found"
)
_NOT_ACCEPTED = re.compile(
    r"TypeError: \S+\(\) (?:takes|missing \d+ required|got an unexpected keyword argument '(\w+)')"
    r"|(?:too many|not enough) arguments in call|assignment mismatch: |error\[E0061\]"
)
_PRIVATE_CALLEE = re.compile(r"TypeError: (?:\S+\.)?(?!__\w+__\b)_\S*\(\)")
_MADE_UP: dict[Kind, re.Pattern[str]] = {
    "made_up_name": _NOT_DEFINED,
    "made_up_argument": _NOT_ACCEPTED,
}
_ASSERTION = re.compile(r"assert|AssertionError|Failed: DID NOT|Error: expect|[Ee]xpected")
_EXCEPTION = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")

# Ways to reach the project that neither a trace nor the graph shows.
_INDIRECT = re.compile(
    r"subprocess|importlib|runpy|pytester|https?://|\.(?:json|ya?ml|toml)\b|child_process|execa"
    r"|\bimport\(|os/exec|\bCommand::|cargo_bin|ProcessBuilder"
)
_OWN_TEXT = re.compile(
    r"\bgetsource(?:lines)?\(|\w\.__file__\)\.read|\bopen\([\w.]+\.__file__|prototype\.toString\.call"
)
_READ = re.compile(
    r"\b(?:open|read_text|read_bytes|[rR]eadFile(?:Sync)?|readTextFile|read_to_string|include_str"
    r"|ParseFile|readString|readAllLines|readAllBytes)\b|\?raw['\"]"
)
_QUOTED_FILE = re.compile(r"['\"`](?:\.{0,2}/)*([\w./-]+\.\w+)(?:\?raw)?['\"`]")
_IMPORT = re.compile(r"""\b(?:from|import\(?|require\()\s*['"][^'"?]+['"]""")
_MOCK = re.compile(
    r"\b(?:Magic|Async)?Mock\(|\bpatch(?:\.object)?\(|\bmocker\.|monkeypatch\.setattr|\bsinon\."
    r"|\b(?:vi|jest|mock)\.(?:fn|mock|doMock|spyOn|method|module)\(|gomock\.|mockall|Mockito"
)
_MOCKED_MODULE = re.compile(r"\b(?:vi|jest)\.(?:mock|doMock)\(\s*['\"]([^'\"]+)")
_KEEPS_THE_MODULE = re.compile(r"(?:import|require)(?:Actual|Original)|spy: *true")


class Flaw(NamedTuple):
    kind: Kind
    name: str = ""  # what was made up, if the failure says

    @property
    def reason(self) -> str:
        return _REASONS[self.kind] + (f", `{self.name}`" if self.name else "")


def flaw_in(failure: TestResult, graph: Graph, reported: str = "") -> Flaw | None:
    """Why a failure is no reproduction. `graph` is of the copy that it ran in."""
    return flaw_in_failure(failure, graph, reported) or _TestSource(failure, graph).flaw()


def flaw_in_failure(failure: TestResult, graph: Graph, reported: str = "") -> Flaw | None:
    """Only by how it failed. `reported` describes the bug, which may be a broken import itself."""
    message = failure.message
    is_own = failure.cause == "test" and not _is_whole_file(failure)
    is_assertion = _ASSERTION.match(message) or failure.output.startswith("AssertionError")
    # A busy loop in JavaScript keeps the runner from naming the test, so the whole file hangs.
    if failure.cause == "hang" or (is_own and is_assertion):
        return None
    in_project = any(_is_product(frame, graph) for frame in failure.frames[-1:])
    raised = set(_EXCEPTION.findall(message.partition("\n")[0]))
    if in_project and raised.intersection(_EXCEPTION.findall(reported)):
        return None
    said = f"{message}\n{failure.output}" if failure.cause == "load" else message
    for kind, pattern in _MADE_UP.items():
        if not in_project and (found := pattern.search(said)):
            return Flaw(kind, next(filter(None, found.groups()), ""))
    if failure.cause == "setup" or _NOT_SET_UP.search(message):
        return Flaw("not_set_up")
    if not is_own or (not in_project and _NOT_LOADED.search(message)):
        return Flaw("not_loaded")
    return None


def may_be_old_call(flaw: Flaw | None, failure: TestResult, reported: str) -> bool:
    """The bug may be a changed signature. Only a pass on the base shows that the call was right.

    A private function owes its old signature to no caller outside the project, such as a test.
    """
    if flaw is None or flaw.kind != "made_up_argument":
        return False
    return "TypeError" in reported and not _PRIVATE_CALLEE.search(failure.message)


def uses_mocks(test: TestResult, graph: Graph) -> bool:
    return _MOCK.search(_TestSource(test, graph).text) is not None


def _is_whole_file(result: TestResult) -> bool:
    if result.is_whole_command:  # a script is named after its file
        return False
    last = result.id.rpartition("::")[2]
    is_named_after_file = is_test(last) and language_of(last) is not None and " " not in last
    return result.id == result.file or is_named_after_file or last == "TestMain"


def _is_product(frame: Frame, graph: Graph) -> bool:
    inline = inline_test_lines(frame.file, read_inside(graph.root, frame.file))
    return not is_test(frame.file) and not any(frame.line in lines for lines in inline)


class _TestSource:
    """What a test's code says about it. A trace sees neither constants nor other processes."""

    def __init__(self, result: TestResult, graph: Graph) -> None:
        self._result, self._graph = result, graph
        places = (graph.node_at(frame.file, frame.line) for frame in result.frames)
        self._node = next((n for n in places if n and n.is_test and n.kind != "file"), None)
        self._file = self._node.file if self._node else result.file

    def flaw(self) -> Flaw | None:
        result = self._result
        if not self.text or not all(map(is_test, result.lines)):
            return None
        if any(_is_product(frame, self._graph) for frame in result.frames):
            return None
        if self._reads_source():
            return Flaw("reads_source")
        if _INDIRECT.search(self.text):
            return None
        used = set(self._product_files())
        if _MOCK.search(self.text) and (result.lines or not used or self._are_all_mocked(used)):
            return Flaw("only_mocks")
        return None if used else Flaw("no_project_code")

    @cached_property
    def text(self) -> str:
        """The test's file, without its other tests."""
        data = read_inside(self._graph.root, self._file) if self._file else None
        others = {n for node in self._other_tests() for n in range(node.start, node.end + 1)}
        lines = enumerate((data or b"").decode(errors="replace").split("\n"), 1)
        return "\n".join(line for number, line in lines if number not in others)

    def _other_tests(self) -> Iterator[Node]:
        """A helper has a caller, and a test has none."""
        title = title_of(self._result.id).partition("[")[0]
        for node in self._graph.nodes_in(self._file)[1:]:
            own = self._node
            is_own = (
                node.start <= own.start <= node.end if own else node.name.split(".")[-1] in title
            )
            if node.is_test and not is_own and not self._graph.callers(node.id):
                yield node

    def _reads_source(self) -> bool:
        if _OWN_TEXT.search(self.text):
            return True
        quoted = _QUOTED_FILE.findall(_IMPORT.sub("", self.text))
        named = {f"/{name}" for name in quoted if language_of(name)}
        product = (f"/{path}" for path in self._graph.file_hashes if not is_test(path))
        return bool(_READ.search(self.text)) and any(p.endswith((*named,)) for p in product)

    def _product_files(self) -> Iterator[str]:
        """Those that the test's file may use."""
        graph, family = self._graph, family_of(self._file)
        reached = walk((node.id for node in graph.nodes_in(self._file)), graph.callees)
        yield from (file for file in map(file_of, reached) if not is_test(file))
        if self._result.lines or not all(map(is_test, map(file_of, reached))):
            return
        # Without a trace, the graph is not enough: it misses aliases, macros and constants.
        words = set(re.findall(r"\w+", self.text))
        for path in graph.file_hashes:
            if family_of(path) == family and not is_test(path):
                names = facts_of(path, read_inside(graph.root, path) or b"").names
                if not words.isdisjoint(names):
                    yield path
                    return
        if not family or self._file in graph.problems:
            yield self._file

    def _are_all_mocked(self, used: set[str]) -> bool:
        mocked = {PurePosixPath(name).stem for name in _MOCKED_MODULE.findall(self.text)}
        imported = used.intersection(map(file_of, self._graph.callees(self._file)))
        is_replaced = bool(imported) and all(PurePosixPath(p).stem in mocked for p in imported)
        return is_replaced and not _KEEPS_THE_MODULE.search(self.text)
