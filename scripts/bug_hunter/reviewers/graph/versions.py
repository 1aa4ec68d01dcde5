"""The project before the change and after it, for one family of languages."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import git
from bug_hunter.graph.affected import WORD
from bug_hunter.graph.build import in_family, resolver_for
from bug_hunter.graph.link import Subclasses, descendants, parents_in, subclasses_of
from bug_hunter.graph.on_demand import may_mention, parse_together
from bug_hunter.graph.records import Records, facts_of, record_of, whole_word
from bug_hunter.graph.resolve import Value
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import ALIAS, CLASS, IMPORT, Facts, Signature, digest
from bug_hunter.redaction.paths import read_inside
from bug_hunter.reviewers.graph.interface_changes import InterfaceChange

Overlay = dict[str, tuple[bytes, Facts]]
_AWAITED = re.compile(rb"await ([\w.]++)\(")
_CALLED = re.compile(rb"\b(\w++)\(")


class Checkout(NamedTuple):
    root: Path
    records: Records
    texts: dict[str, bytes]  # where they differ from the files on disk


def load_checkout(
    root: Path, records: Records, *, staged: bool, commit: str | None = None
) -> Checkout:
    """With `staged`, as it will be committed: a caller that is fixed but not staged is broken.

    With `commit`, as that has it, whatever is checked out.
    """
    if not staged:
        return Checkout(root, records, {})
    if commit:
        tracked = git.paths(root, "ls-tree", "-r", "--name-only", "-z", commit)
        edited = git.paths(root, "diff-index", "--name-only", "-z", commit, "--")
    else:
        tracked = git.paths(root, "ls-files", "-z")
        edited = git.paths(root, "ls-files", "-z", "--modified")
    prefix = f"{commit or ':0'}:"
    blobs = git.read_blobs(root, (prefix + path for path in edited if language_of(path)))
    texts = {name.removeprefix(prefix): text for name, text in blobs.items()}
    records = {path: records[path] for path in tracked if path in records}
    records |= {path: record_of(facts_of(path, text), digest(text)) for path, text in texts.items()}
    return Checkout(root, records, texts)


class Version:
    """The checkout's records, with one side of the change laid over them."""

    def __init__(self, unchanged: Checkout, family: str, overlay: Overlay) -> None:
        self.root, self.overlay = unchanged.root, overlay
        self.records = unchanged.records | {
            path: record_of(facts, digest(text)) for path, (text, facts) in overlay.items()
        }
        self.files = {path: self.records[path] for path in in_family(self.records, family)}
        self._texts = unchanged.texts | {path: text for path, (text, _) in overlay.items()}
        self.resolver = resolver_for(self.root, family, self.records, self._texts)
        self._subclasses = cache(self._find_subclasses)
        self.unparsed_but_needed: set[str] = set()  # they seem to lack a name that is in use

    def text(self, path: str) -> bytes:
        return self._texts[path] if path in self._texts else read_inside(self.root, path) or b""

    def may_define_unparsed(self, path: str, name: str) -> bool:
        """Whether the part of a file that did not parse could define a name."""
        if not self.records[path].problem:
            return False
        if re.search(rb"\b%s\b" % re.escape(name.encode()), self.text(path)):
            return True
        if is_unparsed := not self.resolver.names_of(path):
            self.unparsed_but_needed.add(path)
        return is_unparsed

    def facts(self, path: str) -> Facts:
        """The detailed facts of a changed file. Of any other, none."""
        return self.overlay[path][1] if path in self.overlay else Facts()

    def signatures(self, function: Value) -> list[Signature | None]:
        return self.facts(function.file).signatures.get(function.name, [])

    def has(self, holder: Value) -> bool:
        """Whether a class of the other version is in this one, too."""
        names = self.resolver.names_of(holder.file) if holder.file in self.files else {}
        return holder.name in names

    def in_subclasses(self, holder: Value, name: str) -> Iterator[Value]:
        """What a name means in each subclass of a class."""
        ancestor = Value(CLASS, holder.file, holder.name)
        below = descendants(self._subclasses(ancestor), ancestor)
        return filter(None, (self.resolver.step(each, name) for each in below if self.has(each)))

    def _find_subclasses(self, ancestor: Value) -> Subclasses:
        files = self._files_below(ancestor)
        parse_together(files)
        return subclasses_of((path, parents_in(self.resolver, path)) for path in files)

    def _files_below(self, ancestor: Value) -> Records:
        """The files that name a class, or an alias or a subclass of it."""
        layout, files, seen = self.resolver.layout, Records(), set[str]()
        names = [ancestor.name]
        while (
            words := {n.removeprefix(layout.export_prefix).rpartition(".")[2] for n in names} - seen
        ):
            if layout.default_export in words:  # which is imported under any name
                return self.files
            seen, names = seen | words, []
            patterns = [whole_word(word) for word in words]
            for path, record in may_mention(self.files, words).items():
                if any(pattern.search(record.names) for pattern in patterns):
                    files[path] = record
                    names += (
                        name
                        for name, entry in self.resolver.names_of(path).items()
                        if entry[0] in (CLASS, ALIAS) and words & {*WORD.findall(entry, 1)}
                    )
        return files


class Versions:
    def __init__(self, checkout: Checkout, family: str, edits: list[InterfaceChange]) -> None:
        self.edits = edits
        touched = {path for edit in edits for path in (edit.path, edit.old_path)}
        records = {path: each for path, each in checkout.records.items() if path not in touched}
        unchanged = checkout._replace(records=records)
        old = {e.old_path: (e.old_text or b"", e.old) for e in edits if e.old_path is not None}
        new = {e.path: (e.new_text, e.new) for e in edits if e.new_text is not None}
        self.before = Version(unchanged, family, old)
        self.after = Version(unchanged, family, new)
        self.layout = self.after.resolver.layout
        self.by_old_path = {edit.old_path: edit for edit in edits if edit.old_path}
        self._old_paths = {edit.path: edit.old_path for edit in edits if edit.old_path}

    @cached_property
    def new_definitions(self) -> dict[str, str]:
        """For each name that the change defines anew, a file in which it does."""
        return {
            name.rpartition(".")[2]: edit.path
            for edit in reversed(self.edits)
            for name, entry in edit.new.names.items()
            if edit.leaves_old_path or name not in edit.old.names
            if not entry.startswith(ALIAS + IMPORT)
        }

    @cached_property
    def awaited(self) -> set[bytes]:
        """The names of the functions whose results the changed files wait for."""
        names: set[bytes] = set()
        for text in filter(None, (edit.new_text for edit in self.edits)):
            names.update(each.rpartition(b".")[2] for each in _AWAITED.findall(text))
            for before in text.split(b".then")[:-1]:
                names.update(_CALLED.findall(before.rstrip().rpartition(b"\n")[2]))
        return names

    def old_path(self, path: str) -> str:
        return self._old_paths.get(path, path)
