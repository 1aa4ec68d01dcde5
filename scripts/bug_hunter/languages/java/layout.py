"""Java's packages, found by the folders that they are named after."""

from collections.abc import Sequence
from functools import cached_property

from bug_hunter.languages.layout import Layout, folder_of

OWN_PACKAGE = "."  # put before the name of a file's own package
CONSTRUCTOR = "<init>"
_FOLDER_SEPARATOR = "\0"


class ProjectLayout(Layout):
    """A module is all the folders of a package, the nearest first: main and test share one."""

    constructors = (CONSTRUCTOR,)
    builtins = ("Record", "Object", "String", "Process", "Module", "Error", "Iterable", "Runtime")
    overloads = True
    exports_stars = False

    def locate(self, specifier: str, origin: str) -> str | None:
        if specifier.startswith(("java.", "javax.")):
            return None
        project = origin.rpartition("src/")[0]
        named = self._by_suffix.get(specifier.removeprefix(OWN_PACKAGE).replace(".", "/"), [])
        folders = [folder_of(origin)] if specifier.startswith(OWN_PACKAGE) else []
        folders += sorted(named, key=lambda folder: not folder.startswith(project))
        return _FOLDER_SEPARATOR.join(dict.fromkeys(folders)) if folders else None

    def files_of(self, module: str) -> Sequence[str]:
        folders = module.split(_FOLDER_SEPARATOR)
        return [file for folder in folders for file in self._folders.get(folder, ())]

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for file in self.files:
            if file.endswith(".java"):
                folders.setdefault(folder_of(file), []).append(file)
        return folders

    @cached_property
    def _by_suffix(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for folder in self._folders:
            parts = folder.split("/")
            for start in range(len(parts)):
                found.setdefault("/".join(parts[start:]), []).append(folder)
        return found
