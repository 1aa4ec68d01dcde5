"""Copies of Go test files in which a test can be stopped between two of its checks.

Go counts blocks for a whole process. The difference between two runs that stop at different checks
is what one row of a table ran. Every insertion stays on its line, so that no line moves.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tree_sitter import Node

from bug_hunter.languages import LANGUAGES
from bug_hunter.languages.syntax import parse_tree

TEST_VARIABLE, STOP_VARIABLE, TALLY_VARIABLE = (
    f"BUG_HUNTER_{name}" for name in ("TEST", "STOP", "TALLY")
)
MOST_CHECKS = 10_000  # Each costs a write.

TAKES_TEST = re.compile(rb"[(,]\s*([A-Za-z]\w*) (?:\*testing\.T|testing\.TB|[\w.]*TestingT)[,)]")
_PACKAGE = re.compile(rb"^package (\w+)", re.M)
_TEST_BODY = re.compile(rb"(\bfunc(?: Test\w*)?\(([A-Za-z]\w*) \*testing\.T\) \{)")
# A program that panics writes no profile.
_RECOVERING = rb"\1 defer func() { if recover() != nil { \2.Fail() } }();"
# These only make sure that the test can go on.
_NO_CHECK = re.compile(rb"if [^{]*\berr != nil|\w+\.(?:Helper|Parallel|Cleanup|Log)|defer\b")
# The tally is a file, with a byte for each check, because several packages may add to it.
_HELPER = f"""
import (bugHunterOS "os"; bugHunterText "strconv")

var bugHunterTest = bugHunterOS.Getenv("{TEST_VARIABLE}")
var bugHunterStop, _ = bugHunterText.ParseInt(bugHunterOS.Getenv("{STOP_VARIABLE}"), 10, 64)
var bugHunterTally, _ = bugHunterOS.OpenFile(
    bugHunterOS.Getenv("{TALLY_VARIABLE}"), bugHunterOS.O_WRONLY|bugHunterOS.O_APPEND, 0)

func bugHunterChecked(value interface{{}}) {{
    t, ok := value.(interface {{ Name() string; Failed() bool; SkipNow() }})
    if !ok || bugHunterTest == "" || t.Name() != bugHunterTest {{ return }}
    if t.Failed() {{ t.SkipNow() }}
    bugHunterTally.WriteString(".")
    count, _ := bugHunterTally.Seek(0, 1)
    if count == bugHunterStop || count == {MOST_CHECKS} {{ t.SkipNow() }}
}}
""".encode()


def recovering(sources: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """The files, such that a test that panics only fails."""
    return {file: _TEST_BODY.sub(_RECOVERING, text) for file, text in sources.items()}


def stoppable(sources: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """The files with a stop after each check, and a new file for each of their packages."""
    copies = dict(sources)
    for file, text in sources.items():
        stops = sorted(_stops(parse_tree(LANGUAGES["go"], text)))
        if not stops or not (package := _PACKAGE.search(text)):
            continue
        starts = [0, *(offset for offset, _ in stops)]
        pieces = (
            text[start:offset] + b" bugHunterChecked(%s); " % name
            for start, (offset, name) in zip(starts, stops, strict=False)
        )
        copies[file] = b"".join(pieces) + text[starts[-1] :]
        ending = "_test.go" if file.name.endswith("_test.go") else ".go"
        helper = file.with_name(f"bug_hunter_{package[1].decode()}_stops{ending}")
        copies[helper] = package[0] + _HELPER
    return copies


def _stops(root: Node) -> Iterator[tuple[int, bytes]]:
    """Before each row of a loop with a check, and before the statement that follows a check."""
    for name, statements in _functions_with_a_test(root):
        uses_test, follows_check = re.compile(rb"\b%s[.,)]" % name), False
        for statement in statements:
            if follows_check:
                yield statement.start_byte, name
            text = statement.text or b""
            is_declaration = statement.type.endswith(("declaration", "assignment_statement"))
            follows_check = not (
                is_declaration or _NO_CHECK.match(text) or not uses_test.search(text)
            )
            rows = statement.child_by_field_name("body")
            if follows_check and rows and statement.type == "for_statement":
                yield rows.start_byte + 1, name


def _functions_with_a_test(root: Node) -> Iterator[tuple[bytes, list[Node]]]:
    """The name that each has for its `*testing.T`, and its statements."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        parameters, body = map(node.child_by_field_name, ("parameters", "body"))
        if parameters and body and (test := TAKES_TEST.search(parameters.text or b"")):
            lists = [each for each in body.named_children if each.type == "statement_list"]
            statements = (lists[0] if lists else body).named_children
            yield test[1], [each for each in statements if each.type != "comment"]
        waiting += [each for each in node.named_children if b"func" in (each.text or b"")]
