"""What a change does to the things that other files can depend on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from bug_hunter.change.file import ChangedFile
from bug_hunter.change.model import Change
from bug_hunter.graph.affected import WORD
from bug_hunter.graph.build import MANIFEST_SUFFIXES
from bug_hunter.graph.records import facts_of
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import CONSTRUCTORS, STARS, Facts, Signature


@dataclass
class InterfaceChange:
    path: str
    old_path: str | None  # None for a new file
    old_text: bytes | None
    new_text: bytes | None  # None for a deleted file

    @cached_property
    def old(self) -> Facts:
        if self.old_path is None or self.old_text is None:
            return Facts()
        return facts_of(self.old_path, self.old_text, ())

    @cached_property
    def new(self) -> Facts:
        return Facts() if self.new_text is None else facts_of(self.path, self.new_text, ())

    @property
    def was_given_up(self) -> bool:
        return bool(self.new.limit or self.old.limit)

    @property
    def was_parsed(self) -> bool:
        return self.new_text is None or bool(self.new.uses)

    @property
    def leaves_old_path(self) -> bool:
        return self.old_path is not None and (self.new_text is None or self.path != self.old_path)

    def names_at_risk(self) -> Iterator[str]:
        """The entries that are gone from their file, or are now called in another way."""
        if self.leaves_old_path:
            yield from self.old.names
            return
        if self.old_path is None:
            return
        old, new = self.old, self.new
        yield from old.names.keys() - new.names.keys()
        if old.names.get(STARS) not in (None, new.names.get(STARS)):
            yield STARS
        for name, signatures in new.signatures.items():
            holder, _, member = name.rpartition(".")
            was_called = name in old.signatures or (holder in old.names and member in CONSTRUCTORS)
            if was_called and shapes(signatures) != shapes(old.signatures.get(name, [])):
                yield name

    def module_words(self) -> list[str]:
        """One of these is in any import of a file that is gone."""
        old = PurePosixPath(self.old_path or "")
        if not self.leaves_old_path or not language_of(old.name):
            return []
        stem = old.name.partition(".")[0]
        by_folder = stem in ("__init__", "index", "mod", "lib") or old.suffix in (".go", ".java")
        return WORD.findall(old.parent.name if by_folder else stem)[-1:]

    def renamed_to(self, name: str) -> str | None:
        """The new function that has the body which a vanished one had."""
        return self._renames.get(name)

    @cached_property
    def _renames(self) -> dict[str, str]:
        symbols = reversed(self.new.symbols)
        fresh = {s.body_hash: s.name for s in symbols if s.name and s.name not in self.old.names}
        return {s.name: fresh[s.body_hash] for s in self.old.symbols if s.body_hash in fresh}


def shapes(signatures: list[Signature | None]) -> list[Signature | None]:
    return [each and each._replace(line=0, may_defer=False) for each in signatures]


def edits_in(change: Change) -> list[InterfaceChange]:
    return [_edit(file) for file in change.files if _is_known(file)]


def _is_known(file: ChangedFile) -> bool:
    matters = language_of(file.path) or language_of(file.old_path)
    if not matters and not file.path.endswith(MANIFEST_SUFFIXES):
        return False
    return file.old_text is not None or file.new_text is not None


def _edit(file: ChangedFile) -> InterfaceChange:
    old_path = None if file.status in ("added", "copied") else file.old_path
    return InterfaceChange(file.path, old_path, file.old_text, file.new_text)
