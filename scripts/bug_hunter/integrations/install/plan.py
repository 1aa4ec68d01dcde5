"""Changes to a repository's files, all worked out before the first is made."""

import json
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from bug_hunter.core.errors import InputError
from bug_hunter.core.files import open_output, read_text, write_text
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.integrations.install.insertions import EditedFile

MAX_SETTINGS_BYTES = 1 << 20
EXECUTABLE = 0o755
_JOURNAL, _FORMAT = "begin.json", 1
_WAS_EMPTY = "was empty"  # a stored note: do not reword
_OUR_NAME = b"hunter"  # undoing skips a file without it, even a broken one
_BOM = "\ufeff"


class FileUpdate(NamedTuple):
    path: Path
    action: Literal["created", "updated", "removed", "moved"]
    content: bytes | Path | None  # a path moves the file there; None deletes it
    mode: int | None = None


class Plan:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.changes: list[FileUpdate] = []
        self._journal = state_path(root) / _JOURNAL
        self._notes = _read_notes(self._journal)

    def notes_on(self, path: Path) -> set[str]:
        return self._notes.setdefault(self.name_of(path), set())

    def name_of(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def link_in(self, path: Path) -> Path | None:
        """A symbolic link on the way to `path`, with which a repository could redirect a write."""
        return next((each for each in self._path_and_parents(path) if each.is_symlink()), None)

    def _path_and_parents(self, path: Path) -> list[Path]:
        return [each for each in (path, *path.parents) if self.root in each.parents]

    def refuse_links(self, path: Path) -> None:
        if link := self.link_in(path):
            raise InputError(
                f"{self.name_of(link)} is a symbolic link, and begin writes through none",
                remedy="Put a real file or folder in its place. No file was changed.",
            )

    def add(self, path: Path, edit: Callable[[EditedFile], str]) -> None:
        self.refuse_links(path)
        self.note_if_empty(path)
        self._edit(path, edit)

    def note_if_empty(self, path: Path) -> None:
        """Undoing deletes what it empties, except files and folders that were empty before."""
        for each in self._path_and_parents(path):
            if each.is_dir() and not any(each.iterdir()):
                self.notes_on(each).add(_WAS_EMPTY)
            elif each != path and each.is_file():
                raise InputError(f"{self.name_of(each)} should be a folder. No file was changed.")
        if path.is_file() and not path.stat().st_size:
            self.notes_on(path).add(_WAS_EMPTY)

    def remove(self, path: Path, edit: Callable[[EditedFile], str]) -> None:
        if path.is_file() and not self.link_in(path) and _OUR_NAME in self._read(path):
            self._edit(path, edit)
        self.notes_on(path).clear()

    def _edit(self, path: Path, edit: Callable[[EditedFile], str]) -> None:
        name, notes, old = self.name_of(path), self.notes_on(path), self._read(path)
        if b"\0" in old:
            raise InputError(
                f"{name} is not UTF-8", remedy="Save it as UTF-8. No file was changed."
            )
        text = old.decode(errors="surrogateescape")
        bom = _BOM if text.startswith(_BOM) else ""
        edited = edit(EditedFile(name, text.removeprefix(bom), notes))
        new = (bom + edited).encode(errors="surrogateescape")
        if new == old:
            return
        if not path.exists():
            self.changes.append(FileUpdate(path, "created", new))
        elif new or _WAS_EMPTY in notes:
            self.changes.append(FileUpdate(path, "updated", new, stat.S_IMODE(path.stat().st_mode)))
        else:
            self.changes.append(FileUpdate(path, "removed", None))

    def _read(self, path: Path) -> bytes:
        if not path.exists():
            return b""
        if not path.is_file() or path.stat().st_size > MAX_SETTINGS_BYTES:
            limit = f"{MAX_SETTINGS_BYTES >> 20} MiB"
            raise InputError(f"{self.name_of(path)} should be a file of at most {limit}")
        return path.read_bytes()

    def apply(self) -> None:
        for path, _, content, mode in self.changes:
            if isinstance(content, Path):
                path.replace(content)
            elif content is None:
                path.unlink()
                self._remove_emptied(path.parent)
            else:
                _write(path, content, mode)
        self.save_notes()

    def _remove_emptied(self, folder: Path) -> None:
        if self.root in folder.parents and not any(folder.iterdir()):
            if _WAS_EMPTY in (notes := self.notes_on(folder)):
                notes.clear()
            else:
                folder.rmdir()
                self._remove_emptied(folder.parent)

    def save_notes(self) -> None:
        if notes := {name: sorted(each) for name, each in self._notes.items() if each}:
            journal = json.dumps({"format": _FORMAT, "notes": notes}, indent=2)
            write_text(state_dir(self.root) / _JOURNAL, journal)
        else:
            self._journal.unlink(missing_ok=True)


def _write(path: Path, content: bytes, mode: int | None) -> None:
    with open_output(path) as stream:
        if mode is not None:  # before the content, which may be private
            Path(stream.name).chmod(mode)
        stream.write(content)


def _read_notes(journal: Path) -> dict[str, set[str]]:
    if not journal.exists():
        return {}
    try:
        return {name: set(each) for name, each in json.loads(read_text(journal))["notes"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{journal} is damaged: {error}", remedy="Delete it.") from error
