"""Go's packages, found through every go.mod in the project."""

import re
from collections.abc import Sequence
from functools import cached_property

from bug_hunter.languages.layout import Layout, ancestors, folder_of, join

OWN_PACKAGE = "."
_MODULE_LINE = re.compile(rb'^[^\w\n]*+module\s+"?([^\s"]+)', re.MULTILINE)


class ProjectLayout(Layout):
    """A module is a folder."""

    manifests = ("go.mod",)
    builtins = ("min", "max", "clear", "any", "comparable", "copy", "close", "new", "error")
    exports_stars = False
    subclasses_override = False  # embedding is not inheritance

    def locate(self, specifier: str, origin: str) -> str | None:
        if specifier == OWN_PACKAGE:
            return folder_of(origin)
        for prefix in (specifier, *ancestors(specifier)):
            if homes := self._modules.get(prefix):
                home = next((each for each in ancestors(origin) if each in homes), homes[0])
                folder = join(home, specifier[len(prefix) + 1 :])
                return folder if folder in self._packages else None
        return None

    def files_of(self, module: str) -> Sequence[str]:
        return self._packages.get(module, ())

    def shared_module(self, file: str) -> str | None:
        return folder_of(file)

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        packages: dict[str, list[str]] = {}
        sources = (file for file in self.files if file.endswith(".go"))
        for file in sorted(sources, key=lambda file: file.endswith("_test.go")):
            packages.setdefault(folder_of(file), []).append(file)
        return packages

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        modules: dict[str, list[str]] = {}
        for file in self.named("go.mod"):
            if found := _MODULE_LINE.search(self.read(file)):
                modules.setdefault(found[1].decode(errors="replace"), []).append(folder_of(file))
        return modules
