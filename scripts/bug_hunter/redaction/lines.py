"""The sections and lines of a text or a diff, as detectors read them. Diff headers are left out.

Text is held as Latin-1, so that any bytes can be read and a character's offset is its byte's.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

MASK = "[REDACTED]"

Certainty = Literal["format", "context", "shape"]
# In code a bare word is an expression, in config it is a value, and in prose it may be either.
Syntax = Literal["code", "config", "prose"]

_CODE = """py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte go rs java kt kts scala groovy
    gradle c h cc cpp cxx hpp m mm cs fs vb swift rb rake php pl pm lua r dart ex exs erl hs ml clj
    jl zig nim sol sql tf hcl bicep nix proto graphql prisma ps1 css scss jenkinsfile gemfile"""
_CONFIG = """env envrc yml yaml ini cfg conf cnf config properties toml tfvars sh bash zsh fish bat
    cmd dockerfile containerfile makefile mk npmrc yarnrc pypirc netrc _netrc s3cfg boto bashrc
    zshrc profile bash_profile credentials secrets service htaccess gitconfig xcconfig ovpn"""
_SYNTAX: dict[str, Syntax] = {
    **dict.fromkeys(_CODE.split(), "code"),
    **dict.fromkeys(_CONFIG.split(), "config"),
}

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


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: compiling them all would take longer than a small review."""
    return re.compile(source, re.ASCII | re.MULTILINE)


@lru_cache(maxsize=256)
def syntax_of(path: str) -> Syntax:
    """The last known part of the name decides, so `.env.local` and `app.yml.j2` are config."""
    parts = path.rpartition("/")[2].split(".")
    return next((_SYNTAX[part] for part in reversed(parts) if part in _SYNTAX), "prose")


class Hit(NamedTuple):
    start: int
    end: int
    kind: str
    certainty: Certainty


class Section(NamedTuple):
    """A stretch of the input that belongs to one file."""

    start: int
    end: int
    path: str  # in lower case, with forward slashes
    margin: int = 0  # columns of diff markers
    binary: bool = False


class Line:
    """One line without its diff marker or line ending. For a hunk header, the text after `@@`."""

    __slots__ = ("data", "end", "first", "is_trailer", "lower", "section", "start", "text")

    def __init__(self, data: bytes, section: Section, position: int) -> None:
        self.data, self.section = data, section
        self.first = data.rfind(b"\n", section.start, position) + 1 or section.start
        end = data.find(b"\n", position, section.end)
        self.end = section.end if end < 0 else end
        self.start = self.first
        self.is_trailer = False
        if section.margin:
            self._skip_margin()
        content = data[self.start : self.end].rstrip(b"\r")
        self.text = content.decode("latin-1")
        self.lower = content.lower().decode("latin-1")

    def _skip_margin(self) -> None:
        head = self.data[self.first : min(self.first + self.section.margin, self.end)]
        if self.data.startswith(b"@@", self.first, self.end):
            close = self.data.find(b"@@ ", self.first + 3, self.end)
            self.start, self.is_trailer = self.end if close < 0 else close + 3, True
        elif not head.strip(b"+- "):
            self.start += len(head)

    @property
    def syntax(self) -> Syntax:
        return syntax_of(self.section.path)

    def hit(self, start: int, end: int, kind: str, certainty: Certainty = "context") -> Hit:
        return Hit(self.start + start, self.start + end, kind, certainty)

    def before(self, column: int, width: int = 80) -> str:
        """Bounded, so that a minified line stays linear however many matches it has."""
        return self.lower[max(0, column - width) : column]

    def following(self) -> Iterator["Line"]:
        """The later lines of this hunk."""
        line = self
        while line.end + 1 < self.section.end:
            line = Line(self.data, self.section, line.end + 1)
            if line.is_trailer:
                return
            if not (self.section.margin and self.data.startswith(b"\\ ", line.first)):
                yield line

    def preceding(self) -> Iterator["Line"]:
        """The earlier lines of this hunk, nearest first."""
        line = self
        while line.first > self.section.start:
            line = Line(self.data, self.section, line.first - 1)
            if line.is_trailer:
                return
            yield line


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
