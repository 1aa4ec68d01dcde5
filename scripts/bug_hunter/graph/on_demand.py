"""Records that are parsed only when they are needed, for the first review of a large project.

In CI the first review is the only one, and building the whole graph would be most of its time.
Names resolve as in the whole graph. Edges are only those that `link_callers` has found.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from bug_hunter.graph import build, cache, listing
from bug_hunter.graph.parsing import collector_paused
from bug_hunter.graph.records import EMPTY, Record, Records, record_of, records_of, whole_word
from bug_hunter.languages import language_of
from bug_hunter.languages.facts import Facts, digest

LARGE_PROJECT_BYTES = 1_500_000  # of source; less is parsed and linked in half a second
CALLER_BYTES = 200_000  # parsed to find callers, which decide no finding
_MOST_NAMES = 12  # each costs a search through the project's text
_REVIEWED_ONCE = "reviewed"
_PARSED_FIELDS = ("problem", "limit", "node_count", "symbols", "names", "uses")


class _OnDemand(Record):
    __slots__ = ("_path", "_source")

    def __init__(self, path: str, source: bytes) -> None:
        self.stamp, self.content_hash, self.parents, self.edges = "", digest(source), EMPTY, EMPTY
        self._path = path
        self._source: bytes | None = source

    def unparsed_source(self) -> bytes | None:
        return self._source

    def __getattr__(self, name: str) -> object:
        if name in _PARSED_FIELDS:
            parse_together({self._path: self})
        return object.__getattribute__(self, name)

    def fill(self, parsed: Record) -> None:
        for name in _PARSED_FIELDS:
            setattr(self, name, getattr(parsed, name))
        self._source = None


def records_for_review(root: Path) -> Records:
    """A second review shows that the cache lasts, so that one builds the whole graph."""
    stamps = listing.stamps(root)
    code = [path for path in stamps if language_of(path)]
    is_small = sum(listing.size_in(stamps[path]) for path in code) < LARGE_PROJECT_BYTES
    if is_small or cache.exists(root, build.CACHE) or cache.exists(root, _REVIEWED_ONCE):
        return build.load_records(root, stamps)
    cache.save(root, _REVIEWED_ONCE, b"")
    reader, records = build.SourceReader(root), Records()
    with collector_paused():
        for path in code:
            with suppress(OSError):
                records[path] = _OnDemand(path, reader.read(path))
        return {path: records.get(path) or reader.records([path])[path] for path in stamps}


def parse_together(records: Records) -> None:
    """Faster than one at a time, as they are used."""
    sources = {
        p: text for p, each in records.items() if (text := each.unparsed_source()) is not None
    }
    sizes = {path: len(text) for path, text in sources.items()}
    parsed = build.read_records(lambda paths: records_of({p: sources[p] for p in paths}), sizes)
    for path, record in records.items():
        if path in parsed and isinstance(record, _OnDemand):
            record.fill(parsed[path])


def adopt(record: Record | None, source: bytes, facts: Facts) -> None:
    """Take facts that were parsed elsewhere, if they are of this record's text."""
    if isinstance(record, _OnDemand) and record.unparsed_source() == source:
        record.fill(record_of(facts, record.content_hash))


def parsed_only(records: Records) -> Records:
    return {path: record for path, record in records.items() if record.unparsed_source() is None}


def may_mention(records: Records, words: Collection[str]) -> Records:
    """Leave out the unparsed files that hold none of the words, and parse the others."""
    patterns = [whole_word(word) for word in words]
    found = {
        path: record
        for path, record in records.items()
        if (text := record.unparsed_source()) is None or any(p.search(text) for p in patterns)
    }
    parse_together(found)
    return found


def link_callers(root: Path, records: Records, names: Iterable[str]) -> None:
    """Link what mentions the names. Some more files are parsed for that, rare names first."""
    words = list(dict.fromkeys(names))[:_MOST_NAMES]
    needles = [word.encode() for word in words]
    sources = {p: text for p, each in records.items() if (text := each.unparsed_source())}
    groups = [[path for path, text in sources.items() if needle in text] for needle in needles]
    chosen, room = Records(), CALLER_BYTES
    for path in dict.fromkeys(path for group in sorted(groups, key=len) for path in group):
        if len(sources[path]) <= room:
            chosen[path], room = records[path], room - len(sources[path])
    parse_together(chosen)
    parsed = parsed_only(records)
    blank = Record("", "", "", None, 0, EMPTY)
    known = {path: parsed.get(path, blank) for path in records}
    for family in {language.family for path in parsed if (language := language_of(path))}:
        files = {path: parsed[path] for path in build.in_family(parsed, family)}
        with collector_paused():
            build.link_files(build.resolver_for(root, family, known), files, (), words)
