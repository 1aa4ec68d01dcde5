"""Finding a project's frames in stack traces of Python, JavaScript, Go, Java, Rust and others."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

from bug_hunter.testing.results import Frame

_LONGEST_LINE = 600  # longer ones are data, and would make the patterns slow
_PYTHON_FRAME = re.compile(
    r'^[\sE|]*File "(?P<path>[^"]+)", line (?P<line>\d{1,9})'
    r"|^(?P<short_path>[^\s>][^:]*(?::\\[^:]*)?\.py):(?P<short_line>\d{1,9}):"
)
_PYTHON_CHAIN = re.compile(r"^(?:The above exception was|During handling of the above).*$", re.M)
_JVM_FRAME = re.compile(
    r"^\s*at (?:\S*/)?(?P<package>(?:[\w$]+\.)*)[\w$]+\.[^.(]+"
    r"\((?P<file>[\w$-]+\.(?:java|kt|scala|groovy)):(?P<line>\d{1,9})\)"
)
_PLACE = r"(?P<path>(?:[A-Za-z]:|file:/*(?:[A-Za-z]:)?)?[^:]+\.\w+)(?:\?[^:]*)?:(?P<line>\d{1,9})"
_FRAMES = tuple(
    re.compile(lead + _PLACE)
    for lead in (
        r"^\s*at [^(/]*? \(",  # V8, with a function name
        r"^\s*at (?:async )?",  # V8 without one, and Rust backtraces
        r"^\s*❯ (?:(?:new |[gs]et )?[^\s/]+ )?",  # vitest
        r"^\s*File: ",  # Vite, for a file that it cannot load
        r"^\s*--> ",  # the Rust compiler
        r"panicked at (?:'.*', )?",  # Rust
        r"^\s*(?:Error Trace:\s*)?(?=\S[^:]*(?::/[^:]*)?\.go:\d)",  # Go panics, logs and builds
        r"^\s*(?:# |from )?(?=\S+\.rb:\d+:in )",  # Ruby
        r"^(?=\S+\.php:\d+\s*$)",  # PHPUnit
    )
)
_CAUSE = re.compile(r"^\s*Caused by:", re.M)
_GOROUTINE = re.compile(r"^goroutine \d+ \[", re.M)
_FOREIGN = re.compile(
    r"node_modules/|/pkg/mod/|/\.cargo/|^/rustc/|/lib/python[\d.]+/|/go[\d.]*/src/[a-z]+/"
)
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(?=.*/)")
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "pom.xml", "build.gradle")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


class ProjectFiles:
    """Matches the paths in a report, which may come from another machine, to a project's."""

    def __init__(self, root: Path, files: Iterable[str]) -> None:
        self.root, self._prefix = root, f"{root.as_posix()}/"
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in files:
            self._by_name[file.rpartition("/")[2]].append(file)

    def __iter__(self) -> Iterator[str]:
        return (file for namesakes in self._by_name.values() for file in namesakes)

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def package_of(self, report: Path) -> str:
        """The folder of the package that a report lies in. Empty for the top, and outside it."""
        inside = report.as_posix().removeprefix(self._prefix)
        manifests = (file for name in _MANIFESTS for file in self._by_name.get(name, ()))
        folders = (file.rpartition("/")[0] for file in manifests if "/" in file)
        return max((each for each in folders if inside.startswith(f"{each}/")), key=len, default="")

    def find(self, written: str, near: str = "") -> str | None:
        """The file meant. `near` is a path or package that settles a choice between several."""
        path = unquote(written.removeprefix("file://")) if "file://" in written else written
        path = _INSTALLED.sub("", path.replace("\\", "/"))
        namesakes = self._by_name.get(path.rpartition("/")[2], [])
        if (inside := path.removeprefix(self._prefix)) != path:
            return inside if inside in namesakes else None
        if _FOREIGN.search(path):
            return None
        if _ABSOLUTE.match(path):
            tails = [file for file in namesakes if path.endswith(f"/{file}")]
            return max(tails, key=len, default=None)
        tail = "/" + re.sub(r"^(?:\.\.?/)+", "", path)
        return _nearest([file for file in namesakes if f"/{file}".endswith(tail)], near)


def _nearest(files: list[str], near: str) -> str | None:
    if len(files) <= 1:
        return files[0] if files else None
    wanted = set(near.split("/"))

    def fit(file: str) -> tuple[int, int]:
        folders = set(file.split("/")[:-1])
        return len(folders & wanted), -len(folders - wanted)

    best, second = sorted(files, key=fit, reverse=True)[:2]
    return best if fit(best) > fit(second) else None


def project_frames(trace: str, files: ProjectFiles, near: str = "") -> list[Frame]:
    """The frames of a trace that lie in the project, innermost last."""
    places = _python_places(trace) or _other_places(trace)
    frames = (Frame(file, line, "") for path, line in places if (file := files.find(path, near)))
    return [frame for frame, _ in groupby(frames)]


def _python_places(trace: str) -> list[tuple[str, int]]:
    raised_last = _PYTHON_CHAIN.split(trace)[-1]
    return [
        (match["path"] or match["short_path"], int(match["line"] or match["short_line"]))
        for line in _lines(raised_last)
        if (match := _PYTHON_FRAME.match(line))
    ]


def _other_places(trace: str) -> list[tuple[str, int]]:
    """These languages print the innermost frame first, and the cause after its effect."""
    panicking_only = "".join(_GOROUTINE.split(trace)[:2])
    return [
        place
        for section in _CAUSE.split(panicking_only)
        for place in reversed(list(filter(None, map(_place, _lines(section)))))
    ]


def _place(line: str) -> tuple[str, int] | None:
    if match := _JVM_FRAME.match(line):
        return match["package"].replace(".", "/") + match["file"], int(match["line"])
    for pattern in _FRAMES:
        if match := pattern.search(line):
            return match["path"], int(match["line"])
    return None


def _lines(text: str) -> Iterator[str]:
    return (line for line in text.splitlines() if len(line) <= _LONGEST_LINE)
