"""Python's imports, without knowing `sys.path`."""

import sys
from collections.abc import Sequence
from functools import cached_property

from bug_hunter.languages.layout import Layout, ancestors, folder_of, join

FIXTURES = "%"  # the specifier for all the conftest.py files above a file
_SOURCE_FOLDERS = ("", "src", "lib")


class ProjectLayout(Layout):
    """A module is its path without `.py` or `/__init__.py`."""

    constructors = ("__init__", "__new__", "__post_init__")
    call_method = "__call__"
    fallback_method = "__getattr__"

    def locate(self, specifier: str, origin: str) -> str | None:
        if specifier == FIXTURES:
            return FIXTURES + origin
        name = specifier.lstrip(".")
        path = name.replace(".", "/")
        if level := len(specifier) - len(name):
            folders = list(ancestors(origin))
            module = join(folders[level - 1], path) if level <= len(folders) else None
        else:
            root = self._root_of(name.partition(".")[0], path, origin)
            module = None if root is None else join(root, path)
        return module if module is not None and self._exists(module) else None

    def files_of(self, module: str) -> Sequence[str]:
        if module.startswith(FIXTURES):
            files = (join(folder, "conftest.py") for folder in ancestors(module[1:]))
            return [file for file in files if file in self.files]
        for file in (join(module, "__init__.py"), f"{module}.py"):
            if file in self.files:
                return (file,)
        return ()

    def submodule(self, module: str, name: str) -> str | None:
        child = join(module, name)
        return child if self._exists(child) else None

    def _exists(self, module: str) -> bool:
        return module in self._folders or f"{module}.py" in self.files

    def _is_package(self, folder: str) -> bool:
        return join(folder, "__init__.py") in self.files

    def _root_of(self, top: str, path: str, origin: str) -> str | None:
        """The folder that would have to be on `sys.path`: a near one, or else the only one."""
        near = [
            join(folder, inner)
            for folder in ancestors(origin)
            if not (folder and self._is_package(folder))
            for inner in _SOURCE_FOLDERS
        ]
        for root in near:
            if self.files_of(join(root, top)):
                return root
        far = self._package_roots.get(top, [])
        if len(far) == 1 and top not in sys.stdlib_module_names:
            return far[0]
        return next((root for root in near if self._exists(join(root, path))), None)

    @cached_property
    def _folders(self) -> set[str]:
        inner = {folder_of(file) for file in self.files if file.endswith(".py")}
        return inner.union(*map(ancestors, inner))

    @cached_property
    def _package_roots(self) -> dict[str, list[str]]:
        """Top-level packages by name, wherever they lie, as in a monorepo."""
        roots: dict[str, list[str]] = {}
        for folder in self._folders:
            if self._is_package(folder) and not any(map(self._is_package, ancestors(folder))):
                root, _, name = folder.rpartition("/")
                roots.setdefault(name, []).append(root)
        return roots
