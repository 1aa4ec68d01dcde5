"""Finding many words at once in a large text."""

import threading
from collections.abc import Iterable

import hyperscan


class WordSearch:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = [word.encode("latin-1") for word in words]
        self._database = hyperscan.Database()
        ids = list(range(len(self._words)))
        self._database.compile(expressions=self._words, ids=ids, flags=0, literal=True)
        self._lock = threading.Lock()  # a database has scratch space for one scan

    def matches(self, text: bytes) -> list[tuple[int, int, int]]:
        """The word's number, start and end for each match, overlapping ones too, by their end."""
        found: list[tuple[int, int, int]] = []
        words = self._words

        def add(number: int, _start: int, end: int, _flags: int, _context: object) -> None:
            found.append((number, end - len(words[number]), end))

        with self._lock:
            self._database.scan(text, add)
        return found
