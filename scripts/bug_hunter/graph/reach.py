"""Which files an edit can matter to.

Every step of a reference is a name, so an edit can change where a reference leads only if the
reference mentions a name whose entry changed, or one whose entry mentions such a name. That is a
search through text, and a cold build need record no dependencies for it.
"""

import re
from collections.abc import Collection, Iterator, Mapping

import orjson

from bug_hunter.graph.facts import CLASS, STARS
from bug_hunter.graph.layout import Layout
from bug_hunter.graph.records import Records

MAX_NAMES = 150  # searching for more takes longer than linking everything
WORD = re.compile(r"[\w$#]+")


def affected_files(layout: Layout, files: Records, old_names: Mapping[str, bytes]) -> list[str]:
    """The edited files, whose former entries are given, and all that may have to be relinked."""
    words: set[str] = set()
    for path, old in old_names.items():
        before, after = orjson.loads(old), orjson.loads(files[path].names)
        for name in {name for name, _ in before.items() ^ after.items()}:
            words.update(words_for(layout, name, before), words_for(layout, name, after))
    reached = spread(layout, files, words)
    if reached is None:
        return list(files)
    return sorted({*old_names, *files_mentioning(files, reached)})


def files_mentioning(files: Records, words: Collection[str]) -> Iterator[str]:
    needles = [word.encode() for word in words]
    for path, record in files.items():
        present = [needle for needle in needles if needle in record.uses]
        if any(re.search(rb'["|]%s["|]' % re.escape(each), record.uses) for each in present):
            yield path


def spread(layout: Layout, files: Records, words: set[str]) -> set[str] | None:
    """Add the names that are defined by way of these. None if that comes to too many."""
    fresh = words
    while fresh:
        if len(words) > MAX_NAMES or STARS in words:
            return None
        found: set[str] = set()
        needles = [word.encode() for word in fresh]
        for record in files.values():
            if any(needle in record.names for needle in needles):
                names = orjson.loads(record.names)
                for name, entry in names.items():
                    if not fresh.isdisjoint(WORD.findall(entry, 1)):
                        found.update(words_for(layout, name, names))
        fresh = found - words
        words = words | found
    return words


def words_for(layout: Layout, name: str, names: Mapping[str, str]) -> Iterator[str]:
    """The words by which references can depend on an entry."""
    holder, _, word = name.removeprefix(layout.export_prefix).rpartition(".")
    yield STARS if word == layout.default_export else word
    if word in layout.constructors or word == layout.call_method:  # run without being named
        yield holder.rpartition(".")[2]
    if names.get(name, CLASS)[0] == CLASS:  # with other bases, its methods override others
        members = (each.rpartition(".") for each in names if each.startswith(name))
        yield from (member for owner, _, member in members if owner == name)
