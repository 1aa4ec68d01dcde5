"""The table of languages. A new language is a row here, a folder, and its grammar's package.

The folder holds `reader.py`, which turns one file into facts, and `layout.py`, which finds the
file that an import names.
"""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import NamedTuple, cast

from bug_hunter.core.errors import InputError
from bug_hunter.languages.facts import Facts, Wanted
from bug_hunter.languages.layout import Layout

OTHER = "other"


class Language(NamedTuple):
    name: str  # as users see it
    family: str  # its folder; files of one family can import each other
    grammar: str  # the function that returns its tree-sitter grammar
    suffixes: tuple[str, ...]  # the usual one comes first
    aliases: tuple[str, ...] = ()  # other names that `--lang` takes
    line_comment: str = "//"
    interpreter: str = ""  # names it in the `#!` line of a script
    analyzed_suffixes: tuple[str, ...] = ()  # the analyzers read these too, but the graph does not

    @property
    def all_suffixes(self) -> tuple[str, ...]:
        return self.suffixes + self.analyzed_suffixes


# The keys are ast-grep's names. TSX has a row of its own because it has a grammar of its own.
LANGUAGES = {
    "python": Language(
        "python",
        "python",
        "tree_sitter_python.language",
        (".py",),
        aliases=("py",),
        line_comment="#",
        interpreter="python",
        analyzed_suffixes=(".pyi", ".pyw"),
    ),
    "javascript": Language(
        "javascript",
        "javascript",
        "tree_sitter_javascript.language",
        (".js", ".jsx", ".mjs", ".cjs"),
        aliases=("js", "jsx"),
        interpreter="node",
    ),
    "typescript": Language(
        "typescript",
        "javascript",
        "tree_sitter_typescript.language_typescript",
        (".ts", ".mts", ".cts"),
        aliases=("ts",),
    ),
    "tsx": Language(
        "typescript", "javascript", "tree_sitter_typescript.language_tsx", (".tsx",), ("tsx",)
    ),
    "go": Language("go", "go", "tree_sitter_go.language", (".go",), ("golang",)),
    "rust": Language("rust", "rust", "tree_sitter_rust.language", (".rs",), ("rs",)),
    "java": Language("java", "java", "tree_sitter_java.language", (".java",)),
}
LANGUAGE_NAMES = tuple(dict.fromkeys(language.name for language in LANGUAGES.values()))
_BY_SUFFIX = {end[1:]: language for language in LANGUAGES.values() for end in language.suffixes}


def language_of(path: str) -> Language | None:
    """The language in which the graph parses a file."""
    stem, _, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix) if stem else None


def family_of(path: str) -> str:
    return language.family if (language := language_of(path)) else ""


def suffixes_of(family: str) -> tuple[str, ...]:
    members = (language for language in LANGUAGES.values() if language.family == family)
    return tuple(suffix for language in members for suffix in language.all_suffixes)


def language_named(name: str) -> str:
    """The full name of the language that a user asked for."""
    for language in LANGUAGES.values():
        if name.strip().lower() in (language.name, *language.aliases):
            return language.name
    remedy = f"Choose from {', '.join(LANGUAGE_NAMES)}."
    raise InputError(f"unknown language {name!r}", remedy=remedy)


def read_facts(path: str, source: bytes, wanted: Wanted = None) -> Facts:
    """Parse a file of a known language."""
    language = _BY_SUFFIX[path.rpartition(".")[2]]
    reader = import_module(f"{__name__}.{language.family}.reader")
    return cast(Facts, reader.Reader(language, path, source, wanted).read())


def layout_of(family: str, files: Collection[str], read: Callable[[str], bytes]) -> Layout:
    module = import_module(f"{__name__}.{family}.layout")
    return cast(Layout, module.ProjectLayout(files, read))
