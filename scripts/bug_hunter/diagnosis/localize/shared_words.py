"""How many uncommon words a function shares with the failing tests."""

import keyword
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from bug_hunter.diagnosis import parameters
from bug_hunter.graph import Graph, Node
from bug_hunter.redaction.paths import read_inside
from bug_hunter.testing.results import TestResult

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COMPOUND = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)+|[A-Z][a-z]+(?:[A-Z][a-z]+)+")
_ENDING = re.compile(r"(?<=...)(ing|ions?|ed|ers?|es|e|s)$")
_DOCSTRING = re.compile(r'("""|\'\'\').*?\1', re.DOTALL)
_CODE_LINE = re.compile(r"^[ \t]*(?!#|//|/?\*)\S.+\S", re.MULTILINE)  # not a comment or a brace
_BRANCH = re.compile(r"\b(?:if|elif|for|while|case|except|catch|and|or)\b|&&|\|\||\?")
_STOP_WORDS = {
    *(word.lower() for word in keyword.kwlist),
    *("an", "assertion", "cls", "error", "it", "of", "py", "pytest", "self", "src"),
    *("test", "tests", "the", "to"),
}


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    word = word.lower()
    return "" if word in _STOP_WORDS or len(word) < 2 else _ENDING.sub("", word)


@lru_cache(maxsize=1 << 12)
def words_of(text: str) -> frozenset[str]:
    """Stems, and also each `compound_name` whole: sharing one says more than sharing its parts."""
    stems = map(_stem, set(_WORD.findall(text)))
    return frozenset(filter(None, (*stems, *map(str.lower, _COMPOUND.findall(text)))))


class SourceTexts:
    """The source of nodes and tests, read once."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._lines: dict[str, list[bytes]] = {}
        self._words: dict[str, frozenset[str]] = {}

    def of(self, node: Node) -> str:
        if node.file not in self._lines:
            self._lines[node.file] = (read_inside(self._graph.root, node.file) or b"").splitlines()
        lines = self._lines[node.file][node.start - 1 : node.end]
        return b"\n".join(lines).decode(errors="replace")

    def words(self, node: Node) -> frozenset[str]:
        if node.id not in self._words:
            self._words[node.id] = words_of(_DOCSTRING.sub("", self.of(node)))
        return self._words[node.id]

    def is_one_liner(self, node: Node) -> bool:
        """Whether it has at most a signature and one more line of code."""
        return len(_CODE_LINE.findall(_DOCSTRING.sub("", self.of(node)))) <= 2

    def branches(self, node: Node) -> int:
        """About how many conditions and loops it has."""
        return len(_BRANCH.findall(_DOCSTRING.sub("", self.of(node))))

    def of_test(self, result: TestResult) -> str:
        node = node_of_test(result, self._graph)
        return self.of(node) if node and node.kind != "file" else ""


def node_of_test(result: TestResult, graph: Graph) -> Node | None:
    """A test's own node; failing that the outermost test code in its traceback, or its file."""
    name = result.id.partition("::")[2].partition("[")[0].replace("::", ".")
    if node := graph.node(f"{result.file}::{name}"):
        return node
    in_traceback = (graph.node_at(frame.file, frame.line) for frame in result.frames)
    return next((n for n in in_traceback if n and n.is_test), None) or graph.node(result.file)


def _similarities(
    queries: Sequence[Iterable[str]], documents: Mapping[str, frozenset[str]]
) -> dict[str, float]:
    """Score each document by the rare words that it shares with the queries, from 0 to 1."""
    document_counts = Counter(word for words in documents.values() for word in words)
    query_counts = Counter(word for query in queries for word in query)
    weights = {
        word: count / len(queries) * math.log((len(documents) + 1) / document_counts[word])
        for word, count in query_counts.items()
        if word in document_counts
    }
    exponent = parameters.LENGTH_EXPONENT
    scores = {
        key: math.fsum(weights[word] for word in words & weights.keys())
        / (len(words) + 1) ** exponent
        for key, words in documents.items()
    }
    best = max([*scores.values(), 1.0])
    return {key: score / best for key, score in scores.items()}


def shared_words(
    nodes: Sequence[Node], failures: Sequence[TestResult], texts: SourceTexts
) -> dict[str, float]:
    """0 to 1 for each node. Its name is compared with the tests' names, its body with all text."""
    titles = [words_of(failure.id.partition("[")[0]) for failure in failures]
    with_parameters = [words_of(failure.id) for failure in failures]
    sources = [words_of(texts.of_test(failure)) for failure in failures]
    messages = [words_of(failure.message) for failure in failures]
    by_name = _similarities(titles, {node.id: words_of(node.id) for node in nodes})
    bodies = {node.id: texts.words(node) for node in nodes}
    by_title = _similarities(with_parameters, bodies)
    by_text = _similarities(with_parameters + sources + messages, bodies)
    return {key: (by_name[key] + by_title[key] + by_text[key]) / 3 for key in bodies}
