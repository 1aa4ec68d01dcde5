"""How a language finds its modules. Each language has a subclass named `ProjectLayout`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import ClassVar


class Layout(ABC):
    """A module is any string that `files_of` understands."""

    manifests: ClassVar[tuple[str, ...]] = ()  # patterns for the base names that it reads
    constructors: ClassVar[tuple[str, ...]] = ()  # the methods that calling a class runs
    call_method: ClassVar[str] = ""  # the method that calling an instance runs
    export_prefix: ClassVar[str] = ""  # what a name starts with if other modules can see it
    default_export: ClassVar[str] = ""  # the export that can stand for its whole module
    exports_stars: ClassVar[bool] = True  # star imports are visible to other modules
    imports_stars: ClassVar[bool] = True  # and to the file itself
    modules_hide_stars: ClassVar[bool] = False  # a submodule wins over a star import's name
    subclasses_override: ClassVar[bool] = True
    overloads: ClassVar[bool] = False  # a method adds to the inherited ones of its name
    foreign_bases_add_members: ClassVar[bool] = True
    fallback_method: ClassVar[str] = ""  # answers for every member that is missing
    builtins: ClassVar[Collection[str]] = ()  # need no definition, and projects often define them
    prototypes: ClassVar[bool] = False  # a function can be a class
    open_classes: ClassVar[bool] = False  # other files add methods, which look like a subclass's

    def __init__(self, files: Collection[str], read: Callable[[str], bytes]) -> None:
        self.files = files
        self.read = read

    @abstractmethod
    def locate(self, specifier: str, origin: str) -> str | None:
        """The module that an import in the file `origin` names, if it is in the project."""

    def named(self, base_name: str) -> list[str]:
        return [file for file in self.files if f"/{file}".endswith(f"/{base_name}")]

    def files_of(self, module: str) -> Sequence[str]:
        return (module,)

    def submodule(self, module: str, name: str) -> str | None:
        return None

    def global_module(self, name: str, origin: str) -> str | None:
        """The module that a name stands for without any import."""
        return None

    def is_built(self, file: str) -> bool:
        """False for a file that the compiler never reads."""
        return True

    def shared_module(self, file: str) -> str | None:
        """The module whose other files may hold methods of this file's types."""
        return None


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold a path, nearest first. The last is the root, ""."""
    while path:
        path = folder_of(path)
        yield path
