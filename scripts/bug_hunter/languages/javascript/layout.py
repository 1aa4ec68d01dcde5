"""Module resolution as Node and TypeScript do it, as far as it leads to the project's sources."""

import codecs
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

from bug_hunter.core import json_text
from bug_hunter.languages.layout import Layout, ancestors, folder_of, join

_MANIFEST = re.compile(r"(^|/)(package|[jt]sconfig[^/]*)\.json$")
_STRING = rb'("(?:[^"\\\n]|\\.)*+"?)'  # an unclosed one must match too, or each quote rescans it
_COMMENT = re.compile(_STRING + rb"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + rb"|,(?=\s*+[\]}])")

EXPORT = "!"
DEFAULT = "default"
CONSTRUCTOR = "constructor"
_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_COMPILED_SUFFIX = re.compile(r"(\.d\.[cm]?ts|\.[cm]?jsx?)$")
_BUILD_FOLDER = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs|types)/)?")
_CONFIGS = ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json")
_ENTRY_FIELDS = ("source", "module", "main", "types")
_MAX_CONFIG_DEPTH = 5


def _load(content: bytes) -> object:
    """JSON that may have comments and trailing commas."""
    plain = _TRAILING_COMMA.sub(rb"\1", _COMMENT.sub(rb"\1", content.removeprefix(codecs.BOM_UTF8)))
    return json_text.loads(plain.strip() or b"{}")


def problem_in(path: str, content: bytes) -> str:
    """The error in a package.json or tsconfig file, if this is one and it is invalid."""
    try:
        if _MANIFEST.search(path):
            _load(content)
    except json_text.JsonError as error:
        return f"not valid JSON, so imports do not follow it: {error}"
    return ""


def parse(content: bytes) -> dict[str, Any]:
    try:
        return table(_load(content))
    except json_text.JsonError:  # `problem_in` reports it
        return {}


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> Iterator[str]:
    """Every string in a value, such as each target of a conditional export."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)


def expand(patterns: Mapping[str, Any], specifier: str) -> Iterator[str]:
    """Where `paths`, `exports` or `imports` send a specifier; the longest prefix comes first."""
    yield from strings(patterns.get(specifier))
    for pattern in sorted(patterns, key=lambda each: -each.find("*")):
        start, star, end = pattern.partition("*")
        if star and specifier.startswith(start) and specifier.endswith(end):
            middle = specifier[len(start) : len(specifier) - len(end)]
            yield from (target.replace("*", middle) for target in strings(patterns[pattern]))


class _Aliases(NamedTuple):
    base_url: str | None = None
    paths: dict[str, Any] | None = None
    paths_folder: str = ""


def _normal(folder: str, path: str) -> str:
    normal = posixpath.normpath(join(folder, path))
    return "" if normal == "." else normal


class ProjectLayout(Layout):
    """A module is a file."""

    manifests = ("tsconfig*.json", "jsconfig*.json", "package.json", "base.json")
    constructors = (CONSTRUCTOR,)
    export_prefix = EXPORT
    default_export = DEFAULT
    imports_stars = False
    prototypes = True
    builtins = (
        *("fetch", "crypto", "structuredClone", "atob", "btoa", "performance", "queueMicrotask"),
        *("setTimeout", "setImmediate", "process", "console", "window", "document", "navigator"),
        *("URL", "URLSearchParams", "Request", "Response", "Headers", "FormData", "Blob", "File"),
        *("Promise", "Map", "Set", "Symbol", "Buffer", "Event", "Error", "AbortController"),
        *("Awaited", "Omit", "NoInfer", "Node", "Element", "describe", "it", "test", "expect"),
    )

    def __init__(self, files: Collection[str], read: Callable[[str], bytes]) -> None:
        super().__init__(files, read)
        self._manifest = cache(lambda path: parse(read(path)) if path in files else {})
        self._aliases = cache(self._aliases_in)

    def locate(self, specifier: str, origin: str) -> str | None:
        return next(filter(None, map(self._source, self._candidates(specifier, origin))), None)

    def _source(self, path: str) -> str | None:
        if path.endswith(_SUFFIXES) and path in self.files:
            return path
        stems = (_COMPILED_SUFFIX.sub("", path), join(path, "index"))
        names = (stem + suffix for stem in stems for suffix in _SUFFIXES)
        return next((name for name in names if name in self.files), None)

    def _candidates(self, specifier: str, origin: str) -> Iterator[str]:
        if specifier.startswith("."):
            yield (path := _normal(folder_of(origin), specifier))
            yield from self._entries(path, ".")
            return
        for folder in ancestors(origin):
            for name in _CONFIGS:
                base_url, paths, paths_folder = self._aliases(join(folder, name), 0)
                home = paths_folder if base_url is None else base_url
                yield from (_normal(home, target) for target in expand(paths or {}, specifier))
                if base_url is not None:
                    yield _normal(base_url, specifier)
            private = table(self._manifest(join(folder, "package.json")).get("imports"))
            yield from self._with_sources(folder, expand(private, specifier))
        yield from self._in_workspace(specifier)

    def _in_workspace(self, specifier: str) -> Iterator[str]:
        for name in (specifier, *ancestors(specifier)):
            if name in self._packages:
                yield from self._entries(self._packages[name], f".{specifier[len(name) :]}")

    def _entries(self, folder: str, subpath: str) -> Iterator[str]:
        if not (manifest := self._manifest(join(folder, "package.json"))):
            return
        exports = manifest.get("exports")
        by_subpath = any(key.startswith(".") for key in table(exports))
        targets = list(expand(table(exports) if by_subpath else {".": exports}, subpath))
        if subpath == ".":
            targets += strings([manifest.get(name) for name in _ENTRY_FIELDS])
        yield from self._with_sources(folder, iter([*targets, subpath, f"src/{subpath}"]))

    def _with_sources(self, folder: str, targets: Iterator[str]) -> Iterator[str]:
        """Manifests name built files. Their sources are mostly under src/."""
        for target in targets:
            yield _normal(folder, _BUILD_FOLDER.sub("src/", target))
            yield _normal(folder, target)

    def _aliases_in(self, config: str, depth: int) -> _Aliases:
        manifest, folder, found = self._manifest(config), folder_of(config), _Aliases()
        for parent in strings(manifest.get("extends")) if depth < _MAX_CONFIG_DEPTH else ():
            path = _normal(folder, parent) if parent.startswith(".") else self._shared(parent)
            inherited = self._aliases(path.removesuffix(".json") + ".json", depth + 1)
            found = inherited if inherited != _Aliases() else found
        options = table(manifest.get("compilerOptions"))
        if isinstance(options.get("baseUrl"), str):
            found = found._replace(base_url=_normal(folder, options["baseUrl"]))
        if "paths" in options:
            found = found._replace(paths=table(options["paths"]), paths_folder=folder)
        return found

    def _shared(self, specifier: str) -> str:
        """A config that a workspace package holds."""
        package, _, name = specifier.rpartition("/")
        return join(self._packages[package], name) if package in self._packages else ""

    @cached_property
    def _packages(self) -> dict[str, str]:
        named = ((self._manifest(file).get("name"), file) for file in self.named("package.json"))
        nearest_last = sorted(named, key=lambda pair: -pair[1].count("/"))
        return {name: folder_of(file) for name, file in nearest_last if isinstance(name, str)}
