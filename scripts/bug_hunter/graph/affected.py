"""Finding the references that must be linked again after an edit.

Every step of a reference is a name, so an edit can change where a reference leads only if the
reference mentions a name whose entry changed, or one whose entry mentions such a name. That is a
search through text, and a cold build need record no dependencies for it.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping

from bug_hunter.core import json_text
from bug_hunter.graph.records import Records, whole_word
from bug_hunter.graph.resolve import Resolver, Value
from bug_hunter.languages.facts import (
    CALL,
    CLASS,
    FILE_NODE,
    IMPORTS,
    INSTANCE,
    NAMESPACE,
    PROPERTY,
    STARS,
)
from bug_hunter.languages.layout import Layout, folder_of

MAX_NAMES = 150  # searching for more takes longer than linking everything
WORD = re.compile(r"[\w$#]+")
_FOLDER_FILES = ("__init__", "index", "mod", "lib", "main")  # imports do not name these


def affected_words(
    old: Resolver, new: Resolver, files: Records, edited: Collection[str]
) -> set[str] | None:
    """The words that mark a reference as needing a new link. None if all references do.

    `edited` includes added and deleted files.
    """

    def differs(path: str, name: str) -> bool:
        return _meaning(old, path, name) != _meaning(new, path, name)

    moved = [path for path in edited if (path in old.layout.files) != (path in files)]
    if moved and _changes_layout(moved, files):
        return None
    words = {word for path in moved for word in WORD.findall(_stem(path))}
    for path in edited:
        before, after = _names(old, path), _names(new, path)
        for name in {name for name, _ in before.items() ^ after.items()}:
            if differs(path, name):
                words.update(*(words_for(new.layout, name, names) for names in (before, after)))
            if len(words) > MAX_NAMES:
                return None
    return with_dependent_names(new.layout, files, words, differs)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _changes_layout(moved: Collection[str], files: Records) -> bool:
    """Whether adding or deleting these files makes or unmakes a package."""
    lasting = {folder_of(path) for path in files.keys() - moved}
    return any(_stem(path) in _FOLDER_FILES or folder_of(path) not in lasting for path in moved)


def _names(resolver: Resolver, path: str) -> Mapping[str, str]:
    return resolver.names_of(path) if path in resolver.layout.files else {}


def _meaning(resolver: Resolver, path: str, name: str) -> object:
    """What a name resolves to, in a form that can be compared between two versions."""
    value = resolver.entry(path, name) if name in _names(resolver, path) else None
    if value is None:
        return None
    result = resolver.result_of(value) if value.kind == PROPERTY else resolver.step(value, CALL)
    return _outline(resolver, value), result and _outline(resolver, result)


def _outline(resolver: Resolver, value: Value) -> object:
    has_lineage = value.kind in (CLASS, INSTANCE, NAMESPACE)
    return value, resolver.run_by_calling(value), has_lineage and resolver.lineage(value)


def files_mentioning(files: Records, words: Collection[str]) -> Iterator[str]:
    patterns = [whole_word(word) for word in words]
    for path, record in files.items():
        if any(pattern.search(record.uses) for pattern in patterns):
            yield path


def uses_mentioning(uses: Mapping[str, list[str]], words: Collection[str]) -> dict[str, list[str]]:
    """The nodes with one of the words in a reference. Imports and top-level code are one node."""
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)")
    texts = ((name, " ".join(references)) for name, references in uses.items())
    names = {name for name, text in texts if pattern.search(text)}
    if not names.isdisjoint((IMPORTS, FILE_NODE)):
        names |= {IMPORTS, FILE_NODE}
    return {name: references for name, references in uses.items() if name in names}


def with_dependent_names(
    layout: Layout,
    files: Records,
    words: set[str],
    matters: Callable[[str, str], bool] = lambda path, name: True,
    narrow: Callable[[Records, set[str]], Records] = lambda files, words: files,
) -> set[str] | None:
    """Add the names that are defined by way of these. None if that comes to too many."""
    fresh = words
    while fresh:
        if len(words) > MAX_NAMES or STARS in words:
            return None
        found: set[str] = set()
        needles = [word.encode() for word in fresh]
        for path, record in narrow(files, fresh).items():
            if any(needle in record.names for needle in needles):
                names = json_text.loads(record.names)
                for name, entry in names.items():
                    if not fresh.isdisjoint(WORD.findall(entry, 1)) and matters(path, name):
                        found.update(words_for(layout, name, names))
                    if len(found) > MAX_NAMES:
                        return None
        fresh = found - words
        words = words | found
    return words


def words_for(layout: Layout, name: str, names: Mapping[str, str]) -> Iterator[str]:
    """The words by which references can depend on an entry."""
    holder, _, word = name.removeprefix(layout.export_prefix).rpartition(".")
    if not word.startswith("<"):
        yield STARS if word == layout.default_export else word
    is_called_implicitly = word in (*layout.constructors, layout.call_method)
    if is_called_implicitly or word.startswith("<"):
        yield holder.rpartition(".")[2]
    if names.get(name, CLASS)[0] == CLASS:  # with other bases, its methods override others
        members = (each.rpartition(".") for each in names if each.startswith(name))
        yield from (member for owner, _, member in members if owner == name)
