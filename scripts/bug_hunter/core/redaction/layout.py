"""Which bytes of a diff are whose content. Headers lie in no section."""

import re
from collections.abc import Callable, Iterator

from bug_hunter.core.redaction.lines import Section

_FILE_HEADER = (
    rb"(?:diff --(?:git|cc|combined) (?P<names>.*)\n"
    rb"(?:(?:index|old|new|deleted|mode|similarity|dissimilarity|rename|copy|Binary) .*\n)*+"
    rb"(?:(?P<binary>GIT binary patch\r?\n)|(?:--- .*\n)++\+\+\+ .*\n)?"
    rb"|--- (?P<old>(?:[^\t\n=':]|:\S)*+)(?:\t.*)?\n\+\+\+ (?P<new>.*)\n(?=@@))"
)
_BINARY_PAYLOAD = (
    rb"(?:(?:literal|delta) \d+\r?\n(?:[A-Za-z][!-~]{5,65}(?:\r?\n|\Z))*+(?:\r?\n)?)*+"
)
_MAX_PARENTS = 16


def normal_path(path: str) -> str:
    return path.lower().replace("\\", "/")


def diff_sections(data: bytes) -> Iterator[Section]:
    start, path, margin = 0, "", 1
    for header in _headers(data):
        yield from _split_at_next_commit(data, Section(start, header.end(1), path, margin))
        start, path = header.end(), _path(header)
        ats = data[start : start + _MAX_PARENTS]
        margin = max(1, len(ats) - len(ats.lstrip(b"@")) - 1)
        if header["binary"] and (payload := re.compile(_BINARY_PAYLOAD).match(data, start)):
            yield Section(start, payload.end(), path, binary=True)
            start, path = payload.end(), ""
    yield from _split_at_next_commit(data, Section(start, len(data), path, margin))


def with_headers(data: bytes, change: Callable[[bytes], bytes]) -> bytes:
    """`data` with each file's header changed."""
    view, position = memoryview(data), 0
    pieces: list[bytes | memoryview] = []
    for header in _headers(data):
        if (changed := change(header[0])) != header[0]:
            pieces += view[position : header.start()], changed
            position = header.end()
    return b"".join([*pieces, view[position:]]) if pieces else data


def _headers(data: bytes) -> Iterator[re.Match[bytes]]:
    """Group 1 is empty and marks where the header starts."""
    header = re.compile(rb"()" + _FILE_HEADER)
    # A literal line feed lets the engine skip ahead, where `^` is tried at every byte.
    opening = re.compile(rb"\n(?=diff --|--- )")
    position = 0
    while True:
        if match := header.match(data, position):
            yield match
            position = match.end()
        elif later := opening.search(data, position):
            position = later.end()
        else:
            return


def _path(header: re.Match[bytes]) -> str:
    """Only the end of a path is ever used, so git's two names need not be told apart."""
    name = header["names"] or header["new"] or b""
    if name.startswith(b"/dev/null"):
        name = header["old"] or b""
    return normal_path(name.partition(b"\t")[0].strip(b'"\r ').decode("latin-1").split(" b/")[-1])


def _split_at_next_commit(data: bytes, section: Section) -> Iterator[Section]:
    """In a patch series or a log, the next commit's message is not part of the last file."""
    commit = re.compile(rb"\n(?:From|commit) [0-9a-f]{40}").search(data, section.start, section.end)
    if commit:
        yield section._replace(end=commit.start() + 1)
        section = Section(commit.start() + 1, section.end, "", margin=1)
    yield section
