"""The languages that are parsed. A new one is a row here, a reader and a layout."""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import NamedTuple, cast

from bug_hunter.languages.facts import Facts, Wanted
from bug_hunter.languages.layout import Layout
from bug_hunter.languages.test_code import is_test

OTHER = "other"


class Language(NamedTuple):
    name: str
    family: str  # the sub-package; files of one family can refer to each other


SUFFIXES = {
    "py": Language("python", "python"),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), Language("javascript", "javascript")),
    **dict.fromkeys(("ts", "tsx", "mts", "cts"), Language("typescript", "javascript")),
    "go": Language("go", "go"),
    "rs": Language("rust", "rust"),
    "java": Language("java", "java"),
}


def language_of(path: str) -> Language | None:
    stem, _, suffix = path.rpartition(".")
    return SUFFIXES.get(suffix) if stem else None


def is_test_path(path: str) -> bool:
    return is_test(path)


def read_facts(path: str, source: bytes, wanted: Wanted = None) -> Facts:
    """Parse a file of a known language."""
    family = SUFFIXES[path.rpartition(".")[2]].family
    return cast(Facts, import_module(f"{__name__}.{family}.reader").read(path, source, wanted))


def layout_of(family: str, files: Collection[str], read: Callable[[str], bytes]) -> Layout:
    module = import_module(f"{__name__}.{family}.layout")
    return cast(Layout, module.ProjectLayout(files, read))
