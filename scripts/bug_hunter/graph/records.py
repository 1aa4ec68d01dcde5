"""What is kept about each file. Its parts stay JSON until somebody asks for them."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bug_hunter.core import json_text, worker
from bug_hunter.graph import parsing
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import FILE_NODE, Facts, Limit, Symbol, Wanted, digest
from bug_hunter.languages.file_kinds import has_misleading_suffix
from bug_hunter.languages.javascript.layout import problem_in
from bug_hunter.languages.test_code import is_test

MAX_PARSED_BYTES = 2 << 20  # larger source files are generated, and take a gigabyte to parse
_BINARY_PROBE_BYTES = 8000  # git's own test for a binary file looks as far
EMPTY = b"{}"

_Parser = Callable[[str, bytes, Wanted], Facts]


@dataclass(slots=True)
class Record:
    stamp: str  # of the file's metadata; empty if the file was too fresh to trust that
    content_hash: str
    problem: str
    limit: Limit | None
    node_count: int
    symbols: bytes  # a list of Symbol
    names: bytes = EMPTY  # Facts.names
    uses: bytes = EMPTY  # Facts.uses
    parents: bytes = EMPTY  # link.parents_in
    edges: bytes = EMPTY  # Linker.edges

    def unparsed_source(self) -> bytes | None:
        """The file's text, if nobody has needed its facts yet. See `on_demand`."""
        return None


Records = dict[str, Record]


def whole_word(word: str) -> re.Pattern[bytes]:
    # The search is fast only if a pattern starts with the word, hence the look back over it.
    escaped = re.escape(word.encode())
    return re.compile(rb"%s(?!\w)(?<!\w%s)" % (escaped, escaped))


def pack(records: Records) -> bytes:
    """Lines of JSON: one with the small fields of all files, then five for each file."""
    heads = [
        (p, r.stamp, r.content_hash, r.problem, r.limit, r.node_count) for p, r in records.items()
    ]
    lines = [json_text.dumps(heads)]
    for record in records.values():
        lines += (record.symbols, record.names, record.uses, record.parents, record.edges)
    return b"\n".join(lines)


def unpack(data: bytes) -> Records:
    lines = iter(data.split(b"\n"))
    heads: list[Any] = json_text.loads(next(lines))
    parts = zip(heads, lines, lines, lines, lines, lines, strict=True)
    return {h[0]: Record(h[1], h[2], h[3], h[4], h[5], a, b, c, d, e) for h, a, b, c, d, e in parts}


def records_of(sources: Mapping[str, bytes]) -> Records:
    """Small files go to the worker together. If that fails, each is tried alone."""
    if len(sources) > 1:
        with suppress(worker.GaveUpError):
            return worker.call(_records, sources, parsing.parse_here, seconds=parsing.BASE_SECONDS)
    return _records(sources, parsing.parse)


def _records(sources: Mapping[str, bytes], parse: _Parser) -> Records:
    return {
        path: record_of(facts_of(path, source, parse=parse), digest(source))
        for path, source in sources.items()
    }


def facts_of(
    path: str, source: bytes, wanted: Wanted = None, *, parse: _Parser = parsing.parse
) -> Facts:
    """The facts of any file. One that cannot be parsed has its own node, and says why."""
    if language_of(path) is None or has_misleading_suffix(path, source):
        is_binary = b"\0" in source[:_BINARY_PROBE_BYTES]
        if is_binary:
            return Facts()
        facts = Facts(problem=problem_in(path, source))
    elif len(source) > MAX_PARSED_BYTES:
        facts = Facts(problem=f"over the limit of {MAX_PARSED_BYTES >> 20} MiB", limit="size")
    else:
        facts = parse(path, source, wanted)
    if not facts.symbols:
        lines = source.count(b"\n") + (not source.endswith(b"\n"))
        facts.symbols = [Symbol(FILE_NODE, "file", 1, lines, is_test(path), digest(source))]
    return facts


def record_of(facts: Facts, content_hash: str) -> Record:
    return Record(
        stamp="",
        content_hash=content_hash,
        problem=facts.problem.encode(errors="replace").decode(),
        limit=facts.limit,
        node_count=len({symbol.name for symbol in facts.symbols}),
        symbols=json_text.dumps(list(map(tuple, facts.symbols))),
        names=json_text.dumps(facts.names),
        uses=json_text.dumps({name: list(uses) for name, uses in facts.uses.items() if uses}),
    )
