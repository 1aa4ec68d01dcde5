"""Rust's modules, found by Cargo's conventions."""

import re
import tomllib
from functools import cached_property

from bug_hunter.languages.layout import Layout, ancestors, folder_of, join

CRATE, SELF, PARENT = "crate", "self", "super"
_FOLDER_MODULES = ("mod.rs", "lib.rs", "main.rs")
_TARGET_FOLDERS = ("tests", "examples", "benches", "src/bin", "")  # each file there is a crate


class ProjectLayout(Layout):
    """A module is a file. A specifier is `crate`, `self` or `super`, then steps after dots."""

    manifests = ("Cargo.toml",)
    builtins = ("Result", "Option", "Box", "Vec", "String", "Default", "Future", "drop")
    open_classes = True
    modules_hide_stars = True
    foreign_bases_add_members = False  # what a trait brings is among the unsure names

    def locate(self, specifier: str, origin: str) -> str | None:
        module: str | None = origin
        for step in specifier.split("."):
            if module and step == CRATE:
                module = self._crate_root(module)
            elif module and step == PARENT:
                module = self._parent(module)
            elif module and step != SELF:
                module = self.submodule(module, step)
        return module

    def submodule(self, module: str, name: str) -> str | None:
        stem = join(self._folder_for(module), name)
        return self._first(f"{stem}.rs", f"{stem}/mod.rs")

    def global_module(self, name: str, origin: str) -> str | None:
        return self._crates.get(name)

    def is_built(self, file: str) -> bool:
        parent = self._parent(file)
        name = file.removesuffix(".rs").removesuffix("/mod").rpartition("/")[2]
        declaration = rb"\bmod\s+(r#)?%s\b|#\[path\b" % re.escape(name.encode())
        return parent is None or re.search(declaration, self.read(parent)) is not None

    def _first(self, *candidates: str) -> str | None:
        return next((file for file in candidates if file in self.files), None)

    def _is_target(self, file: str) -> bool:
        folder = f"/{folder_of(file)}"
        homes = (folder.removesuffix(f"/{each}") for each in _TARGET_FOLDERS)
        return any(join(home[1:], "Cargo.toml") in self.files for home in homes)

    def _folder_for(self, module: str) -> str:
        """Where a module's submodules are."""
        owns_folder = module.rpartition("/")[2] in _FOLDER_MODULES or self._is_target(module)
        return folder_of(module) if owns_folder else module.removesuffix(".rs")

    def _parent(self, module: str) -> str | None:
        name = module.rpartition("/")[2]
        if name in ("lib.rs", "main.rs") or self._is_target(module):
            return None
        folder = folder_of(folder_of(module)) if name == "mod.rs" else folder_of(module)
        return self._first(*(join(folder, each) for each in _FOLDER_MODULES), f"{folder}.rs")

    def _crate_root(self, module: str) -> str:
        for _ in ancestors(module):
            module = self._parent(module) or module
        return module

    @cached_property
    def _crates(self) -> dict[str, str]:
        crates = {}
        for file in self.named("Cargo.toml"):
            try:
                manifest = tomllib.loads(self.read(file).decode("utf-8-sig"))
                library = {"path": "src/lib.rs", **manifest["package"], **manifest.get("lib", {})}
                name, root = str(library["name"]), join(folder_of(file), str(library["path"]))
            except (ValueError, KeyError, TypeError, RecursionError):  # it names no crate
                continue
            if root in self.files:
                crates[name.replace("-", "_")] = root
        return crates
