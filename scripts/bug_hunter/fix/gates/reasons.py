"""Whether a test fails for the issue's reason, and not for one of its own making."""

import re

from bug_hunter.core.files import read_inside
from bug_hunter.graph import Graph
from bug_hunter.graph.languages import is_test_path, language_of
from bug_hunter.graph.model import file_of
from bug_hunter.memory.runs import TestResult
from bug_hunter.memory.walks import walk

_NOT_LOADED = re.compile(
    r"\b(?:ImportError|ModuleNotFoundError|SyntaxError|IndentationError|ERR_MODULE_NOT_FOUND)\b"
    r"|Cannot find (?:module|package)|Failed to (?:load|resolve)|\[(?:build|setup) failed\]"
    r"|could not compile|COMPILATION ERROR"
)
_NOT_DEFINED = re.compile(
    r"\b(?:NameError|ReferenceError)\b|AttributeError: (?:module|type object) "
    r"|is not a (?:function|constructor)"
)
_NOT_ACCEPTED = re.compile(r"TypeError: \S+\(\) (?:takes|got an unexpected|missing \d+ required)")
_NOT_SET_UP = re.compile(r"failed on (?:setup|teardown)|fixture '.*' not found|\[XPASS")
_ASSERTION = re.compile(r"assert|AssertionError|Failed: DID NOT|Error: expect|[Ee]xpected")
_EXCEPTION = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")
_INDIRECT = re.compile(rb"subprocess|importlib|runpy|pytester|https?://|\.(?:json|ya?ml|toml)\b")
_READS_SOURCE = re.compile(
    rb"\bgetsource\b|(?:\.py['\"]|\w\.__file__)\)\.read(?:_text|_bytes|lines)?\("
    rb"|\bopen\([^\n,]*\.(?:py['\"]|__file__)(?:\)|, *(?:encoding|['\"]r))"
)


def wrong_reason(result: TestResult, reported: str) -> str:
    """Empty if nothing speaks against it. `reported` is the issue's text."""
    message = result.message
    is_assertion = _ASSERTION.match(message) is not None
    in_project = bool(result.frames) and not is_test_path(result.frames[-1].file)
    raised = set() if is_assertion else set(_EXCEPTION.findall(message.partition("\n")[0]))
    named = set(_EXCEPTION.findall(reported)) - {"AssertionError"}
    if in_project and raised & named:  # even a broken import can be the bug itself
        return ""
    if _is_whole_file(result) or (not is_assertion and _NOT_LOADED.search(message)):
        return "it could not be imported, parsed or collected"
    if _NOT_SET_UP.search(message):
        return "its set-up fails, not the test"
    if not (is_assertion or in_project) and _NOT_DEFINED.search(message):
        return "it uses something that does not exist"
    if not (in_project or raised & named) and _NOT_ACCEPTED.match(message):
        return "it passes arguments that the function does not take"
    if raised and named and not raised & named and result.file:
        return f"the issue is about {' or '.join(sorted(named))}"
    return ""


def misses_the_code(result: TestResult, graph: Graph) -> str:
    """Only a trace can say so, and it sees neither constants nor other processes."""
    files = [*result.lines, *(frame.file for frame in result.frames)]
    if not result.lines or not all(map(is_test_path, files)):
        return ""
    text = read_inside(graph.root, result.file) or b""
    if _READS_SOURCE.search(text):
        return "it reads the project's code instead of running it"
    reached = walk((node.id for node in graph.nodes_in(result.file)), graph.callees)
    if _INDIRECT.search(text) or not all(is_test_path(file_of(node)) for node in reached):
        return ""
    return "it uses none of the project's code"


def _is_whole_file(result: TestResult) -> bool:
    last = result.id.rpartition("::")[2]
    is_named_after_file = is_test_path(last) and language_of(last) is not None and " " not in last
    return result.id == result.file or is_named_after_file or last == "TestMain"
